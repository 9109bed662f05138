#pragma once

#include "base/json.hpp"

// The API's answers, as lines for a person.
namespace paddock::app::remote {

std::string render_runs(const Json& answer);
std::string render_run(const Json& run, const std::string& server);
std::string render_fleet(const Json& fleet);

}  // namespace paddock::app::remote

#pragma once

#include "bot/commands/request.hpp"

// Policy checks count as jobs.
namespace paddock::bot {

std::vector<workflows::KnownJob> known_policy_checks(const Request& request);

// For GitHub's Re-run button: the check of that name, or all of them if it is empty.
void rerun_policy_checks(Context& context, db::Id repository, const std::string& sha, const std::string& name);

}  // namespace paddock::bot

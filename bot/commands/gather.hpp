#pragma once

#include "bot/commands/request.hpp"

namespace paddock::bot {

// Fills a request in with what its commands need from GitHub. Everything is asked for at once, so that a pull request
// we have seen costs one round trip.
Task<Result<>> gather(Request& request, db::Repository repository, const std::vector<workflows::Command>& commands,
                      std::vector<actions::WorkflowRun>& all_runs);

}  // namespace paddock::bot

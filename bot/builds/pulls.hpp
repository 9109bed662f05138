#pragma once

#include "bot/context.hpp"

namespace paddock::bot {

// Brings our record of a pull request, and its run, into line with its state as just read.
// `event` is the payload that made us look, if it was about the pull request itself.
Task<Result<>> follow_pull(Context& context, db::Repository repository, const actions::Pull& pull, Json event = {});

Task<Result<>> on_pull_request(Context& context, Event event);
// For one that GitHub's list shows to have changed.
Task<Result<>> on_unannounced_change(Context& context, Event event);
// For a pull request whose base has gained workflows.
Task<Result<>> on_adoption(Context& context, Event event);
Task<Result<>> on_review(Context& context, Event event);

}  // namespace paddock::bot

#pragma once

#include "bot/context.hpp"

// Notices the changes to a policy's inputs that no event about a pull request announces.
namespace paddock::bot {

// A push to the default branch, which may have changed config.yml.
Task<Result<>> on_default_branch_push(Context& context, Event event);

// For lost events, and for teams, whose changes send none.
void ask_to_patrol(Context& context);
Task<Result<>> patrol(Context& context, Event event);

inline std::string policy_lane(db::Id repository) { return fmt::format("policy {}", repository); }

}  // namespace paddock::bot

#pragma once

#include "bot/context.hpp"
#include "db/picks.hpp"

// Backports and reverts, from the request to the pull request or the reply that says why there is none.
namespace paddock::bot {

// Starts the waiting requests of a merged pull request, and drops those of a closed one or whose label is gone.
// Part of the caller's transaction.
void follow_picks(Context& context, db::Id repository, const actions::Pull& pull);

Task<Result<>> carry_out_pick(Context& context, Event event);

// "The revert", or "The backport to `release`".
std::string name_of(const db::Pick& pick);

}  // namespace paddock::bot

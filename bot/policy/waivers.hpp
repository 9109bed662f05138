#pragma once

#include "bot/context.hpp"

namespace paddock::bot {

// Both are part of the caller's transaction.

// Gives effect to the waivers of a pull request as they now are.
void apply_waivers(Context& context, db::PullKey pull);
// Withdraws the waivers whose label is gone, and takes off the labels that were for an earlier head or base.
void follow_waiver_labels(Context& context, db::Id repository, const actions::Pull& pull);

}  // namespace paddock::bot

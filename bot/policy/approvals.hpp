#pragma once

#include "bot/context.hpp"
#include "workflows/policy/approvals.hpp"

// Reads what the approval rules are judged by.
namespace paddock::bot {

// From our mirror, since GitHub cuts its diffs off. With `may_reuse`, a head that is there already is not fetched.
Task<Result<workflows::Causes>> read_causes(Context& context, db::Repository repository, const actions::Pull& pull,
                                            const workflows::Policy& policy, bool may_reuse);

// A new base is a push, so reviews from before it are outdated too.
Task<Result<actions::Reviews>> read_standing_reviews(Context& context, db::Repository repository,
                                                     const actions::Pull& pull);

Strings teams_in(std::span<const workflows::Demand> demands);
Task<Result<workflows::Approvals>> read_approvals(Context& context, db::Repository repository,
                                                  const actions::Pull& pull,
                                                  std::span<const workflows::Demand> demands);

}  // namespace paddock::bot

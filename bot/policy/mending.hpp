#pragma once

#include "bot/context.hpp"
#include "workflows/policy/policy.hpp"

// The way out of a broken config.yml, which leaves no rules to judge its mending by. An administrator's approval stands
// in for them: that gives nobody a new power, as administrators set the branch rules.
namespace paddock::bot {

// For a pull request whose own copy of the file is valid. Nothing unless it changes that alone, on the default branch.
Task<Result<std::optional<workflows::Verdict>>> judge_mending(Context& context, db::Repository repository,
                                                              const actions::Pull& pull, bool may_reuse);

}  // namespace paddock::bot

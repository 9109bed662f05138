#pragma once

#include "base/git/change.hpp"
#include "workflows/policy/policy.hpp"

namespace paddock::workflows {

// For each rule, the first few things in a diff that set it off, as Markdown. None where the diff does not meet its
// conditions, or it has none about the diff.
using Causes = std::vector<Strings>;

Causes find_causes(std::span<const ApprovalRule> rules, const git::Changes& changes);

}  // namespace paddock::workflows

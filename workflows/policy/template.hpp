#pragma once

#include "workflows/policy/policy.hpp"

namespace paddock::workflows {

// What the rules need to know of a pull request, beside its diff and its reviews.
struct Proposal {
  std::int64_t number = 0;
  std::string author;
  std::string base_ref;
  std::string body;
};

// A failure's summary lists all that is missing.
Verdict judge_template(const Policy& policy, const Proposal& pull);

// The description of a backport or a revert: `opening`, then the original's answers, as text, to what the template
// asks on that branch.
std::string describe_follow_up(const Policy& policy, const std::string& opening, std::string_view original_body,
                               std::string_view base_ref);

}  // namespace paddock::workflows

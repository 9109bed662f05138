#pragma once

#include "workflows/policy/causes.hpp"
#include "workflows/policy/template.hpp"

namespace paddock::workflows {

// A rule that applies to a pull request, and why.
struct Demand {
  const ApprovalRule* rule = nullptr;
  Strings causes;
};

// `causes` has an entry for each of the policy's approval rules.
std::vector<Demand> find_demands(const Policy& policy, const Causes& causes, const Proposal& pull);

struct Approver {
  std::string login;
  Strings teams;  // Of those that the demands name.
};

struct Approvals {
  std::vector<Approver> standing;  // Of the present head and base.
  Strings outdated;                // Those who approved an earlier one.
  std::string problem;             // Markdown: why some teams could not be read.
};

bool is_met(const Demand& demand, const Approvals& approvals, const std::string& author);

Verdict judge_approvals(std::span<const Demand> demands, const Approvals& approvals, const Proposal& pull);

}  // namespace paddock::workflows

#include "runners/dispatch/policy_checks.hpp"

#include "runners/dispatch/waivers.hpp"
#include "workflows/policy/policy.hpp"

namespace paddock::dispatch {

using db::PolicyCheck;

Check as_check(db::Database& database, const PolicyCheck& stored) {
  Check check{stored.repository, stored.sha, stored.name, Check::State::in_progress, stored.title, stored.summary};
  switch (stored.state) {
    case PolicyCheck::State::pending: break;
    case PolicyCheck::State::passed: check.state = Check::State::success; break;
    case PolicyCheck::State::failed: check.state = Check::State::failure; break;
    case PolicyCheck::State::dropped: check.state = Check::State::skipped; break;
  }
  if (stored.attempt > 1) check.summary += fmt::format("\nThis is attempt {}.\n", stored.attempt);
  if (check.state <= Check::State::success) return check;
  const Waivers waivers{db::waivers_on(database, {stored.repository, stored.pull}, stored.sha, stored.base_ref)};
  if (const db::Waiver* waiver = waivers.of(stored.name)) show_as_waived(check, *waiver);
  return check;
}

std::vector<Check> policy_contributions(db::Database& database, db::Id repository, const std::string& sha,
                                        const std::string& name) {
  if (std::ranges::count(workflows::policy_checks, name) == 0) return {};
  auto stored = db::policy_checks_on(database, repository, sha);
  std::erase_if(stored, [&](const PolicyCheck& one) { return one.name != name; });
  if (std::ranges::any_of(stored, &PolicyCheck::has_leave))
    std::erase_if(stored, [](const PolicyCheck& one) { return !one.has_leave; });
  std::vector<Check> checks;
  for (const PolicyCheck& one : stored) {
    Check& check = checks.emplace_back(as_check(database, one));
    if (stored.size() > 1 && one.pull != 0)
      check.summary =
          fmt::format("Several pull requests have this head, and the worst result is shown. It is that of #{}.\n\n{}",
                      one.pull, check.summary);
  }
  return checks;
}

}  // namespace paddock::dispatch

#include "bot/policy/approvals.hpp"

#include "base/text/markdown.hpp"
#include "db/policy.hpp"

namespace paddock::bot {

Task<Result<workflows::Causes>> read_causes(Context& context, db::Repository repository, const actions::Pull& pull,
                                            const workflows::Policy& policy, bool may_reuse) {
  auto rules = policy.approval_rules;
  for (auto& rule : rules) {
    if (!workflows::covers_branch(rule.branches, pull.base_ref)) rule = {};
  }
  workflows::Causes causes(rules.size());
  if (std::ranges::none_of(rules, &workflows::ApprovalRule::reads_diff)) co_return causes;
  const bool with_lines = std::ranges::any_of(rules, &workflows::ApprovalRule::reads_lines);
  CO_TRY(co_await context.mirrors.on_pull(repository, pull.number, pull.head_sha, pull.base_ref, may_reuse,
                                          [&](const git::Repository& mirror, const std::string& base) -> Result<> {
                                            TRY_SET(const auto changes,
                                                    mirror.changes(base, pull.head_sha, with_lines));
                                            causes = workflows::find_causes(rules, changes);
                                            return {};
                                          }));
  co_return causes;
}

Task<Result<actions::Reviews>> read_standing_reviews(Context& context, db::Repository repository,
                                                     const actions::Pull& pull) {
  const auto head = db::find_head(context.database, repository.id, pull.number);
  const auto change = db::find_base_change(context.database, {repository.id, pull.number});
  const bool is_unrecorded = head && head->base_ref != pull.base_ref;
  const Time since = is_unrecorded ? pull.updated_at : change ? change->at : Time{};
  return actions::read_reviews(context.api, std::move(repository), pull.number, pull.head_sha, since);
}

Strings teams_in(std::span<const workflows::Demand> demands) {
  std::set<std::string> teams;
  for (const auto& demand : demands) {
    for (const auto& entry : demand.rule->approvers) {
      if (workflows::is_team(entry)) teams.insert(ascii_lower(entry));
    }
  }
  return {teams.begin(), teams.end()};
}

Task<Result<workflows::Approvals>> read_approvals(Context& context, db::Repository repository,
                                                  const actions::Pull& pull,
                                                  std::span<const workflows::Demand> demands) {
  workflows::Approvals approvals;
  if (demands.empty()) co_return approvals;
  CO_TRY_SET(const auto reviews, co_await read_standing_reviews(context, repository, pull));
  approvals.outdated = reviews.outdated;
  for (const auto& login : reviews.approvers) approvals.standing.emplace_back(login);
  // GitHub charges for "not a member" each time, so only the teams of rules that are still unmet are asked about.
  std::vector<workflows::Demand> unmet{demands.begin(), demands.end()};
  for (auto& approver : approvals.standing) {
    std::erase_if(unmet, [&](const auto& demand) { return workflows::is_met(demand, approvals, pull.author); });
    for (const auto& team : teams_in(unmet)) {
      const auto is_member = co_await actions::is_team_member(context.api, repository, team, approver.login);
      if (!is_member && is_member.error().transient) co_return std::unexpected(is_member.error());
      if (!is_member)
        approvals.problem = fmt::format("Nobody counts as a member of {}: {}.", markdown::code(team),
                                        markdown::code(is_member.error().message));
      if (is_member.value_or(false)) approver.teams.push_back(team);
    }
  }
  co_return approvals;
}

}  // namespace paddock::bot

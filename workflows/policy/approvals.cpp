#include "workflows/policy/approvals.hpp"

#include <algorithm>

#include "base/text/markdown.hpp"
#include "workflows/policy/description.hpp"

namespace paddock::workflows {
namespace {

// Past the first, rules are only named. A check's summary ends at 65,535 bytes.
constexpr std::size_t max_detail_bytes = 45'000;
constexpr std::size_t max_summary_bytes = 60'000;
constexpr std::size_t max_listed_people = 30;

bool has(const Strings& names, std::string_view name) {
  return std::ranges::any_of(names, [&](const std::string& each) { return equals_ignoring_case(each, name); });
}

struct Tally {
  Strings approved;  // People.
  Strings awaited;   // The rule's entries that could still help.
  std::int64_t lacking = 0;
};

Tally count_approvals(const ApprovalRule& rule, const Approvals& approvals, const std::string& author) {
  Tally tally;
  for (const auto& entry : rule.approvers) {
    bool is_given = false;
    for (const auto& [login, teams] : approvals.standing) {
      if (equals_ignoring_case(login, author) || (!equals_ignoring_case(login, entry) && !has(teams, entry))) continue;
      is_given = true;
      if (!has(tally.approved, login)) tally.approved.push_back(login);
    }
    if (!is_given || (is_team(entry) && rule.count > 0)) tally.awaited.push_back(entry);
  }
  tally.lacking =
      rule.count == 0 ? std::ssize(tally.awaited) : std::max<std::int64_t>(rule.count - std::ssize(tally.approved), 0);
  return tally;
}

std::string who_can_approve(const ApprovalRule& rule, Tally tally, const std::string& author) {
  const bool names_author =
      std::erase_if(tally.awaited, [&](const auto& entry) { return equals_ignoring_case(entry, author); }) > 0;
  const bool has_team = std::ranges::any_of(tally.awaited, is_team);
  std::string text;
  if (!tally.awaited.empty()) {
    const std::string share = tally.awaited.size() == 1 && (tally.lacking == 1 || !has_team) ? ""
                              : rule.count == 0                                              ? "each of "
                              : tally.lacking == 1                                           ? "one of "
                                                   : fmt::format("{} of ", tally.lacking);
    text = fmt::format("Needs approval from {}{}. ", share, markdown::code_list(tally.awaited, max_listed_people));
  }
  if (!tally.approved.empty())
    text += fmt::format("Approved so far by {}. ", markdown::code_list(tally.approved, max_listed_people));
  if (names_author && (rule.count == 0 || (!has_team && tally.lacking > std::ssize(tally.awaited))))
    text += fmt::format(
        "This rule needs {}, but an author's own approval never counts, so it takes a waiver or another author.",
        markdown::code(author));
  return std::string{trim(text)};
}

std::string explain(const Demand& demand, const Tally& tally, const std::string& author) {
  const ApprovalRule& rule = *demand.rule;
  std::string text = fmt::format("### ❌ {}\n\n", markdown::code(rule.name));
  if (!rule.message.empty()) text += rule.message + "\n\n";
  for (const auto& cause : demand.causes) text += "- " + cause + "\n";
  return fmt::format("{}\n{}\n\n", text, who_can_approve(rule, tally, author));
}

}  // namespace

std::vector<Demand> find_demands(const Policy& policy, const Causes& causes, const Proposal& pull) {
  const Description description{pull.body, policy.headings()};
  std::vector<Demand> demands;
  for (std::size_t i = 0; i < policy.approval_rules.size(); ++i) {
    const ApprovalRule& rule = policy.approval_rules[i];
    if ((rule.reads_diff() && causes.at(i).empty()) || !covers_branch(rule.branches, pull.base_ref)) continue;
    Demand demand{&rule, causes.at(i)};
    if (!rule.answers.empty()) {
      const auto section = description.under(rule.answer_headings);
      if (!section || !gives_answer(section->lines, rule.answers)) continue;
      demand.causes.push_back(fmt::format("the answer under {} is {}", markdown::code(rule.answer_headings.front()),
                                          markdown::code(join(section->lines, " "))));
    }
    if (demand.causes.empty())
      demand.causes.push_back("it applies to every pull request into " + markdown::code(pull.base_ref));
    demands.push_back(std::move(demand));
  }
  return demands;
}

bool is_met(const Demand& demand, const Approvals& approvals, const std::string& author) {
  return count_approvals(*demand.rule, approvals, author).lacking == 0;
}

Verdict judge_approvals(std::span<const Demand> demands, const Approvals& approvals, const Proposal& pull) {
  if (demands.empty()) return {true, "No approval is needed", "No approval rule applies to this change.\n"};
  std::string unmet;
  std::string met;
  std::size_t lacking = 0;
  for (const Demand& demand : demands) {
    const Tally tally = count_approvals(*demand.rule, approvals, pull.author);
    const std::string name = markdown::code(demand.rule->name);
    if (tally.lacking == 0) {
      met += fmt::format("- ✅ {}: approved by {}\n", name, markdown::code_list(tally.approved, max_listed_people));
      continue;
    }
    ++lacking;
    unmet += unmet.size() < max_detail_bytes
                 ? explain(demand, tally, pull.author)
                 : fmt::format("- ❌ {}: {}\n", name, who_can_approve(*demand.rule, tally, pull.author));
  }
  if (lacking == 0) return {true, "Approved", std::string{utf8_head(met, max_summary_bytes)}};

  std::string summary =
      "Only an approving review of the present head counts. This check follows reviews by itself.\n\n";
  if (!approvals.outdated.empty())
    summary += fmt::format("{} approved an earlier head or base, and would have to approve again.\n\n",
                           markdown::code_list(approvals.outdated, max_listed_people));
  if (!approvals.problem.empty()) summary += approvals.problem + "\n\n";
  summary += unmet + met;
  if (summary.size() > max_summary_bytes)
    summary = summary.substr(0, summary.rfind('\n', max_summary_bytes)) + "\n- and more\n";
  return {
      false,
      fmt::format("Approval is missing for {} of {} rule{}", lacking, demands.size(), demands.size() == 1 ? "" : "s"),
      summary};
}

}  // namespace paddock::workflows

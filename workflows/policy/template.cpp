#include "workflows/policy/template.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/text/markdown.hpp"
#include "workflows/policy/description.hpp"

namespace paddock::workflows {
namespace {

using Section = Description::Section;

constexpr std::size_t max_summary_bytes = 50'000;
constexpr std::size_t max_carried_bytes = 4000;

std::string choices_of(const TemplateRule& rule) {
  return rule.values.empty()
             ? ""
             : fmt::format(" Choose from {}; put commas between several.", markdown::code_list(rule.values, 100));
}

bool links_another_pull(const Section& section, std::int64_t own_number) {
  static const RE2 reference{R"((?:#|/pull/)(\d{1,12})\b)"};
  const std::string text = join(section.lines, "\n") + "\n" + join(section.links, "\n");
  re2::StringPiece rest{text};
  for (std::int64_t number = 0; RE2::FindAndConsume(&rest, reference, &number);) {
    if (number != own_number && number > 0) return true;
  }
  return false;
}

// People end a description with these, whichever heading comes last.
Strings answers_in(const Section& section) {
  static const RE2 footer{R"((?i)^\s*((clos|fix|resolv)\w*:? +\S*(#|/issues/)\d|(cc:? +)?@\w))"};
  Strings lines = section.lines;
  std::erase_if(lines, [](const std::string& line) { return RE2::PartialMatch(line, footer); });
  return lines;
}

std::string unknown_values(const TemplateRule& rule, const Section& section) {
  const Strings allowed = values_in(rule.values);
  Strings unknown = values_in(answers_in(section));
  std::erase_if(unknown, [&](const std::string& value) {
    return std::ranges::count(allowed, value) + std::ranges::count(allowed, undecorated(value)) > 0;
  });
  if (unknown.empty()) return "";
  const auto guess = closest_match(utf8_head(unknown.front(), 100), allowed);
  const auto spelt = [&] {
    return rule.values.at(static_cast<std::size_t>(std::ranges::find(allowed, *guess) - allowed.begin()));
  };
  return fmt::format("cannot be {}.{}", markdown::code_list(unknown, 5),
                     guess ? " Did you mean " + markdown::code(spelt()) + "?" : "");
}

// Empty if the rule is met.
std::string fault_of(const TemplateRule& rule, const Description& description, std::int64_t number) {
  const auto section = description.under(rule.headings);
  const std::string subject = rule.headings.empty() ? "The description" : markdown::code(rule.headings.front());
  const bool is_blank = !section || (rule.values.empty() ? section->lines.empty() && section->links.empty()
                                                         : values_in(answers_in(*section)).empty());
  if (is_blank && rule.optional) return "";
  if (!section)
    return fmt::format("The heading {} is missing. Add it, with your answer under it.{}",
                       markdown::code("### " + rule.headings.front()), choices_of(rule));
  if (is_blank && !rule.headings.empty()) return fmt::format("{} has nothing under it.{}", subject, choices_of(rule));
  if (const std::string unknown = rule.values.empty() ? "" : unknown_values(rule, *section); !unknown.empty())
    return fmt::format("{} {}{}", subject, unknown, choices_of(rule));
  if (rule.links_pull && !links_another_pull(*section, number))
    return subject + " must link the original pull request, as `#123` or by its address.";
  if (!rule.pattern.empty() && !RE2::PartialMatch(join(section->lines, "\n") + "\n" + join(section->links, "\n"),
                                                  RE2{"(?im)" + rule.pattern, RE2::Quiet}))
    return fmt::format("{} must have text that matches {}.", subject, markdown::code(rule.pattern));
  return "";
}

}  // namespace

Verdict judge_template(const Policy& policy, const Proposal& pull) {
  const Description description{pull.body, policy.headings()};
  std::string list;
  int faults = 0;
  for (const TemplateRule& rule : policy.template_rules) {
    if (!covers_branch(rule.branches, pull.base_ref)) continue;
    const std::string fault = fault_of(rule, description, pull.number);
    if (fault.empty()) continue;
    ++faults;
    if (list.size() < max_summary_bytes)
      list += fmt::format("- {}{}{}\n", fault, rule.message.empty() ? "" : " ", join(split(rule.message, "\r\n"), " "));
  }
  if (faults == 0) return {true, "The description is complete", "The description follows the template.\n"};
  return {false, fmt::format("{} thing{} to mend in the description", faults, faults == 1 ? "" : "s"),
          "The description does not follow the template yet:\n\n" + list +
              "\nEdit the description, and it is checked again by itself.\n"};
}

std::string describe_follow_up(const Policy& policy, const std::string& opening, std::string_view original_body,
                               std::string_view base_ref) {
  const Description original{original_body, policy.headings()};
  std::vector<TemplateRule> asked = policy.template_rules;
  // An answer that needed approval there needs it here too.
  for (const auto& rule : policy.approval_rules)
    asked.push_back({.headings = rule.answer_headings, .optional = true, .branches = rule.branches});
  std::string text = opening + "\n";
  std::set<std::string> written;
  for (const TemplateRule& rule : asked) {
    if (rule.headings.empty() || !covers_branch(rule.branches, base_ref) || text.size() > max_summary_bytes) continue;
    const Strings lines = original.under(rule.headings).value_or(Section{}).lines;
    if ((lines.empty() && rule.optional) || !written.insert(heading_key(rule.headings.front())).second) continue;
    text += fmt::format("\n### {}\n\n", rule.headings.front());
    if (rule.links_pull || (lines.empty() && rule.values.empty())) text += opening + "\n\n";
    if (!lines.empty()) text += markdown::code_block(utf8_head(join(lines, "\n"), max_carried_bytes));
  }
  return text;
}

}  // namespace paddock::workflows

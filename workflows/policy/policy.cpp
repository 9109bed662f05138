#include "workflows/policy/policy.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text/unicode.hpp"
#include "workflows/model/filter.hpp"
#include "workflows/policy/description.hpp"

namespace paddock::workflows {
namespace {

using yaml::child;
using yaml::Node;
using yaml::Reader;

constexpr std::size_t max_rules = 500;
constexpr std::size_t max_welcome_bytes = 50'000;
constexpr std::size_t max_message_bytes = 2000;

std::string read_text(Reader& reader, const Node* node, std::size_t max_bytes) {
  const auto text = reader.string(node);
  if (text && trim(*text).empty()) reader.error(*node, "this text is empty", "give a value, or remove the key");
  if (text && text->size() > max_bytes)
    reader.error(*node, fmt::format("this text is longer than {} bytes", max_bytes));
  return std::string{trim(text.value_or(""))};
}

// `take` gets each item with its text. An empty list is refused, as it would quietly switch its rule off.
void for_each_text(Reader& reader, const Node* node, const std::function<void(const Node&, std::string)>& take) {
  const auto items = reader.list(node);
  if (node != nullptr && items.empty())
    reader.error(*node, "this list is empty", "give a value, in quotes if it starts with #, or remove the key");
  for (const Node* item : items) {
    auto text = item->kind == Node::Kind::null ? std::optional<std::string>{""} : reader.string(item);
    if (text && trim(*text).empty()) {
      reader.error(*item, "this item is empty", "put a value that starts with ! or # in quotes");
    } else if (text) {
      take(*item, std::move(*text));
    }
  }
}

// These would be valid patterns, but match nothing, and so quietly switch a rule off.
void refuse_other_notations(Reader& reader, const Node& item, const std::string& text) {
  static const std::array<std::pair<RE2, const char*>, 5> slips{
      {{R"(\{.*\})", "write a pattern for each choice, in a list"},
       {",", "write a list, as in [src/**, include/**]"},
       {R"(^!?\^|\$$|/\.\*$)", "it is no regular expression; write it like src/**"},
       {R"(\\\w)", "use / between folders"},
       {"^!?refs/heads/", "leave out refs/heads/"}}};
  const auto* slip = std::ranges::find_if(slips, [&](const auto& one) { return RE2::PartialMatch(text, one.first); });
  if (slip != slips.end()) reader.error(item, "this pattern would not match what it seems to", slip->second);
}

// A list that starts by excluding starts from everything. As paths, a folder's name covers what is in it.
Strings read_globs(Reader& reader, const Node* node, bool are_paths) {
  Strings globs;
  for_each_text(reader, node, [&](const Node& item, const std::string& text) {
    if (const auto valid = Filter::check(text); !valid) reader.error(item, valid.error().message);
    refuse_other_notations(reader, item, text);
    const std::string sign = text.starts_with('!') ? "!" : "";
    if (globs.empty() && !sign.empty()) globs.emplace_back("**");
    std::string glob = text.substr(sign.size());
    if (are_paths) glob.erase(0, glob.starts_with("./") ? 2 : glob.starts_with('/') ? 1 : 0);
    if (are_paths && (glob.empty() || glob.ends_with('/'))) glob += "**";
    globs.push_back(sign + glob);
    if (are_paths && !glob.substr(glob.rfind('/') + 1).contains('*')) globs.push_back(sign + glob + "/**");
  });
  return globs;
}

void check_regex(Reader& reader, const Node& node, const std::string& pattern) {
  if (const RE2 regex{pattern, RE2::Quiet}; !regex.ok()) {
    reader.error(node, "this is not a regular expression: " + regex.error(),
                 R"(it is read by RE2; to mean one of ( [ { . * + ? itself, put \ before it, within single quotes)");
  } else if (pattern.contains('\b')) {
    reader.error(node, R"(within double quotes, \b is a backspace)", "use single quotes");
  }
}

Strings read_regexes(Reader& reader, const Node* node) {
  Strings patterns;
  for_each_text(reader, node, [&](const Node& item, std::string text) {
    check_regex(reader, item, text);
    patterns.push_back(std::move(text));
  });
  return patterns;
}

Strings read_people(Reader& reader, const Node* node) {
  static const RE2 form{R"(\w[\w-]*(/\w[\w.-]*|\[bot\])?)"};
  Strings people;
  for_each_text(reader, node, [&](const Node& item, const std::string& text) {
    const std::string entry = text.substr(text.starts_with('@') ? 1 : 0);
    if (!RE2::FullMatch(entry, form))
      reader.error(item, quote(abbreviate(text)) + " is neither a login nor a team",
                   "write a list such as [alice, acme/core]");
    if (std::ranges::none_of(people, [&](const auto& known) { return equals_ignoring_case(known, entry); }))
      people.push_back(entry);
  });
  return people;
}

Strings read_headings(Reader& reader, const Node* node) {
  Strings headings;
  for_each_text(reader, node, [&](const Node& item, const std::string& text) {
    if (heading_key(text).empty()) return reader.error(item, "a heading needs a letter or a digit");
    headings.emplace_back(trim(std::string_view{text}.substr(text.find_first_not_of('#'))));
  });
  return headings;
}

Strings read_values(Reader& reader, const Node* node) {
  Strings values;
  for_each_text(reader, node, [&](const Node& item, const std::string& text) {
    if (values_in({text}).size() != 1)
      reader.error(item, quote(abbreviate(text)) + " is not one value, as commas and semicolons separate them",
                   "write a list such as [New features, Bug fixes]");
    values.emplace_back(trim(text));
  });
  return values;
}

TemplateRule read_template_rule(Reader& reader, const Node& item) {
  if (item.is_scalar()) {
    reader.error(item, "a template rule is a mapping", "write it like {heading: Description}");
    return {};
  }
  const Node* fields =
      reader.mapping(&item, {"heading", "values", "matches", "links-pull-request", "optional", "branches", "message"});
  TemplateRule rule{.headings = read_headings(reader, child(fields, "heading")),
                    .values = read_values(reader, child(fields, "values")),
                    .pattern = read_text(reader, child(fields, "matches"), max_message_bytes),
                    .links_pull = reader.boolean(child(fields, "links-pull-request")).value_or(false),
                    .optional = reader.boolean(child(fields, "optional")).value_or(false),
                    .branches = read_globs(reader, child(fields, "branches"), false),
                    .message = read_text(reader, child(fields, "message"), max_message_bytes)};
  if (!rule.pattern.empty()) check_regex(reader, *child(fields, "matches"), rule.pattern);
  if (!rule.values.empty() || (rule.pattern.empty() && !rule.links_pull))
    reader.required(fields, "heading", "heading: Description");
  return rule;
}

void read_count(Reader& reader, const Node* node, ApprovalRule& rule) {
  if (node == nullptr) return;
  rule.count = node->kind == Node::Kind::string && equals_ignoring_case(node->text, "all")
                   ? 0
                   : reader.integer(node, 1, 100).value_or(1);
  if (rule.count > std::ssize(rule.approvers) && !rule.approvers.empty() &&
      std::ranges::none_of(rule.approvers, is_team)) {
    reader.error(*node,
                 fmt::format("{} approvals are needed, but only {} can approve", rule.count, rule.approvers.size()),
                 "lower the count, or add approvers");
  }
}

ApprovalRule read_approval_rule(Reader& reader, const Node& item) {
  if (item.is_scalar()) {
    reader.error(item, "an approval rule is a mapping",
                 R"(write it like {name: API, paths: ["api/**"], approvers: [alice]})");
    return {};
  }
  const Node* fields =
      reader.mapping(&item, {"name", "message", "branches", "paths", "change", "added", "removed", "except-lines",
                             "min-files", "min-added-lines", "unchanged", "answer", "approvers", "count"});
  const Node* answer = reader.mapping(child(fields, "answer"), {"heading", "is"});
  const auto size = [&](std::string_view key) {
    return reader.integer(child(fields, key), 1, 1'000'000'000).value_or(0);
  };
  ApprovalRule rule{
      .name = read_text(reader, reader.required(fields, "name", "name: Public API"), 200),
      .message = read_text(reader, child(fields, "message"), max_message_bytes),
      .branches = read_globs(reader, child(fields, "branches"), false),
      .paths = read_globs(reader, child(fields, "paths"), true),
      .added = read_regexes(reader, child(fields, "added")),
      .removed = read_regexes(reader, child(fields, "removed")),
      .except_lines = read_regexes(reader, child(fields, "except-lines")),
      .min_files = size("min-files"),
      .min_added_lines = size("min-added-lines"),
      .unchanged = read_globs(reader, child(fields, "unchanged"), true),
      .answer_headings = read_headings(reader, reader.required(answer, "heading", "heading: Precision changes")),
      .answers = read_values(reader, reader.required(answer, "is", "is: yes")),
      .approvers = read_people(reader, reader.required(fields, "approvers", "approvers: [alice, acme/core]"))};
  for_each_text(reader, child(fields, "change"), [&](const Node& kind, const std::string&) {
    rule.kinds.push_back(reader.choice(&kind, {"added", "modified", "deleted", "renamed"}).value_or(""));
  });
  read_count(reader, child(fields, "count"), rule);
  if (!rule.except_lines.empty() && !rule.matches_lines())
    reader.error(*child(fields, "except-lines"), "except-lines has no lines to except", "add the key added or removed");
  return rule;
}

template <class Rule>
std::vector<Rule> read_rules(Reader& reader, const Node* list, Rule (*read)(Reader&, const Node&)) {
  const auto items = reader.list(list);
  std::vector<Rule> rules;
  if (items.size() > max_rules) {
    reader.error(*list, fmt::format("there are over {} rules", max_rules));
    return rules;
  }
  for (const Node* item : items) rules.push_back(read(reader, *item));
  return rules;
}

// A misspelt heading or value would quietly never set its rule off.
void check_answers(Reader& reader, const Node* list, const Policy& policy) {
  for (std::size_t i = 0; i < policy.approval_rules.size() && !policy.template_rules.empty(); ++i) {
    const ApprovalRule& rule = policy.approval_rules[i];
    if (rule.answer_headings.empty()) continue;
    const auto asks = [&](const TemplateRule& asked) {
      return std::ranges::find_first_of(asked.headings, rule.answer_headings, {}, heading_key, heading_key) !=
             asked.headings.end();
    };
    const Node* answer = child(reader.list(list)[i], "answer");
    const auto asked = std::ranges::find_if(policy.template_rules, asks);
    if (asked == policy.template_rules.end()) {
      reader.warning(*child(answer, "heading"),
                     "the template does not ask for this heading, so an author can leave it out", "add it to template");
    } else if (!asked->values.empty() && !gives_answer(asked->values, rule.answers)) {
      reader.warning(*answer, "the template allows no such answer", "use one of: " + join(asked->values, ", "));
    }
  }
}

}  // namespace

Strings Policy::checks() const {
  Strings names;
  if (!template_rules.empty()) names.emplace_back(template_check);
  if (!approval_rules.empty()) names.emplace_back(approval_check);
  if (!names.empty()) names.emplace_back(config_check);
  return names;
}

Strings Policy::headings() const {
  Strings all;
  for (const auto& rule : template_rules) std::ranges::copy(rule.headings, std::back_inserter(all));
  for (const auto& rule : approval_rules) std::ranges::copy(rule.answer_headings, std::back_inserter(all));
  return all;
}

bool covers_branch(const Strings& patterns, std::string_view branch) {
  return patterns.empty() || Filter{patterns}.matches(branch);
}

Policy read_pull_policy(Reader& reader, const Node* root) {
  const Node* skip = reader.mapping(child(root, "skip"), {"allowed"});
  const Node* allowed = reader.required(skip, "allowed", "allowed: [alice, acme/core]");
  Policy policy{.welcome = read_text(reader, child(root, "welcome"), max_welcome_bytes),
                .template_rules = read_rules(reader, child(root, "template"), read_template_rule),
                .approval_rules = read_rules(reader, child(root, "approvals"), read_approval_rule),
                .may_waive = reader.list(allowed).empty() ? Strings{} : read_people(reader, allowed)};
  check_answers(reader, child(root, "approvals"), policy);
  return policy;
}

}  // namespace paddock::workflows

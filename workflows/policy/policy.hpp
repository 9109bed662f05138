#pragma once

#include "base/yaml/reader.hpp"

// What config.yml asks of pull requests. Patterns are checked as they are read, and compiled only where they are used.
namespace paddock::workflows {

inline constexpr std::string_view template_check = "PR template";
inline constexpr std::string_view approval_check = "Check approval";
inline constexpr std::string_view config_check = "Paddock config";
inline constexpr std::array policy_checks{template_check, approval_check, config_check};

struct TemplateRule {
  Strings headings;  // Any of these will do. With none, the rule is about the whole description.
  Strings values;
  std::string pattern;
  bool links_pull = false;
  bool optional = false;
  Strings branches;
  std::string message;
};

// It applies where all of its conditions hold.
struct ApprovalRule {
  std::string name;
  std::string message;
  Strings branches;
  Strings paths;
  Strings kinds;  // Of change: added, modified, deleted, renamed.
  Strings added;  // A line of either sort will do.
  Strings removed;
  Strings except_lines;
  std::int64_t min_files = 0;  // Either size will do.
  std::int64_t min_added_lines = 0;
  Strings unchanged;
  Strings answer_headings;
  Strings answers;
  Strings approvers;       // Logins, and teams as org/slug.
  std::int64_t count = 1;  // Of different people; 0 for someone from each entry.

  bool matches_lines() const { return !added.empty() || !removed.empty(); }
  bool reads_lines() const { return matches_lines() || min_added_lines > 0; }
  bool reads_diff() const {
    return reads_lines() || min_files > 0 || !paths.empty() || !kinds.empty() || !unchanged.empty();
  }
};

struct Policy {
  std::string welcome;
  std::vector<TemplateRule> template_rules;
  std::vector<ApprovalRule> approval_rules;
  Strings may_waive;

  // Those of policy_checks that every pull request gets.
  Strings checks() const;
  // All that a description is searched for.
  Strings headings() const;
};

// A policy check's result.
struct Verdict {
  bool passed = false;
  std::string title;
  std::string summary;  // Markdown.

  PADDOCK_JSON(Verdict, passed, title, summary)
};

inline bool is_team(std::string_view entry) { return entry.contains('/'); }

// With no patterns, every branch is covered.
bool covers_branch(const Strings& patterns, std::string_view branch);

// From config.yml's top mapping.
Policy read_pull_policy(yaml::Reader& reader, const yaml::Node* root);

}  // namespace paddock::workflows

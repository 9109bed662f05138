#include "workflows/check/check.hpp"

#include "base/text/unicode.hpp"
#include "workflows/check/job_index.hpp"
#include "workflows/config.hpp"
#include "workflows/model/action.hpp"
#include "workflows/model/reader.hpp"

namespace paddock::workflows {
namespace {

namespace fs = std::filesystem;

enum class Kind { workflow, rerun_workflow, config, action };

void append(Diagnostics& all, const Diagnostics& more) { all.insert(all.end(), more.begin(), more.end()); }

Kind kind_of(const Catalog& catalog, const std::string& path) {
  const auto name = fs::path{path}.filename();
  const bool is_loose = !is_in_workflows_folder(path);
  for (const auto known : config_paths) {
    if (path == known || (is_loose && name == fs::path{known}.filename()))
      return is_in_workflows_folder(known) ? Kind::rerun_workflow : Kind::config;
  }
  if (!is_loose) return Kind::workflow;
  if (is_action_file(path)) return Kind::action;
  const Workflow& workflow = catalog.reading(path).workflow;
  if (!workflow.jobs.empty() || !workflow.triggers.empty()) return Kind::workflow;
  const yaml::Reader reader{catalog.source(path)};
  const auto has = [&](std::string_view key) { return yaml::child(reader.root(), key) != nullptr; };
  if (has("runs")) return Kind::action;
  return std::ranges::any_of(std::array{"trust", "rerun", "welcome", "template", "approvals", "skip", "quarantine"},
                             has)
             ? Kind::config
             : Kind::workflow;
}

// With no index, the rules' jobs go unchecked.
Diagnostics check_config(const SourceFile& source, JobIndex* jobs) {
  constexpr std::size_t max_missing = 100;
  yaml::Reader reader{source};
  Config config;
  read_config(reader, config);
  Diagnostics missing;
  const auto names = jobs == nullptr ? Strings{} : jobs->sample();
  for (const auto& rule : config.rules) {
    if (jobs == nullptr || missing.size() == max_missing) break;
    if (rule.job == all_failed_job || has_expression(rule.job) || jobs->may_have(rule.job)) continue;
    if (std::ranges::count(config.policy.checks(), fold(rule.job), fold) > 0) continue;
    const auto guess = closest_match(abbreviate(rule.job, 300), names);
    missing.push_back(
        {source.path, rule.at, fmt::format("no workflow has a job named {}", quote(abbreviate(rule.job, 300))),
         guess ? fmt::format("did you mean {}?", quote(*guess))
               : R"(give the name that its check shows, as in "caller / called job", or remove the rule)"});
  }
  append(missing, reader.diagnostics());
  return missing;
}

void check_workflow(const Catalog& catalog, const std::string& path, std::map<std::string, Diagnostics>& findings) {
  const auto absent = is_in_workflows_folder(path) ? Catalog::Absent::remote_allowed : Catalog::Absent::all_allowed;
  for (const auto& [file, errors] : catalog.errors(path, absent)) {
    const auto [entry, is_new] = findings.try_emplace(file);
    append(entry->second, errors);
    if (!is_new) continue;
    const Workflow& workflow = catalog.reading(file).workflow;
    append(entry->second, workflow.warnings);
    append(entry->second, with_severity(workflow.unsupported, Diagnostic::Severity::warning));
  }
}

}  // namespace

bool is_in_workflows_folder(const fs::path& path) {
  const auto folder = path.parent_path().string();
  return folder == paddock_folder || folder == github_folder;
}

bool is_action_file(const fs::path& path) {
  return path.filename() == "action.yml" || path.filename() == "action.yaml";
}

std::map<std::string, Diagnostics> check_files(const std::map<std::string, std::string>& files,
                                               const std::set<std::string>& wanted) {
  Catalog catalog;
  for (const auto& [path, text] : files) catalog.add({path, text});
  std::map<std::string, Diagnostics> findings;
  Strings workflows;
  Strings configs;
  for (const auto& [path, text] : files) {
    const Kind kind = kind_of(catalog, path);
    if (kind == Kind::workflow) workflows.push_back(path);
    if (!wanted.contains(path)) continue;
    switch (kind) {
      case Kind::workflow: check_workflow(catalog, path, findings); break;
      case Kind::action: findings[path] = check_action(catalog.source(path)); break;
      case Kind::rerun_workflow:  // Paddock only reads its rules, so what it could not run there does not matter.
        append(findings[path], catalog.reading(path).errors);
        [[fallthrough]];
      case Kind::config: configs.push_back(path);
    }
  }
  if (!configs.empty()) {
    JobIndex jobs{catalog, workflows};
    for (const auto& path : configs)
      append(findings[path], check_config(catalog.source(path), workflows.empty() ? nullptr : &jobs));
  }
  for (auto& [path, found] : findings) found = in_order(std::move(found));
  return findings;
}

}  // namespace paddock::workflows

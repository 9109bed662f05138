#include "workflows/check/check.hpp"

#include <atomic>
#include <future>
#include <thread>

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

// Parsing is nearly all the work, so it is spread over the cores. No two threads take one path, and reading a file
// touches nothing of the catalog but its own entry.
void parse_all(const Catalog& catalog, const Strings& paths) {
  constexpr std::size_t files_worth_a_thread = 8;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < paths.size(); i = next++) catalog.reading(paths[i]);
  };
  std::vector<std::future<void>> others;
  for (std::size_t n = 2; n * files_worth_a_thread <= paths.size() && n <= std::thread::hardware_concurrency(); ++n)
    others.push_back(std::async(std::launch::async | std::launch::deferred, work));
  work();
  for (auto& other : others) other.get();
}

// Moves the unread files of that name, or all for none, into the catalog, and adds their paths to `known`.
void take_in(UnreadFiles& unread, const std::string& name, Catalog& catalog, Strings& known) {
  std::erase_if(unread.paths, [&](const std::string& path) {
    if (!name.empty() && !path.ends_with("/" + name)) return false;
    if (auto text = unread.read(path)) {
      catalog.add({path, std::move(*text)});
      known.push_back(path);
    }
    return true;
  });
}

void take_in_callees(UnreadFiles& unread, Catalog& catalog, Strings& known) {
  for (std::size_t i = 0; i < known.size() && !unread.paths.empty(); ++i) {
    for (const Job& job : catalog.reading(known[i]).workflow.jobs) {
      if (job.call && job.call->target.repository.empty() && !job.call->target.path.empty())
        take_in(unread, fs::path{job.call->target.path}.filename(), catalog, known);
    }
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
                                               const std::set<std::string>& wanted, UnreadFiles unread) {
  Catalog catalog;
  Strings known;
  for (const auto& [path, text] : files) {
    catalog.add({path, text});
    known.push_back(path);
  }
  parse_all(catalog, known);
  take_in_callees(unread, catalog, known);
  std::map<std::string, Diagnostics> findings;
  Strings configs;
  for (const auto& path : wanted) {
    switch (kind_of(catalog, path)) {
      case Kind::workflow: check_workflow(catalog, path, findings); break;
      case Kind::action: findings[path] = check_action(catalog.source(path)); break;
      case Kind::rerun_workflow:  // Paddock only reads its rules, so what it could not run there does not matter.
        append(findings[path], catalog.reading(path).errors);
        [[fallthrough]];
      case Kind::config: configs.push_back(path);
    }
  }
  if (!configs.empty()) {
    take_in(unread, "", catalog, known);
    parse_all(catalog, known);
    std::ranges::sort(known);
    Strings workflows;
    std::ranges::copy_if(known, std::back_inserter(workflows),
                         [&](const std::string& path) { return kind_of(catalog, path) == Kind::workflow; });
    JobIndex jobs{catalog, workflows};
    for (const auto& path : configs)
      append(findings[path], check_config(catalog.source(path), workflows.empty() ? nullptr : &jobs));
  }
  for (auto& [path, found] : findings) found = in_order(std::move(found));
  return findings;
}

}  // namespace paddock::workflows

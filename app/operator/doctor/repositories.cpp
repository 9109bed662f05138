#include "actions/repository.hpp"
#include "app/operator/doctor/checks.hpp"
#include "base/net/url.hpp"
#include "runners/dispatch/graph/plan.hpp"
#include "workflows/check/job_index.hpp"
#include "workflows/config.hpp"

namespace paddock::app {
namespace {

using actions::Api;

constexpr std::size_t max_repositories = 50;  // Each costs several calls of the server's own quota.

struct Subject {
  db::Repository repository;
  std::string branch;  // The default one.
};

// A required check that only one App can satisfy.
struct Pin {
  std::string check;
  db::Id app = 0;
  std::string page;  // Of the repository's settings.
};

Task<Result<std::vector<SourceFile>>> read_files(Api& api, db::Repository repository, Strings paths) {
  std::vector<SourceFile> files;
  for (const auto& path : paths) {
    CO_TRY_SET(auto text, co_await actions::read_contents(api, repository, path));
    if (text) files.push_back({path, std::move(*text)});
  }
  co_return files;
}

Task<Result<std::vector<SourceFile>>> read_own_workflows(Api& api, db::Repository repository) {
  const auto folder = co_await api.get(repository, fmt::format("/contents/{}", workflows::paddock_folder));
  if (!folder && folder.error().status != 404) co_return std::unexpected(folder.error());
  Strings paths;
  for (const Json& entry : folder.value_or(Json{})) {
    if (const auto path = text_at(entry, {"path"}); dispatch::is_workflow_file(path)) paths.push_back(path);
  }
  co_return co_await read_files(api, repository, paths);
}

// Those of other Apps than ours, by a branch protection rule or a ruleset.
Task<Result<std::vector<Pin>>> read_pins(Api& api, Subject subject) {
  const std::string name = net::percent_encode(subject.branch);
  const auto branch = co_await api.get(subject.repository, "/branches/" + name);
  if (!branch) co_return std::unexpected(branch.error());
  std::vector<Pin> pins;
  for (const Json& check : json_at(*branch, {"protection", "required_status_checks", "checks"}))
    pins.push_back({text_at(check, {"context"}), number_at(check, {"app_id"}), "branches"});
  const auto rules = co_await api.list(subject.repository, "/rules/branches/" + name);
  const bool plan_has_no_rulesets =
      !rules && rules.error().status == 403 && rules.error().message.contains("Upgrade to");
  if (!rules && !plan_has_no_rulesets) co_return std::unexpected(rules.error());
  for (const Json& rule : rules.value_or(Json{})) {
    for (const Json& check : json_at(rule, {"parameters", "required_status_checks"}))
      pins.push_back({text_at(check, {"context"}), number_at(check, {"integration_id"}), "rules"});
  }
  std::erase_if(pins, [&](const Pin& pin) { return pin.app <= 0 || pin.app == api.app().id; });
  co_return pins;
}

// A check that stays with GitHub Actions may well be pinned to it, so only those that we post count.
Task<Result<>> check_pins(Api& api, Subject subject, Strings ours, Findings& findings) {
  const std::string& name = subject.repository.full_name;
  CO_TRY_SET(auto pins, co_await read_pins(api, subject));
  workflows::Catalog catalog;
  Strings paths;
  if (!pins.empty()) {
    CO_TRY_SET(const auto files, co_await read_own_workflows(api, subject.repository));
    for (const SourceFile& file : files) {
      catalog.add(file);
      if (!catalog.reading(file.path).workflow.jobs.empty()) paths.push_back(file.path);
    }
  }
  workflows::JobIndex jobs{catalog, paths};
  ours.emplace_back(dispatch::summary_check);
  std::erase_if(pins,
                [&](const Pin& pin) { return std::ranges::count(ours, pin.check) == 0 && !jobs.may_have(pin.check); });
  for (const Pin& pin : pins) {
    findings.fault(
        "required",
        fmt::format("{}: {} requires {} from App {}, so Paddock's check of that name cannot satisfy it.", name,
                    subject.branch, quote(pin.check), pin.app),
        fmt::format("At {}/{}/settings/{}, choose this App as its source, or require `Paddock` in its place.",
                    api.app().git_url, name, pin.page));
  }
  if (pins.empty()) findings.pass("required", name + ": none of Paddock's checks is pinned to another App.");
  co_return Result<>{};
}

Task<Result<>> check_rerun_workflow(Api& api, db::Repository repository, Findings& findings) {
  CO_TRY_SET(const Json all, co_await api.list(repository, "/actions/workflows", "workflows"));
  bool is_alone = true;
  for (const Json& workflow : all) {
    const std::string path = text_at(workflow, {"path"});
    if (std::ranges::count(workflows::config_paths, path) == 0 || text_at(workflow, {"state"}) != "active") continue;
    is_alone = false;
    findings.fault("re-run",
                   fmt::format("{}: {} is enabled, so each /re-run is carried out twice.", repository.full_name, path),
                   fmt::format("Run `gh workflow disable {} --repo {}`. Keep the file, as Paddock reads its rules.",
                               fs::path{path}.filename().string(), repository.full_name));
  }
  if (is_alone) findings.pass("re-run", repository.full_name + ": no re-run workflow is enabled.");
  co_return Result<>{};
}

bool names_teams(const workflows::Policy& policy) {
  return std::ranges::any_of(policy.may_waive, workflows::is_team) ||
         std::ranges::any_of(policy.approval_rules,
                             [](const auto& rule) { return std::ranges::any_of(rule.approvers, workflows::is_team); });
}

// Gives the names of the policy's checks.
Task<Result<Strings>> check_policy(Api& api, db::Repository repository, Findings& findings) {
  const Strings paths{workflows::config_paths.begin(), workflows::config_paths.end()};
  CO_TRY_SET(const auto files, co_await read_files(api, repository, paths));
  CO_TRY_SET(const Json granted, co_await api.permissions(repository.installation));
  const auto config = workflows::parse_config(files);
  if (!config) {
    findings.fault("policy", repository.full_name + ": " + config.error().message,
                   "Correct it on the default branch; `paddock check` shows the same.");
    co_return Strings{workflows::policy_checks.begin(), workflows::policy_checks.end()};
  }
  if (names_teams(config->policy) && text_at(granted, {"members"}).empty()) {
    findings.fault("policy", repository.full_name + ": its policy names teams, which the App may not read.",
                   "Give the App the organisation permission Members: read, and accept the change.");
  } else {
    findings.pass("policy", repository.full_name + (files.empty() ? ": it has none." : ": it is valid."));
  }
  co_return config->policy.checks();
}

Task<> check_repository(Api& api, Subject subject, Findings& findings) {
  const auto note = [&](std::string_view check, const auto& made) {
    if (!made) findings.unchecked(check, subject.repository.full_name + ": " + made.error().message, try_again);
  };
  note("re-run", co_await check_rerun_workflow(api, subject.repository, findings));
  const auto checks = co_await check_policy(api, subject.repository, findings);
  note("policy", checks);
  if (!checks) co_return note("required", checks);
  note("required", co_await check_pins(api, subject, *checks, findings));
}

}  // namespace

Task<> check_repositories(Api& api, std::vector<db::Id> installations, Strings names, Findings& findings) {
  std::vector<Subject> subjects;
  for (const auto& name : names) {
    if (const auto found = co_await actions::find_with_default_branch(api, name)) {
      subjects.push_back({found->first, found->second});
    } else {
      findings.unchecked("repository", name + ": " + found.error().message, "Install the App on it.");
    }
  }
  if (!names.empty()) installations.clear();
  for (const db::Id installation : installations) {
    const auto listed = co_await list_all(api, installation, "/installation/repositories", "repositories");
    if (!listed) {
      findings.unchecked("repository", listed.error().message, try_again);
      continue;
    }
    if (listed->empty()) findings.fault("repository", "An installation has none.", "Choose some in its settings.");
    for (const Json& one : *listed) {
      if (json_at(one, {"archived"}) == true) continue;
      subjects.push_back(
          {{number_at(one, {"id"}), text_at(one, {"full_name"}), installation}, text_at(one, {"default_branch"})});
    }
  }
  if (names.empty() && subjects.size() > max_repositories) {
    findings.unchecked("repository",
                       fmt::format("Only the first {} of {} are checked.", max_repositories, subjects.size()),
                       "Name those that matter with --repo.");
    subjects.resize(max_repositories);
  }
  for (const Subject& subject : subjects) co_await check_repository(api, subject, findings);
}

}  // namespace paddock::app

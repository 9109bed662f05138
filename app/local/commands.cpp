#include "app/exit.hpp"
#include "app/local/engine.hpp"
#include "base/crypto.hpp"
#include "base/git/refs.hpp"
#include "base/system/process.hpp"
#include "base/text/unicode.hpp"
#include "db/local_runs.hpp"
#include "runners/dispatch/selection.hpp"
#include "workflows/plan/calls.hpp"

namespace paddock::app {
namespace {

dispatch::Trigger make_trigger(const Invocation& invocation, const std::string& repository) {
  const std::string user = user_name();
  const bool on_github = invocation.git_url == "https://github.com";
  return {.event = invocation.event,
          .inputs = invocation.inputs,
          .github = {{"repository", repository},
                     {"repository_owner", repository.substr(0, repository.find('/'))},
                     {"server_url", invocation.git_url},
                     {"api_url", on_github ? "https://api.github.com" : invocation.git_url + "/api/v3"},
                     {"actor", user},
                     {"triggering_actor", user},
                     {"head_ref", ""},
                     {"event", Json::object()}}};
}

// A mistake on the command line is told as one, and leaves the last run as it was.
Result<> check_inputs(const dispatch::Plan& plan, const dispatch::Trigger& trigger) {
  if (trigger.event != "workflow_dispatch") {
    return trigger.inputs.empty() ? Result<>{} : fail("--input needs --event workflow_dispatch");
  }
  for (const auto& path : plan.triggered_by(trigger)) {
    if (!plan.refusal(path).empty()) continue;
    const auto inputs = resolve_inputs(plan.workflow(path), trigger.event, trigger.inputs,
                                       {{"github", trigger.github}, {"vars", Json::object()}});
    if (!inputs) return fail("{}: {}", path, inputs.error().message);
  }
  return {};
}

// The plan has no ref and no paths, so it passes every filter: whoever types `paddock run` wants it to run.
Task<Result<db::Id>> start(LocalEngine& engine, Invocation invocation, std::string lineage) {
  CO_TRY_SET(auto files, engine.checkout.read_workflows(invocation.files));
  CO_TRY_SET(const auto mirror, git::Repository::open(db::mirror_folder(engine.data, LocalOrigin::repository)));
  CO_TRY_SET(const auto snapshot, mirror.snapshot(engine.checkout.root(), engine.data));
  db::Run run{.repository = LocalOrigin::repository,
              .slot = db::local_slot,
              .ref = git::branch_ref(snapshot.branch.empty() ? "main" : snapshot.branch),
              .sha = snapshot.commit,
              .default_branch = "main",
              .lineage = std::move(lineage),
              .created_at = now()};
  invocation.git_url = engine.setting.git_url;
  invocation.runner_file = engine.setting.runner_file;
  const auto trigger = make_trigger(invocation, engine.checkout.name(snapshot));
  auto plan = co_await dispatch::Plan::load(engine.origin, engine.workers, run, trigger.event, std::move(files.chosen),
                                            std::move(files.others));
  CO_TRY(check_inputs(plan, trigger));
  if (plan.triggered_by(trigger).empty()) {
    engine.report.note(fmt::format("No workflow runs on {}. Name another event with --event: {}.", quote(trigger.event),
                                   join(plan.events(), ", ")));
  }
  engine.database.transaction([&] {
    run = engine.runs.open(run);
    run.tested_commit = snapshot.commit;
    db::save_run_document(engine.database, run.id, Invocation::document, invocation);
    engine.runs.start(run, std::move(plan), &trigger);
  });
  co_return run.id;
}

Task<Result<db::Id>> begin_run(LocalEngine& engine) {
  Invocation invocation{.event = ascii_lower(engine.options.event)};
  CO_TRY_SET(invocation.inputs, parse_assignments(engine.options.inputs, "--input"));
  for (const auto& file : engine.options.workflow_files)
    invocation.files.push_back(fs::exists(file) ? fs::absolute(file).string() : file);
  co_return co_await start(engine, std::move(invocation), random_token());
}

Task<Result<db::Id>> begin_rerun(LocalEngine& engine) {
  const auto run = db::newest_run(engine.database, LocalOrigin::repository);
  if (!run)
    co_return fail("there is no local run to repeat; start one with `paddock run`, with the same --data if any");
  CO_TRY_SET(const auto config, engine.checkout.config());
  const auto jobs = db::latest_jobs(engine.database, run->id);
  std::span words{engine.options.rerun_words};
  if (!words.empty() && words.front() == "/re-run") words = words.subspan(1);  // As a suggestion spells it.
  auto selection =
      resolve_rerun({.name = "re-run", .arguments = fold(join(words, " "))}, config.rules, dispatch::known_jobs(jobs));

  if (!engine.options.rerun_jobs.empty()) selection = {.jobs = engine.options.rerun_jobs};
  selection.full = selection.full || engine.options.full;
  Strings problems;
  for (const auto& problem : selection.problems) problems.push_back(describe(problem, "re-run", quote));
  if (!problems.empty() && !selection.all && !selection.all_failed && selection.jobs.empty())
    co_return fail("{}", join(problems, "\n"));
  for (const auto& problem : problems) engine.report.note(problem);
  if (selection.help) {
    Strings targets = rule_targets(config.rules);
    for (const auto& job : jobs) targets.push_back(job.name);
    engine.report.note("Targets:\n  all\n  " + join(targets, "\n  "));
  }
  if (selection.all) {
    co_return co_await start(engine, db::run_document(engine.database, run->id, Invocation::document).get<Invocation>(),
                             run->lineage);
  }
  const auto choice = dispatch::choose_reruns(selection, jobs, 0);
  if (!choice.restart.empty()) {
    engine.runs.rerun(*run, choice.restart);
  } else if (!choice.skipped.empty()) {
    engine.report.note(join(choice.skipped, ", ") +
                       " would be skipped again, by its condition or for a job that it needs.");
  } else if (!selection.help) {
    engine.report.note("Nothing to run again. After an edit, use `paddock run`.");
  }
  co_return run->id;
}

}  // namespace

int run_locally(const LocalOptions& options) { return complain(run_engine(options, begin_run, false).error()); }
int rerun_locally(const LocalOptions& options) { return complain(run_engine(options, begin_rerun, true).error()); }

}  // namespace paddock::app

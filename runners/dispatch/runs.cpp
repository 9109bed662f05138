#include "runners/dispatch/runs.hpp"

#include <algorithm>

#include "base/crypto.hpp"
#include "base/text/unicode.hpp"
#include "db/measures.hpp"
#include "db/siblings.hpp"
#include "runners/dispatch/cases/attempts.hpp"
#include "runners/dispatch/coverage/verdict.hpp"

namespace paddock::dispatch {
namespace {

using db::Job;
using db::Run;
using Conclusion = Job::Conclusion;
using Status = Job::Status;

// More would let one bad kernel take out the whole fleet, a runner at a time.
constexpr int max_losses = 2;
constexpr std::size_t max_cached_runs = 512;
constexpr std::size_t max_later_events = 50;

void trigger_workflows(Progress& progress, const Trigger& trigger) {
  for (const auto& path : progress.tree().plan().triggered_by(trigger)) progress.start_workflow(path, trigger);
}

bool has_concurrency(const Plan& plan, const std::string& path) {
  const auto has_group = [](const auto& part) { return !part.concurrency.group.empty(); };
  return plan.refusal(path).empty() &&
         std::ranges::any_of(plan.catalog().sources_of(path), [&](const SourceFile& file) {
           return has_group(plan.workflow(file.path)) || std::ranges::any_of(plan.workflow(file.path).jobs, has_group);
         });
}

void set_back(Progress& progress, Job& job, const Setback& setback) {
  if (std::exchange(job.stopping, false)) return progress.save(job);
  if (setback.is_loss) {
    job.setbacks += fmt::format("On {}: {}\n", printable(job.runner), printable(utf8_head(setback.why, 1000)));
    ++job.losses;
  }
  if (job.losses <= max_losses) return progress.requeue(job, setback.why);
  progress.finish(job, Conclusion::failure,
                  fmt::format("Its runner or card failed {} times, so it was not tried again.", job.losses));
}

// Whether a pass would leave all but the job's own row and check as they are.
bool passes_alone(db::Database& database, const Run& run, const Job& job) {
  return job.latest && job.status == Status::running && db::claims_of(database, job.id).empty() &&
         Waivers{database, run}.of(job.name) == nullptr && !db::find_coverage(database, run.id) &&
         db::uploads_of(database, run.id).empty() && db::is_awaited_with_others(database, job);
}

}  // namespace

Runs::Runs(db::Database& database, Origin& origin, Checks* checks)
    : database_(database), origin_(origin), checks_(checks) {}

void Runs::remember(db::Id run, Plan plan) {
  if (fixed_.size() >= max_cached_runs) fixed_.erase(fixed_.begin());
  fixed_[run] = std::make_shared<JobTree::Fixed>(std::move(plan));
}

JobTree Runs::tree_of(db::Id id) {
  Run run = db::find_run(database_, id).value();
  if (run.tested_commit.empty()) return {database_, origin_, std::move(run), std::make_shared<JobTree::Fixed>()};
  if (!fixed_.contains(id)) remember(id, Plan::from_stored(db::run_document(database_, id, "plan")));
  return {database_, origin_, std::move(run), fixed_[id]};
}

Progress Runs::progress_of(db::Id run, std::deque<Consequence>& consequences) {
  const auto notify = [this](const Job& job) {
    for (const auto& observer : observers_) observer(job);
  };
  return {database_, tree_of(run), notify, consequences};
}

// Does the work, lets the run move on, shows what changed, and then does the same for each run that this affects.
void Runs::change(db::Id run, const Work& work) {
  std::deque<Consequence> consequences;
  const auto step = [&](db::Id id, const Work& first) {
    Progress progress = progress_of(id, consequences);
    first(progress);
    progress.advance();
    const bool has_new_coverage = judge_coverage(database_, progress.tree());
    if (std::ranges::all_of(progress.tree().children(0), [](const Job* root) { return root->status == Status::done; }))
      fixed_.erase(id);
    if (checks_ == nullptr) return;
    const Run& changed = progress.tree().run();
    checks_->refresh(changed.repository, changed.sha, std::string{summary_check});
    if (has_new_coverage) show_check(changed.repository, changed.sha, std::string{coverage_check});
    for (const auto& name : progress.changed_names()) checks_->refresh(changed.repository, changed.sha, name);
  };
  database_.transaction([&] {
    step(run, work);
    for (; !consequences.empty(); consequences.pop_front()) {
      const Consequence& next = consequences.front();  // Adding to a deque moves nothing.
      step(next.run, [&](Progress& progress) {
        if (Job* job = progress.tree().find(next.job_to_cancel)) progress.cancel(*job, next.why, false);
      });
    }
  });
}

// The row may be of an earlier attempt, which is in no tree.
void Runs::change_job(db::Id id, const std::function<void(Progress&, Job&)>& work) {
  Job stored = db::find_job(database_, id).value();
  change(stored.run, [&](Progress& progress) { work(progress, stored.latest ? *progress.tree().find(id) : stored); });
}

Run Runs::open(Run run) {
  database_.transaction([&] {
    if (const auto earlier = db::newest_run_in_slot(database_, run.repository, run.slot)) {
      retire(*earlier, "A newer run took its place.", true);
    }
    run.created_at = now();
    database_.save(run);
    change(run.id, [](Progress&) {});
  });
  return run;
}

void Runs::start(Run run, Plan plan, const Trigger* trigger) {
  database_.transaction([&] {
    run.state = Run::State::active;
    database_.save(run);
    db::save_run_document(database_, run.id, "plan", plan.to_stored());
    remember(run.id, std::move(plan));
    change(run.id, [&](Progress& progress) {
      if (trigger != nullptr) trigger_workflows(progress, *trigger);
      for (const Json& later : db::run_document(database_, run.id, later_events_document))
        trigger_workflows(progress, later.get<Trigger>());
      progress.resolve_waivers();
    });
  });
}

void Runs::add_event(const Run& run, const Trigger& trigger) {
  const bool has_started = !run.tested_commit.empty();
  if (has_started && tree_of(run.id).plan().triggered_by(trigger).empty()) return;
  database_.transaction([&] {
    Json events = db::run_document(database_, run.id, later_events_document);
    events.push_back(trigger);
    if (events.size() > max_later_events) events.erase(0);
    db::save_run_document(database_, run.id, later_events_document, events);
    if (has_started) change(run.id, [&](Progress& progress) { trigger_workflows(progress, trigger); });
  });
}

void Runs::fail(Run run, std::string problem, std::string detail) {
  run.state = Run::State::active;
  run.problem = std::move(problem);
  run.problem_detail = std::move(detail);
  update(std::move(run));
}

void Runs::update(Run run) {
  database_.transaction([&] {
    database_.save(run);
    change(run.id, [](Progress&) {});
  });
}

void Runs::retire(db::Id repository, const std::string& slot, const std::string& why) {
  if (const auto run = db::newest_run_in_slot(database_, repository, slot)) retire(*run, why, false);
}

void Runs::retire(Run run, const std::string& why, bool for_newer_run) {
  if (run.state == Run::State::retired) return;
  database_.transaction([&] {
    run.state = Run::State::retired;
    database_.save(run);
    change(run.id, [&](Progress& progress) {
      for (Job* root : progress.tree().children(0)) {
        // A branch's workflow that says what may overlap, such as a deployment, is not cut short by the next push.
        const bool decides_itself =
            run.kind == Run::Kind::push && has_concurrency(progress.tree().plan(), root->workflow);
        if (!for_newer_run || (run.judges_commit() && !decides_itself)) progress.cancel(*root, why, true);
      }
    });
    if (checks_ == nullptr || db::runs_on_commit(database_, run.repository, run.sha).size() == 1) return;
    for (const Job& job : db::latest_jobs(database_, run.id)) checks_->refresh(run.repository, run.sha, job.name);
  });
}

void Runs::rerun(const Run& run, const Restart& restart) {
  change(run.id, [&](Progress& progress) {
    for (const db::Id id : restart.jobs) {
      if (Job* job = progress.tree().find(id)) progress.rerun(*job, restart.full);
    }
  });
}

void Runs::cancel(const Run& run, const std::set<db::Id>& jobs, const std::string& why) {
  change(run.id, [&](Progress& progress) {
    for (const db::Id id : jobs) {
      if (Job* job = progress.tree().find(id)) progress.cancel(*job, why, true);
    }
  });
}

void Runs::cancel_all(const Run& run, const std::string& why, bool forced) {
  change(run.id, [&](Progress& progress) {
    for (Job* root : progress.tree().children(0)) progress.cancel(*root, why, forced || root->winding_up);
  });
}

void Runs::follow_waivers(const Run& run) {
  if (run.state == Run::State::active) change(run.id, [](Progress& progress) { progress.follow_waivers(); });
  show_check(run.repository, run.sha, std::string{coverage_check});
}

void Runs::show_check(db::Id repository, const std::string& sha, const std::string& name) {
  if (checks_ != nullptr) checks_->refresh(repository, sha, name);
}

// A start moves nothing else on, so most of the run need not be read.
std::optional<protocol::Assign> Runs::assign(db::Id id, const Destination& to) {
  const Job stored = db::find_job(database_, id).value();
  if (stored.status != Status::queued) return std::nullopt;
  std::deque<Consequence> none;
  Progress progress = progress_of(stored.run, none);
  JobTree& tree = progress.tree();
  Job& job = tree.insert(stored);
  const auto& definition = tree.definition(job);
  protocol::Assign made{.lease = random_token(),
                        .name = job.name,
                        .cards = to.cards,
                        .fork = tree.run().fork,
                        .timeout_minutes = leg_of(job).timeout_minutes,
                        .contexts = tree.contexts_of(job),
                        .workflow_env = tree.plan().workflow(job.workflow).env,
                        .job_env = definition.env,
                        .outputs = definition.outputs,
                        .steps = definition.steps,
                        .containers = definition.containers};
  made.git_needs_token = json_at(made.contexts, {"github", "event", "repository", "private"}) == true ||
                         tree.permissions_of(job)["contents"] == "write";
  // A runner would hang up on what it cannot read, and be sent it again.
  if (const std::string bytes = encode(made); bytes.size() > protocol::max_message_bytes || !protocol::decode(bytes)) {
    conclude(id, Conclusion::failure,
             "Its steps, matrix and event are too large or too deeply nested to send to a runner.");
    return std::nullopt;
  }
  job.status = Status::running;
  job.runner = to.name;
  job.runner_id = to.runner;
  job.runner_instance = to.instance;
  job.cards = to.cards.empty() ? "" : describe(to.cards);
  job.lease = made.lease;
  job.log_key = random_token();
  job.started_at = now();
  database_.transaction([&] {
    progress.save(job);
    if (checks_ != nullptr && job.shown) checks_->refresh(tree.run().repository, tree.run().sha, job.name);
  });
  return made;
}

void Runs::show_again(db::Id id) {
  const auto job = db::find_job(database_, id);
  if (checks_ == nullptr || !job || job->status != Status::queued) return;
  const Run run = db::find_run(database_, job->run).value();
  checks_->refresh(run.repository, run.sha, job->name);
}

void Runs::conclude(db::Id id, Conclusion conclusion, std::string detail) {
  change_job(id, [&](Progress& progress, Job& job) {
    if (job.status != Status::done) progress.finish(job, conclusion, std::move(detail));
  });
}

void Runs::finish(db::Id id, const protocol::Finish& result) {
  const auto store = [&](Progress& progress, Job& job) {
    if (!job.is_on_runner()) return;
    if (!result.fault.empty() && !result.succeeded) {
      blame_hardware(database_, job, result.fault);
      return set_back(progress, job, {result.fault, !result.declined});
    }
    if (!result.report.annotations.empty() || !result.report.summary.empty()) {
      db::save_run_document(database_, job.run, report_document(id), result.report);
    }
    if (std::exchange(job.stopping, false)) return progress.save(job);
    job.outputs = dump_json(result.outputs);
    progress.finish(job,
                    result.succeeded   ? Conclusion::success
                    : result.timed_out ? Conclusion::cancelled
                                       : Conclusion::failure,
                    result.detail);
    if (result.succeeded && !progress.tree().run().fork)
      db::note_time(database_, progress.tree().run().repository, job);
  };
  // Most jobs of a large run end so, and reading the whole run for each would take time by the square of its size.
  Job stored = db::find_job(database_, id).value();
  std::deque<Consequence> none;
  Progress progress = progress_of(stored.run, none);
  const Run& run = progress.tree().run();
  if (!result.succeeded || !passes_alone(database_, run, stored)) return change_job(id, store);
  database_.transaction([&] {
    store(progress, progress.tree().insert(std::move(stored)));
    for (const auto& name : progress.changed_names()) show_check(run.repository, run.sha, name);
  });
}

void Runs::take_back(db::Id id, const Setback& setback) {
  if (const auto job = db::find_job(database_, id); !job || !job->is_on_runner()) return;
  change_job(id, [&](Progress& progress, Job& job) { set_back(progress, job, setback); });
}

}  // namespace paddock::dispatch

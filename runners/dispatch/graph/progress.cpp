#include "runners/dispatch/graph/progress.hpp"

#include <algorithm>

#include "base/git/refs.hpp"
#include "runners/dispatch/cases/attempts.hpp"
#include "runners/dispatch/coverage/verdict.hpp"
#include "workflows/expression/expression.hpp"
#include "workflows/plan/calls.hpp"

namespace paddock::dispatch {
namespace {

using db::Job;
using Conclusion = Job::Conclusion;
using Status = Job::Status;

Job another_of(const Job& job) {
  return {.run = job.run,
          .root = job.root,
          .parent = job.parent,
          .workflow = job.workflow,
          .key = job.key,
          .position = job.position,
          .name = job.name,
          .attempt = job.attempt,
          .shown = job.shown};
}

Json github_context(const db::Run& run, const Trigger& trigger, const Job& root, std::int64_t number) {
  Json github{
      {"event_name", trigger.event},
      {"sha", run.tested_commit},
      {"ref", run.ref},
      {"ref_name", git::short_name(run.ref)},
      {"ref_type", git::is_tag(run.ref) ? "tag" : "branch"},
      {"ref_protected", false},
      {"base_ref", run.pull != 0 ? run.base_ref : ""},
      {"run_id", std::to_string(root.id)},
      {"run_number", std::to_string(number)},
      {"run_attempt", "1"},
      {"job", nullptr},
      {"workflow", root.name},
      {"workflow_ref", fmt::format("{}/{}@{}", text_at(trigger.github, {"repository"}), root.workflow, run.ref)},
      {"workflow_sha", run.tested_commit},
      {"secret_source", run.fork ? "None" : "Actions"}};
  github.update(trigger.github);
  return github;
}

}  // namespace

Progress::Progress(db::Database& database, JobTree tree, std::function<void(const Job&)> on_change,
                   std::deque<Consequence>& consequences)
    : database_(database), tree_(std::move(tree)), on_change_(std::move(on_change)), consequences_(consequences) {}

void Progress::start_workflow(const std::string& path, const Trigger& trigger) {
  const db::Run& run = tree_.run();
  const auto roots = tree_.children(0);
  const bool has_run_before = std::ranges::count(roots, path, &Job::workflow) > 0;
  std::string refusal = tree_.plan().refusal(path);
  if (!refusal.empty() && has_run_before) return;
  if (tree_.size() > max_jobs_in_run)
    refusal = fmt::format("The commit has over {} jobs without this workflow.", max_jobs_in_run);

  Job& root = add({.run = run.id, .workflow = path, .position = path, .name = path, .is_call = true, .shown = false});
  root.root = root.id;
  if (!refusal.empty()) return end(root, Conclusion::failure, refusal);
  root.name = tree_.plan().workflow(path).name;
  Json github = github_context(run, trigger, root, db::next_run_number(database_, run.repository, path));
  tree_.set_github(root.id, github);
  workflows::Leg leg{.with = trigger.inputs};
  if (const auto prepared = prepare_call(root, leg, trigger.event); !prepared)
    return end(root, Conclusion::failure, prepared.error().message);
  if (trigger.event == "workflow_dispatch") {
    for (const auto& [name, value] : leg.with.items()) github["event"]["inputs"][name] = workflows::to_text(value);
    tree_.set_github(root.id, std::move(github));
  }
  if (has_run_before && !would_do_anything(root)) return discard(root, "");
  root.status = Status::pending;
  save(root);
  add_placeholders(root);
}

bool Progress::would_do_anything(const Job& root) {
  const auto& workflow = tree_.called_workflow(root);
  const Json contexts = tree_.contexts_within(root, 1);
  return std::ranges::any_of(workflow.jobs, [&](const workflows::Job& job) {
    if (!job.needs.empty()) return false;
    const auto legs = plan_job(workflow, job, {}, contexts);
    return !legs || !legs->empty();
  });
}

Job& Progress::add(Job row) {
  row.attempt = db::last_attempt(database_, tree_.run().lineage, row) + 1;
  save(row);
  return tree_.insert(std::move(row));
}

// A row for each job from the start, so that people can name it and the run cannot look finished.
void Progress::add_placeholders(Job& call) {
  const auto& workflow = tree_.called_workflow(call);
  const Json contexts = tree_.contexts_within(call, 1);
  for (std::size_t i = 0; i < workflow.jobs.size(); ++i) {
    const auto& job = workflow.jobs[i];
    Job& row = add({.run = call.run,
                    .root = call.root,
                    .parent = call.id,
                    .workflow = workflow.path,
                    .key = job.id,
                    .position = fmt::format("{}/{:04}.000", call.position, i),
                    .name = (call.parent == 0 ? "" : call.name + " / ") + unexpanded_name(job, contexts),
                    .is_call = job.call.has_value(),
                    .shown = !job.call});
    if (row.is_call) add_placeholders(row);
  }
}

void Progress::discard(Job& row, const std::string& why) {
  for (Job* child : tree_.children(row.id)) discard(*child, why);
  if (row.status != Status::waiting) return supersede(row, why);
  if (row.shown) changed_names_.insert(row.name);
  db::delete_job(database_, row.id);
  tree_.remove(row);
}

void Progress::save(Job& row) {
  if (row.conclusion == Conclusion::failure && waiver_of(row) != nullptr) row.tolerated = true;
  database_.save(row);
  if (row.shown) changed_names_.insert(row.name);
  if (row.status == Status::done && !row.stopping) {
    release_groups(row.id);
    end_shares(database_, row);
  }
  on_change_(row);
}

// A call that ends here does so without its jobs, and is shown in their place.
void Progress::end(Job& row, Conclusion conclusion, std::string detail) {
  for (Job* child : tree_.children(row.id)) discard(*child, detail);
  row.shown = row.shown || row.is_call;
  row.status = Status::done;
  row.conclusion = conclusion;
  row.detail = std::move(detail);
  row.finished_at = now();
  save(row);
}

void Progress::supersede(Job& job, const std::string& why) {
  job.latest = false;
  if (job.status != Status::done) {
    job.stopping = job.is_on_runner();
    job.status = Status::done;
    job.conclusion = Conclusion::cancelled;
    job.detail = why;
    job.finished_at = now();
  }
  save(job);
  tree_.remove(job);
}

void Progress::finish(Job& job, Conclusion conclusion, std::string detail) {
  if (job.is_call && detail.empty()) {
    job.status = Status::done;
    job.conclusion = conclusion;
    save(job);
  } else if (job.is_call && job.status == Status::running) {
    job.shown = true;
    job.detail = std::move(detail);
    finish(job, conclusion, "");
  } else {
    end(job, conclusion, std::move(detail));
  }
  if (job.result() != Conclusion::failure || job.parent == 0 || !leg_of(job).fail_fast) return;
  for (Job* sibling : tree_.children(job.parent)) {
    if (sibling->key == job.key) cancel(*sibling, fail_fast_reason(job), true);
  }
}

std::string Progress::fail_fast_reason(const Job& failed) {
  return failed.name + " failed, and this matrix has fail-fast on.";
}

void Progress::cancel(Job& row, const std::string& why, bool forced) {
  if (row.status == Status::done || (!forced && (row.status == Status::waiting || outlives_cancellation(row)))) return;
  if (!row.is_call || row.status == Status::waiting) {
    row.stopping = row.is_on_runner();
    return end(row, Conclusion::cancelled, why);
  }
  row.winding_up = true;
  for (Job* child : tree_.children(row.id)) cancel(*child, why, forced || row.status != Status::running);
  if (row.status != Status::running) release_groups(row.id);
  row.status = Status::running;  // Until advance() finds all its jobs ended.
  save(row);
}

// As on GitHub, a job goes on if its condition holds even in a cancelled run.
bool Progress::outlives_cancellation(const Job& row) {
  const Job* call = tree_.find(row.parent);
  if (call == nullptr || !call->winding_up || tree_.definition(row).condition.empty()) return false;
  const auto legs = plan_job(tree_.called_workflow(*call), tree_.definition(row), tree_.results_within(*call),
                             tree_.contexts_within(*call, row.attempt), true);
  return legs && !legs->empty();
}

// A job that a later event runs again takes the place of its earlier self, which may still be needed by others. One
// that the later event skips takes no place, so a label cannot turn a failure green.
void Progress::overshadow_earlier(const Job& row) {
  if (tree_.find(row.root) == nullptr || !row.shown) return;
  const std::string& path = tree_.find(row.root)->workflow;
  for (Job* root : tree_.children(0)) {
    if (root->workflow != path || root->id >= row.root) continue;
    for (Job* earlier : tree_.subtree(*root)) {
      if (earlier->name == row.name && std::exchange(earlier->shown, false)) save(*earlier);
    }
  }
}

void Progress::restart(Job& row, bool may_keep_passes) {
  if (!row.is_call) queue_cases_again(database_, row, may_keep_passes && !lacks_coverage(database_, tree_, row));
  if (row.status == Status::waiting) return;
  if (!row.is_call) {
    Job next = another_of(row);
    ++next.attempt;
    supersede(row, "A job that it needs runs again.");
    save(next);
    tree_.insert(std::move(next));
    return;
  }
  hand_groups_down(row);
  reopen(row, Status::waiting);
  ++row.attempt;
  save(row);
  const auto children = tree_.children(row.id);
  if (children.empty()) add_placeholders(row);
  for (Job* child : children) restart(*child);
}

void Progress::reopen(Job& call, Status status) {
  if (std::exchange(call.shown, false)) changed_names_.insert(call.name);
  release_groups(call.id);
  call.status = status;
  call.conclusion = Conclusion::none;
  call.tolerated = leg_of(call).continue_on_error;
  call.detail.clear();
  call.winding_up = false;
}

void Progress::rerun(Job& row, bool full) {
  if (row.status != Status::done || row.parent == 0) return;
  restart(row, !full && row.failed());
  restart_dependents(row, [](const Job&) { return true; });
}

void Progress::restart_dependents(const Job& row, const std::function<bool(const Job&)>& is_wanted) {
  for (const Job* changed = &row; changed->parent != 0; changed = tree_.find(changed->parent)) {
    Job& call = *tree_.find(changed->parent);
    const auto dependents = dependents_of(tree_.called_workflow(call), {changed->key});
    for (Job* sibling : tree_.children(call.id)) {
      if (dependents.contains(sibling->key) && is_wanted(*sibling)) restart(*sibling);
    }
    if (call.status == Status::done) reopen(call, Status::pending);
    call.winding_up = false;
    save(call);
  }
}

void Progress::requeue(Job& job, const std::string& why) {
  queue_cases_again(database_, job, !lacks_coverage(database_, tree_, job));
  Job next = another_of(job);
  next.tolerated = job.tolerated;
  next.leg = job.leg;
  next.runs_on = job.runs_on;
  next.losses = job.losses;
  next.setbacks = job.setbacks;
  enqueue(next);
  save(next);
  for (auto claim : db::claims_of(database_, job.id)) {
    claim.job = next.id;
    database_.save(claim);
  }
  tree_.insert(std::move(next));
  job.status = Status::queued;  // No runner is left to stop it.
  supersede(job, why);
}

}  // namespace paddock::dispatch

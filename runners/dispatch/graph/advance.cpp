#include <algorithm>

#include "runners/dispatch/graph/progress.hpp"
#include "workflows/plan/calls.hpp"

namespace paddock::dispatch {
namespace {

using db::Job;
using Conclusion = Job::Conclusion;
using Status = Job::Status;

}  // namespace

void Progress::advance() {
  for (bool moved = true; moved;) {
    moved = admit(tree_.children(0));
    for (Job* root : tree_.children(0)) moved = advance_call(*root) || moved;
  }
}

// Whether anything moved.
bool Progress::advance_call(Job& call) {
  if (!call.is_call || call.status != Status::running) return false;
  bool moved = plan_ready_jobs(call);
  moved = admit(tree_.children(call.id)) || moved;
  for (Job* child : tree_.children(call.id)) moved = advance_call(*child) || moved;
  return complete(call) || moved;
}

bool Progress::plan_ready_jobs(Job& call) {
  std::map<std::string, std::vector<Job*>> rows;
  std::map<std::string, int> waiting_attempt;
  for (Job* row : tree_.children(call.id)) {
    rows[row->key].push_back(row);
    if (row->status == Status::waiting) waiting_attempt[row->key] = row->attempt;
  }
  if (waiting_attempt.empty()) return false;
  const auto& workflow = tree_.called_workflow(call);
  const auto results = tree_.results_within(call);
  bool planned = false;
  for (const auto& job : workflow.jobs) {
    const auto is_finished = [&](const auto& need) { return results.contains(need); };
    if (!waiting_attempt.contains(job.id) || !std::ranges::all_of(job.needs, is_finished)) continue;
    auto legs = plan_job(workflow, job, results, tree_.contexts_within(call, waiting_attempt[job.id]), call.winding_up);
    if (legs && legs->size() > rows[job.id].size() && tree_.size() + legs->size() > max_jobs_in_run) {
      legs = fail("with this matrix, the commit would have over {} jobs", max_jobs_in_run);
    }
    expand(call, std::move(rows[job.id]), legs);
    planned = true;
  }
  return planned;
}

// Brings one job's rows into line with its legs. Rows that are not waiting belong to siblings, and are left alone.
void Progress::expand(Job& call, std::vector<Job*> rows, const Legs& legs) {
  if (!legs || legs->empty()) {
    const auto conclusion = !legs ? Conclusion::failure : call.winding_up ? Conclusion::cancelled : Conclusion::skipped;
    for (Job* row : rows) {
      if (row->status != Status::waiting) continue;
      row->leg.clear();
      row->outputs = "{}";
      row->tolerated = false;
      end(*row, conclusion, legs ? "" : legs.error().message);
    }
    return;
  }
  const Job first = *rows.front();
  const bool is_unnamed = first.status == Status::waiting && first.name.contains("${{");
  const std::string place = first.position.substr(0, first.position.rfind('.'));
  for (std::size_t i = 0; i < legs->size(); ++i) {
    const std::string name = (call.parent == 0 ? "" : call.name + " / ") + (*legs)[i].name;
    const std::string position = fmt::format("{}.{:03}", place, i);
    const auto existing = std::ranges::find(rows, name, &Job::name);
    Job& row = existing != rows.end() ? **existing
                                      : add({.run = first.run,
                                             .root = first.root,
                                             .parent = first.parent,
                                             .workflow = first.workflow,
                                             .key = first.key,
                                             .position = position,
                                             .name = name,
                                             .is_call = first.is_call,
                                             .shown = !first.is_call});
    if (existing != rows.end()) rows.erase(existing);
    if (row.status != Status::waiting) continue;
    row.position = position;
    if (is_unnamed) hand_waiver_on(first, row);
    const bool is_new_call = row.is_call && tree_.children(row.id).empty();
    apply_leg(row, (*legs)[i]);
    if (is_new_call && first.status == Status::waiting && first.leg.empty()) copy_cancellations(first, row);
  }
  for (Job* unplanned : rows) {
    if (unplanned->status == Status::waiting) discard(*unplanned, "");
  }
}

// What was cancelled or waived by name before a call's matrix was known stays so in each of its legs.
void Progress::copy_cancellations(const Job& from, const Job& to) {
  for (const Job* old : tree_.children(from.id)) {
    for (Job* fresh : tree_.children(to.id)) {
      if (fresh->key != old->key) continue;
      hand_waiver_on(*old, *fresh);
      old->conclusion == Conclusion::cancelled ? cancel(*fresh, old->detail, true) : copy_cancellations(*old, *fresh);
    }
  }
}

void Progress::apply_leg(Job& row, workflows::Leg leg) {
  row.tolerated = leg.continue_on_error;
  row.leg = dump_json(leg);
  overshadow_earlier(row);
  if (!row.is_call && waiver_of(row) != nullptr) return stop_for_waiver(row);
  if (row.is_call) {
    if (const auto prepared = prepare_call(row, leg, "workflow_call"); !prepared) {
      return finish(row, Conclusion::failure, prepared.error().message);
    }
    if (tree_.children(row.id).empty()) add_placeholders(row);
  } else {
    row.runs_on = dump_json(leg.runs_on);
  }
  row.status = Status::pending;
  // Most jobs wait for nothing more, and admit() would only write them again.
  if (!row.is_call && leg.claims.empty() && leg.max_parallel == 0) enqueue(row);
  save(row);
}

// Turns the leg's `with` into the called workflow's inputs, and adds that workflow's own concurrency group.
Result<> Progress::prepare_call(Job& row, workflows::Leg& leg, std::string_view event) {
  const auto& workflow = tree_.called_workflow(row);
  Json contexts = tree_.contexts_within(row, row.attempt);
  TRY_SET(leg.with, resolve_inputs(workflow, event, leg.with.is_null() ? Json::object() : leg.with, contexts));
  contexts["inputs"] = leg.with;
  TRY_SET(const auto group, evaluate_claim(workflow.concurrency, contexts));
  if (group) leg.claims.push_back(*group);
  row.leg = dump_json(leg);
  return {};
}

bool Progress::admit(const std::vector<Job*>& siblings) {
  std::map<std::string_view, int> going;
  for (const Job* row : siblings) {
    if (row->status == Status::queued || row->status == Status::running) ++going[row->key];
  }
  bool moved = false;
  std::set<std::string_view> full;
  for (Job* row : siblings) {
    if (row->status != Status::pending || full.contains(row->key)) continue;
    const auto leg = leg_of(*row);
    if (leg.max_parallel > 0 && going[row->key] >= leg.max_parallel) {
      full.insert(row->key);
      continue;
    }
    const auto holds = hold_groups(*row, leg.claims);
    if (holds && !*holds) continue;
    moved = true;
    if (!holds) {
      finish(*row, Conclusion::failure, holds.error().message);
      continue;
    }
    ++going[row->key];
    row->status = Status::running;
    if (!row->is_call) enqueue(*row);
    save(*row);
  }
  return moved;
}

// A call keeps its concurrency groups until its jobs' processes have stopped.
bool Progress::complete(Job& call) {
  auto conclusion = Conclusion::skipped;
  for (const Job* child : tree_.children(call.id))
    conclusion = worse_of(conclusion, child->stopping ? Conclusion::none : child->result());
  if (conclusion == Conclusion::none) return false;
  Result<Json> outputs = Json::object();
  if (call.parent != 0 && !call.winding_up) {
    outputs = call_outputs(tree_.called_workflow(call), tree_.results_within(call),
                           tree_.contexts_within(call, call.attempt));
  }
  call.outputs = dump_json(outputs.value_or(Json::object()));
  finish(call, outputs ? conclusion : Conclusion::failure, outputs ? "" : "In its outputs: " + outputs.error().message);
  return true;
}

}  // namespace paddock::dispatch

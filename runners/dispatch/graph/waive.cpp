// What waivers do to a run's jobs. A waived job ends as a tolerated failure, so its dependents see success while
// nothing can take it for a pass.
#include "runners/dispatch/coverage/verdict.hpp"
#include "runners/dispatch/graph/progress.hpp"
#include "workflows/policy/policy.hpp"
#include "workflows/rerun/targets.hpp"

namespace paddock::dispatch {
namespace {

using db::Job;
using Conclusion = Job::Conclusion;
using Status = Job::Status;

}  // namespace

const db::Waiver* Progress::waiver_of(const Job& row) {
  if (!waivers_) waivers_.emplace(database_, tree_.run());
  return row.shown ? waivers_->of(row.name) : nullptr;
}

void Progress::add_waiver(db::Waiver from, const std::string& name) {
  from.id = 0;
  from.kind = db::Waiver::Kind::job;
  from.subject = name;
  database_.save(from);
  waivers_.reset();
}

// A name with an expression in it says nothing of those that it turns into.
void Progress::hand_waiver_on(const Job& placeholder, const Job& row) {
  if (const db::Waiver* waiver = waiver_of(placeholder); waiver != nullptr && waiver_of(row) == nullptr)
    add_waiver(*waiver, row.name);
}

void Progress::resolve_waivers() {
  const db::Run& run = tree_.run();
  if (run.kind != db::Run::Kind::pull) return;
  for (const db::Waiver& waiver : db::waivers_on(database_, {run.repository, run.pull}, run.sha, run.base_ref)) {
    if (waiver.kind != db::Waiver::Kind::targets) continue;
    std::vector<workflows::KnownJob> known;
    for (const Job& job : db::latest_jobs(database_, run.id)) known.push_back({job.name});
    if (!coverage_jobs(database_, tree_).empty()) known.push_back({std::string{coverage_check}});
    const auto jobs = known;
    // A target that named one of these exactly must not now match jobs loosely.
    for (const auto name : workflows::policy_checks) known.push_back({std::string{name}});
    for (const auto& name : workflows::resolve_by_name({"skip-ci", waiver.subject}, known).jobs) {
      if (std::ranges::count(jobs, name, &workflows::KnownJob::name) > 0) add_waiver(waiver, name);
    }
  }
}

void Progress::stop_for_waiver(Job& row) {
  row.stopping = row.is_on_runner();
  end(row, Conclusion::failure, std::string{stopped_by_waiver});
}

// Gives the jobs after one another chance, now that its failure counts differently. Those that passed stay.
void Progress::reconsider_after(Job& row) {
  save(row);
  restart_dependents(row, [&](const Job& dependent) {
    const bool is_settled = dependent.conclusion == Conclusion::failure && waiver_of(dependent) != nullptr;
    return !is_settled && dependent.conclusion != Conclusion::success && dependent.conclusion != Conclusion::cancelled;
  });
}

void Progress::waive(Job& row) {
  if (row.status == Status::waiting) return;
  if (row.status != Status::done) {
    stop_for_waiver(row);
  } else if (row.conclusion == Conclusion::cancelled && row.leg.empty()) {
    rerun(row, false);  // It was cancelled while it waited, and its dependents must still wait for what it needs.
  } else if (row.spoils_run()) {
    row.conclusion = Conclusion::failure;
    reconsider_after(row);
    for (Job* sibling : tree_.children(row.parent)) {
      if (sibling->conclusion == Conclusion::cancelled && sibling->detail == fail_fast_reason(row))
        rerun(*sibling, false);
    }
  }
}

void Progress::unwaive(Job& row) {
  if (row.detail == stopped_by_waiver) return rerun(row, false);
  row.tolerated = false;
  reconsider_after(row);
}

void Progress::follow_waivers() {
  std::vector<db::Id> rows;
  for (Job* root : tree_.children(0)) {
    for (const Job* row : tree_.subtree(*root)) rows.push_back(row->id);
  }
  for (const db::Id id : rows) {
    Job* row = tree_.find(id);  // An earlier one may have restarted it.
    if (row == nullptr || !row->shown) continue;
    // These may not change, while their checks do.
    if (row->status == Status::waiting || row->tolerated) changed_names_.insert(row->name);
    if (waiver_of(*row) != nullptr) {
      waive(*row);
    } else if (ended_waived(*row)) {
      unwaive(*row);
    }
  }
}

}  // namespace paddock::dispatch

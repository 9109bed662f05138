// How long a run has yet to go from the start of a job, by the times that its jobs have taken before.
#include "runners/dispatch/graph/progress.hpp"

namespace paddock::dispatch {
namespace {

constexpr Duration unknown_time = 1min;

}  // namespace

void Progress::enqueue(db::Job& row) {
  Duration path =
      db::usual_time(database_, tree_.run().repository, row.workflow, row.key, row.name).value_or(unknown_time);
  for (const db::Job* job = &row; job->parent != 0; job = tree_.find(job->parent)) {
    path += path_after(tree_.plan().workflow(job->workflow), job->key);
  }
  row.status = db::Job::Status::queued;
  row.queued_at = now();
  row.path_milliseconds = path.count();
}

// An empty key stands for the workflow's start.
Duration Progress::path_after(const workflows::Workflow& workflow, const std::string& key) {
  if (const auto known = paths_.find({workflow.path, key}); known != paths_.end()) return known->second;
  Duration longest{0};
  for (const auto& job : workflow.jobs) {
    if (!key.empty() && std::ranges::count(job.needs, key) == 0) continue;
    const Duration own =
        job.call ? path_after(tree_.plan().catalog().callee(workflow, job), "")
                 : db::usual_time(database_, tree_.run().repository, workflow.path, job.id, "").value_or(unknown_time);
    longest = std::max(longest, own + path_after(workflow, job.id));
  }
  return paths_[{workflow.path, key}] = longest;
}

}  // namespace paddock::dispatch

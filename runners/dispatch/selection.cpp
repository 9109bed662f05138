#include "runners/dispatch/selection.hpp"

#include "runners/dispatch/waivers.hpp"

#include <algorithm>

namespace paddock::dispatch {

std::vector<workflows::KnownJob> known_jobs(std::span<const db::Job> jobs) {
  std::vector<workflows::KnownJob> known;
  known.reserve(jobs.size());
  for (const db::Job& job : jobs) known.push_back({job.name, job.failed() && !ended_waived(job)});
  return known;
}

RerunChoice choose_reruns(const workflows::Selection& selection, std::span<const db::Job> jobs, int max_attempts) {
  RerunChoice choice{.restart = {.full = selection.full}};
  for (const db::Job& job : jobs) {
    const bool is_waived = ended_waived(job);
    const bool is_among_failed = selection.all_failed && job.failed() && !is_waived;
    if (!is_among_failed && std::ranges::count(selection.jobs, job.name) == 0) continue;
    if (is_waived) {
      choice.waived.push_back(job.name);
    } else if (job.status != db::Job::Status::done) {
      choice.unfinished.push_back(job.name);
    } else if (job.key.empty()) {
      choice.refused_files.push_back(job.name);
    } else if (job.conclusion == db::Job::Conclusion::skipped && job.leg.empty()) {
      choice.skipped.push_back(job.name);
    } else if (max_attempts > 0 && job.attempt >= max_attempts) {
      choice.exhausted.push_back(job.name);
    } else {
      choice.restart.jobs.insert(job.id);
    }
  }
  return choice;
}

}  // namespace paddock::dispatch

#pragma once

#include <set>
#include <span>
#include <vector>

#include "db/runs.hpp"
#include "workflows/rerun/targets.hpp"

namespace paddock::dispatch {

std::vector<workflows::KnownJob> known_jobs(std::span<const db::Job> jobs);

struct Restart {
  std::set<db::Id> jobs;
  bool full = false;  // Every test case, and not only those that failed.

  bool empty() const { return jobs.empty(); }
};

// What a /re-run, other than of `all`, does with each job of a run that it selects.
struct RerunChoice {
  Restart restart;
  Strings unfinished;     // Left alone.
  Strings skipped;        // They would only be skipped again.
  Strings waived;         // They would only be waived again.
  Strings refused_files;  // Workflows that only an edit can mend.
  Strings exhausted;      // Out of attempts.
};

// A max_attempts of 0 sets no limit.
RerunChoice choose_reruns(const workflows::Selection& selection, std::span<const db::Job> jobs, int max_attempts);

}  // namespace paddock::dispatch

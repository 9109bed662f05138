#pragma once

#include "runners/dispatch/graph/plan.hpp"

namespace paddock::dispatch {

// For each shown job among a run's rows, the shown jobs that it waits for. A call stands for its last jobs, and its
// first jobs wait for what it waits for.
std::map<db::Id, std::vector<db::Id>> needs_of_jobs(const Plan& plan, std::span<const db::Job> rows);

}  // namespace paddock::dispatch

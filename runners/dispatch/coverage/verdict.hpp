#pragma once

#include "db/measures.hpp"
#include "runners/dispatch/checks.hpp"
#include "runners/dispatch/graph/job_tree.hpp"

// One check judges the coverage of all of a run's jobs together.
namespace paddock::dispatch {

inline constexpr std::string_view coverage_check = "Coverage";
// A Patch. It is an empty object where there is no change to judge.
inline constexpr std::string_view patch_document = "patch";

// Brings the stored verdict into line with the run's jobs, and gives whether it changed.
bool judge_coverage(db::Database& database, JobTree& tree);

// The names of the jobs that measure it.
Strings coverage_jobs(db::Database& database, JobTree& tree);

// A rerun of some cases would measure only those, unless there is earlier data to add them to.
bool lacks_coverage(db::Database& database, JobTree& tree, const db::Job& job);

// With its waiver. Nothing for a run that measures no coverage.
std::optional<Check> coverage_check_of(db::Database& database, const db::Run& run);

}  // namespace paddock::dispatch

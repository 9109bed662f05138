#pragma once

#include "runners/dispatch/cases/report.hpp"

// What becomes of a job's cases when it ends, and when it runs again. Each is part of the caller's transaction.
namespace paddock::dispatch {

// The same through all of a job's attempts.
std::string member_of(const db::Job& job);

// Stores the share's report. What it held goes back to the queue.
void end_share(db::Database& database, db::Share share, const SuiteReport& report);
// Those that the job left open.
void end_shares(db::Database& database, const db::Job& job);

// The job's card or host failed its cases, so they count as never run and not towards flakiness.
void blame_hardware(db::Database& database, const db::Job& job, const std::string& why);

// For a job that is about to run again. Even where passes may be kept, they are only if its failure was its cases'.
void queue_cases_again(db::Database& database, const db::Job& job, bool may_keep_passes);

}  // namespace paddock::dispatch

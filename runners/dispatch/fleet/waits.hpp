#pragma once

#include "runners/dispatch/fleet/scheduler.hpp"
#include "runners/dispatch/runs.hpp"

namespace paddock::dispatch {

struct WaitLimits {
  Duration any = 24h;
  Duration unmatched = 30min;  // For a job that no known runner could take.
};

// Keeps queued jobs' checks saying what they wait for, and fails those that have waited too long.
class Waits {
 public:
  Waits(const Executor& loop, db::Database& database, Runs& runs, const Scheduler& scheduler, WaitLimits limits);

  // For a job's check: its title and its summary.
  Check explain(const Demand& demand);

 private:
  using Clock = std::chrono::steady_clock;

  struct Told {
    Outlook outlook;
    Outlook last_seen;
    Clock::time_point since = Clock::now();
  };

  Task<> review();
  void notice_changes();
  Task<> end_overdue();
  Task<> give_up(db::Id id, Duration limit);
  Task<> refresh_checks();

  db::Database& database_;
  Runs& runs_;
  const Scheduler& scheduler_;
  WaitLimits limits_;
  std::map<Demand, Told> told_;
  std::set<db::Id> outdated_;
};

}  // namespace paddock::dispatch

#pragma once

#include "base/net/http.hpp"
#include "base/system/meter.hpp"
#include "runners/dispatch/runs.hpp"

namespace paddock::app {

// GET /metrics. No figure names a repository, a job, a runner or a person.
class Metrics {
 public:
  // With a token, only its bearer is answered.
  Metrics(db::Database& database, dispatch::Runs& runs, fs::path data, std::string token);
  Metrics(const Metrics&) = delete;

  net::Response answer(const net::Request& request);

 private:
  struct Holding {
    std::string device;
    std::size_t cards = 0;
    Time counted_until;
  };

  void note(const db::Job& job);
  void hold(const db::Job& job);
  void count_time(Holding& holding);
  std::string render_fleet();
  std::string render_backlogs();
  std::string render_disk();

  db::Database& database_;
  fs::path data_;
  std::string token_;
  std::map<db::Id, Holding> on_runners_;  // By job.
  Meter queue_wait_{Meter::Kind::histogram,
                    "paddock_queue_wait_seconds",
                    "From a job's being ready until a runner took it.",
                    {0.1, 1, 5, 15, 60, 300, 900, 1800, 3600, 7200, 21600}};
  Meter card_time_{Meter::Kind::counter, "paddock_card_busy_seconds_total", "Time for which jobs have held cards."};
  Meter ended_{Meter::Kind::counter, "paddock_jobs_finished_total", "Attempts that ended on a runner."};
};

}  // namespace paddock::app

#pragma once

#include "base/system/meter.hpp"

namespace paddock::actions {

// What this process has counted of its dealings with GitHub. Like the Api, it belongs to the state loop.
struct Meters {
  Meter calls{Meter::Kind::counter, "paddock_github_calls_total", "Answers from GitHub's API, by HTTP status."};
  Meter quota{Meter::Kind::gauge, "paddock_github_rate_limit", "Calls an hour that GitHub allows an installation."};
  Meter quota_left{Meter::Kind::gauge, "paddock_github_rate_limit_remaining", "Calls left, as of the last answer."};
  Meter quota_reset{Meter::Kind::gauge, "paddock_github_rate_limit_reset_timestamp_seconds", "When the hour ends."};
  Meter rerun_latency{Meter::Kind::histogram,
                      "paddock_rerun_latency_seconds",
                      "From a /re-run comment's arrival until its jobs were restarted, or it was stored to wait.",
                      {0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300}};
};

inline Meters& meters() {
  static Meters all;
  return all;
}

}  // namespace paddock::actions

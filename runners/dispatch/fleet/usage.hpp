#pragma once

#include "db/database.hpp"

namespace paddock::dispatch {

// How one kind of device was used, as means over each step of time.
struct KindUsage {
  std::string kind;
  int capacity = 0;
  std::vector<double> busy;
  std::vector<double> waiting;

  PADDOCK_JSON(KindUsage, kind, capacity, busy, waiting)
};

struct Usage {
  Time from;
  Duration step;
  std::vector<KindUsage> kinds;
};

// The last step is the one that `until` falls in.
Usage usage_of_fleet(db::Database& database, Time until, Duration period);

}  // namespace paddock::dispatch

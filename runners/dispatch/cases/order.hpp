#pragma once

#include <deque>
#include <unordered_map>

#include "runners/protocol/cases.hpp"

namespace paddock::dispatch {

using protocol::CaseKey;

// A case that takes less has no history of its own.
inline constexpr std::int64_t shortest_timed_case = 20;

// The order in which cases are handed out, and how many at a time. Times are in milliseconds.
class CaseOrder {
 public:
  using Line = std::deque<CaseKey>;

  explicit CaseOrder(std::unordered_map<CaseKey, std::int64_t> times = {}) : times_(std::move(times)) {}

  // Longest first. Those too short to decide when the suite ends keep much of their order, as neighbours share
  // fixtures.
  void sort(Line& line, int workers) const;

  struct Appetite {
    int idle = 1;
    int workers = 1;
    int jobs = 1;  // That take from this line.
  };

  // One for each idle worker, and more while they are too short to be worth a call each.
  std::vector<CaseKey> take(Line& line, Appetite appetite) const;

  // Gives whether the time is worth storing.
  bool learn(CaseKey key, std::int64_t time, bool passed);

 private:
  std::int64_t time_of(CaseKey key) const;

  std::unordered_map<CaseKey, std::int64_t> times_;
  std::int64_t untimed_seen_ = 0;
  double untimed_mean_ = 0;
};

}  // namespace paddock::dispatch

#pragma once

#include <memory>

#include "bench/replay/day.hpp"

namespace paddock::replay {

// One attempt of a job.
struct Attempt {
  std::int64_t id = 0;
  Commit commit;
  int job = 0;    // Among its commit's.
  int cards = 0;  // None for a build.
  int number = 1;
  Duration path{0};  // What its run should take from its start.
};

// Who decides where and when a job runs. Cards are numbered across the hosts.
class Runners {
 public:
  enum class Health { well, checking, withdrawn };

  struct Start {
    std::int64_t attempt = 0;
    std::vector<int> cards;
  };

  virtual ~Runners() = default;
  virtual void add(const Attempt& attempt) = 0;
  virtual std::optional<Start> next() = 0;
  virtual void release(std::int64_t attempt) = 0;
  virtual void mark(int card, Health health) = 0;
};

// Each owns two cards for good. First come, first served, by the runner that has been idle longest.
std::unique_ptr<Runners> fixed_runners(const Scenario& scenario);

// dispatch::Scheduler, with one runner on each host.
std::unique_ptr<Runners> scheduled_runners(const Scenario& scenario);

}  // namespace paddock::replay

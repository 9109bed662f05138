#pragma once

#include "bench/replay/runners.hpp"

namespace paddock::replay {

// One attempt's part in one suite.
class Step {
 public:
  virtual ~Step() = default;
  // Nothing if that worker has no more to do for now.
  virtual std::optional<int> take(int worker) = 0;
  virtual void record(int worker, int index, bool passed, Duration took) = 0;
  // Gives whether the step has passed.
  virtual bool close() = 0;
};

// Who decides which cases an attempt runs, and on which card.
class Suites {
 public:
  virtual ~Suites() = default;
  // The suite is that of the cases which need so many cards.
  virtual std::unique_ptr<Step> open(const Attempt& attempt, int suite) = 0;
  virtual void blame_card(const Attempt& /*failed*/) {}
  virtual void prepare_rerun(const Attempt& /*failed*/) {}
  virtual void merge(int /*pull*/) {}
};

// Each card has every second case, and a rerun runs them all again. A card retries its own failures so many times.
std::unique_ptr<Suites> fixed_stripes(const Day& day, int retries);

// dispatch::SuiteQueue and the server's rules for reruns, on a database in memory.
std::unique_ptr<Suites> shared_queues(const Day& day);

}  // namespace paddock::replay

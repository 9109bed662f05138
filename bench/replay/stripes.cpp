#include <deque>

#include "bench/replay/suites.hpp"

namespace paddock::replay {
namespace {

constexpr std::size_t too_many_to_retry = 120;

class StripedStep : public Step {
 public:
  StripedStep(const Day& day, const Attempt& attempt, int suite, int retries)
      : stripes_(attempt.cards / suite), retries_(retries) {
    const auto cases = day.suite(suite);
    for (int place = 0; place < std::ssize(cases); ++place) {
      // One-card jobs have a stripe each.
      if (attempt.cards == 2 || place % 2 == attempt.job) stripes_[place % stripes_.size()].push_back(cases[place]);
    }
  }

  std::optional<int> take(int worker) override {
    auto& stripe = stripes_[worker];
    if (stripe.empty() || (failures_.contains(stripe.front()) && failures_.size() >= too_many_to_retry))
      return std::nullopt;
    const int index = stripe.front();
    stripe.pop_front();
    return index;
  }

  void record(int worker, int index, bool passed, Duration /*took*/) override {
    if (passed) {
      failures_.erase(index);
    } else if (++failures_[index] <= retries_) {
      stripes_[worker].push_back(index);
    }
  }

  bool close() override { return failures_.empty(); }

 private:
  std::vector<std::deque<int>> stripes_;
  int retries_;
  std::map<int, int> failures_;  // How often, for each case that has not passed since.
};

class Stripes : public Suites {
 public:
  Stripes(const Day& day, int retries) : day_(day), retries_(retries) {}

  std::unique_ptr<Step> open(const Attempt& attempt, int suite) override {
    return std::make_unique<StripedStep>(day_, attempt, suite, retries_);
  }

 private:
  const Day& day_;
  int retries_;
};

}  // namespace

std::unique_ptr<Suites> fixed_stripes(const Day& day, int retries) { return std::make_unique<Stripes>(day, retries); }

}  // namespace paddock::replay

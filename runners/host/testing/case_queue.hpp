#pragma once

#include <unordered_set>

#include "runners/host/testing/suite.hpp"
#include "runners/host/testing/worker.hpp"

namespace paddock::testing {

// The cases that a job has taken from the server and has not given to a worker. It trades results for more while the
// workers go on.
class CaseQueue {
 public:
  CaseQueue(Suite& suite, const Catalog& catalog, bool is_shared)
      : suite_(suite), catalog_(catalog), is_shared_(is_shared) {}

  Result<> take_answer();
  // `idle` workers have nothing to do, and nothing here that they could.
  void call_if_due(int idle);
  // Whether asking for more cases would give a worker more to choose from, at no other job's cost.
  bool can_widen() const;
  void record(CaseId id, CaseResult result);
  // "[12/122]" for the next case to start.
  std::string next_count();
  // True once all that it took has a result, and the server has no more.
  bool is_done() const;
  std::int64_t total() const { return total_; }
  std::size_t unknown() const { return unknown_; }  // Cases that it was given and never collected.

  std::deque<CaseId> cases;  // Longest first.
  std::deque<CaseId> retries;

 private:
  struct Pending {
    std::size_t results = 0;
    int idle = 0;
  };

  void accept(const protocol::ExchangeCases::Reply& reply);
  void call(int idle);
  void give_back();

  Suite& suite_;
  const Catalog& catalog_;
  bool is_shared_;
  std::unordered_set<protocol::CaseKey> holding_;  // With no result yet.
  std::map<CaseId, int> failures_;
  std::size_t unknown_ = 0;
  std::optional<Pending> pending_;
  bool is_dry_ = false;  // The server had nothing when last asked.
  Clock::time_point last_call_;
  Clock::time_point last_result_ = Clock::now();
  std::size_t last_supply_ = 0;
  std::deque<std::int64_t> counts_;
  std::int64_t count_ = 0;
  std::int64_t total_ = 0;
};

}  // namespace paddock::testing

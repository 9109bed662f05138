#pragma once

#include "runners/host/testing/case_queue.hpp"
#include "runners/host/testing/framework.hpp"

namespace paddock::testing {

// Collects a framework's cases, lists them to the server, and keeps workers busy with those that it is handed.
class Pool {
 public:
  Pool(Suite& suite, Framework& framework, int workers, bool is_shared);

  // Fails only if the step was stopped, or the server refused. All else is told to the suite.
  Result<> run();

 private:
  // A place for one worker at a time, with its cards.
  struct Slot {
    std::vector<int> cards;  // Their positions among the job's.
    std::unique_ptr<Worker> worker;
    Slot* lent_to = nullptr;  // To a case that needs several.
    bool is_used = false;     // Its worker has had a case.
    bool is_retrying = false;
    int false_starts = 0;  // In a row.

    bool is_retired() const { return false_starts == 3; }
    bool is_free() const { return !worker && lent_to == nullptr && !is_retired(); }
  };

  Result<> collect();
  Result<> list_cases();
  Result<> run_cases();
  Result<> finish_workers();
  void clean_up();

  Result<> wait(const Worker* other = nullptr);
  void attend(Slot& slot);
  void on_finished(Finished finished);
  Result<> deal(Slot& slot);
  Result<> start_worker(Slot& slot, std::deque<CaseId>& from);
  bool needs_another_worker() const;
  Result<> feed(Slot& slot);
  std::vector<Slot*> gather(Slot& slot, const Turn& turn);
  Environment environment_of(std::span<Slot* const> slots) const;

  Suite& suite_;
  Framework& framework_;
  CaseQueue queue_;
  Environment environment_;
  std::size_t cards_;
  std::vector<Slot> slots_;
  bool was_cancelled_;
  bool is_gathering_ = false;  // The next case waits for several slots.
  bool wants_choice_ = false;  // A worker waits for a case that shares its fixtures.
  Clock::time_point listed_at_;
  std::set<CaseId> errands_;            // Running for another case's sake.
  std::map<CaseId, CaseResult> early_;  // Results of those, in case they are handed to this job later.
  std::set<CaseId> announced_;          // Started, and without a result.
};

}  // namespace paddock::testing

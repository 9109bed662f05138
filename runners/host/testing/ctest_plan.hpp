#pragma once

#include "runners/host/testing/framework.hpp"

namespace paddock::testing {

// The order that CTest's properties put on its tests, and how far a job has come in it.
class CtestPlan {
 public:
  struct Test {
    std::string name;
    int number = 0;  // Among all of the project's.
    Strings sets_up, cleans_up, fixtures, depends, locks;
    Turn turn;
    bool is_disabled = false;
    bool is_case = true;  // False if it sets up or cleans up a fixture that another requires.
    std::vector<CaseId> after;
    bool is_running = false;
    std::optional<CaseResult> result;
  };

  // From `--show-only=json-v1`: of the tests that `run` selects, and of all.
  static Result<CtestPlan> read(const Json& selected, const Json& all);

  std::optional<Turn> turn_for(CaseId id) const;
  const Test* failed_set_up_of(CaseId id) const;
  std::optional<CaseId> next_clean_up() const;

  std::vector<Test> tests;      // By CaseId.
  std::set<std::string> locks;  // Of those that are running.

 private:
  void link();
  Result<> refuse_cycles() const;
};

}  // namespace paddock::testing

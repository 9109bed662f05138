#pragma once

#include "runners/host/testing/command.hpp"
#include "runners/host/testing/worker.hpp"

namespace paddock::testing {

// What every framework is given.
struct Setup {
  Command command;
  Limits limits;
  fs::path modules;  // Where our Python is written.
};

// A case that may start now, and what it must have to itself.
struct Turn {
  static constexpr int all = std::numeric_limits<int>::max();

  CaseId id = 0;
  int cards = 1;
  int slots = 1;  // Workers' places. More than there are means all.
};

// What the pool needs to know of a test framework.
class Framework {
 public:
  explicit Framework(Setup setup) : setup_(std::move(setup)) {}
  Framework(const Framework&) = delete;
  virtual ~Framework() = default;

  // Fills the catalog. It gives the collecting process if that can go on as a worker, and else null.
  virtual Result<std::unique_ptr<Worker>> collect(const Environment& environment, const Wait& wait) = 0;
  // Whether each worker spends as long on starting as collect() does, and can start before it is done.
  virtual bool collects_in_each_worker() const { return false; }
  virtual Result<std::unique_ptr<Worker>> make_worker(const Environment& environment) = 0;
  // Adds what a worker does not know: the group, and for a failure the line that reproduces it.
  virtual void complete(CaseId id, CaseResult& result) = 0;

  // False for what is in the catalog only to be run for others' sake.
  virtual bool is_case(CaseId /*id*/) const { return true; }
  // The case itself, or something that must run before it; nothing while it must wait.
  virtual std::optional<Turn> turn_for(CaseId id) const { return Turn{id}; }
  // What is still to be run after the last case.
  virtual std::optional<CaseId> next_clean_up() const { return std::nullopt; }

  Catalog catalog;

 protected:
  Setup setup_;
};

std::unique_ptr<Framework> make_pytest(Setup setup);
std::unique_ptr<Framework> make_gtest(Setup setup);
std::unique_ptr<Framework> make_ctest(Setup setup);

}  // namespace paddock::testing

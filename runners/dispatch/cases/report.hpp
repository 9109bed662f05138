#pragma once

#include "db/case_history.hpp"
#include "db/runs.hpp"
#include "runners/protocol/cases.hpp"
#include "workflows/quarantine.hpp"

// How one test step ended, and whose fault each failure is.
namespace paddock::dispatch {

struct CaseFailure {
  std::string name;
  std::string reason;
  std::string verdict;
  std::string evidence;
  std::string quarantine;  // Its owner and expiry, where an entry names it.
  std::string output;
  std::string reproduce;
  PADDOCK_JSON(CaseFailure, name, reason, verdict, evidence, quarantine, output, reproduce)
};

inline constexpr std::size_t max_listed_cases = 30;

struct SuiteReport {
  std::string framework;
  std::string device;
  std::string note;
  std::string problem;  // A failure that is no case's.
  bool was_cut_short = false;
  protocol::Totals totals;
  std::map<std::string, std::int64_t> verdicts;       // Of all the failures.
  std::vector<CaseFailure> failures;                  // The first few, with those that this change caused first.
  Strings flaky;                                      // The first few.
  std::map<std::string, protocol::Totals> operators;  // Of a tensor suite.

  std::int64_t counted_failures() const { return totals.failed - totals.quarantined; }

  PADDOCK_JSON(SuiteReport, framework, device, note, problem, was_cut_short, totals, verdicts, failures, flaky,
               operators)
};

protocol::Totals& operator+=(protocol::Totals& sum, const protocol::Totals& more);

protocol::Totals totals_of(std::span<const SuiteReport> reports);

// Keeps a failure that is no case's for the share's report, however the share ends.
void note_problem(db::Database& database, const db::Job& job, db::Id share, std::string_view problem);

SuiteReport make_report(db::Database& database, const db::Job& job, const db::Share& share,
                        const workflows::Quarantine& quarantine);

// Those of a job's row that are over, in the order of its steps.
std::vector<SuiteReport> reports_of(db::Database& database, db::Id job);

// What the base branch, and pull requests merged into it, have lately seen of a suite's cases; oldest first.
std::unordered_map<protocol::CaseKey, std::vector<db::Flake>> known_flakes(db::Database& database, const db::Run& run,
                                                                           const db::Suite& suite);

// Share::holding.
std::string store_keys(std::span<const protocol::CaseKey> keys);
std::vector<protocol::CaseKey> load_keys(std::string_view stored);

}  // namespace paddock::dispatch

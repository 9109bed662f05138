#pragma once

#include "db/cases.hpp"
#include "db/runs.hpp"

// Test results, as people look through them.
namespace paddock::db {

std::vector<Suite> suites_of_run(Database& database, Id run);
std::optional<Run> run_of_suite(Database& database, Id suite);

// A member that is empty lets all through.
struct CaseFilter {
  std::string part_of_name;
  std::string operator_name;
};

struct CaseName {
  std::string name;
  Id key = 0;

  auto columns() { return std::tie(name, key); }
};

// In the order of their names.
std::vector<CaseName> case_names_after(Database& database, Id suite, CaseRow::Outcome outcome, std::string_view after,
                                       const CaseFilter& filter, std::int64_t limit);

struct CaseCell {
  CaseRow::Outcome outcome = CaseRow::Outcome::failed;
  Id suite = 0;
  std::int64_t milliseconds = 0;
  std::string operator_name;
  std::string reason;

  auto columns() { return std::tie(outcome, suite, milliseconds, operator_name, reason); }
};

std::optional<CaseCell> find_cell(Database& database, Id suite, Id key);
bool has_operators(Database& database, Id suite);
// For a share that has ended: counts a large suite's results once, so that the next two need not while it is at rest.
void keep_tallies(Database& database, Id suite);
std::vector<Tally> tally_outcomes(Database& database, const Suite& suite);
std::vector<Tally> tally_operators(Database& database, const Suite& suite);

struct PastResult {
  Id suite = 0;
  Id run = 0;
  Id job = 0;
  Id pull = 0;
  std::string ref;
  std::string sha;
  Time at;
  CaseRow::Outcome outcome = CaseRow::Outcome::failed;
  std::int64_t milliseconds = 0;
  std::string reason;

  auto columns() { return std::tie(suite, run, job, pull, ref, sha, at, outcome, milliseconds, reason); }
};

// Newest first, from the 2,000 suites of its series that come before `before`.
std::vector<PastResult> results_in_series(Database& database, const Suite& like, Id key, Id before, std::int64_t limit);

inline constexpr int days_of_flake_costs = 90;

// For a share that has ended: what each of its flaky cases cost.
void note_flake_costs(Database& database, const Share& share);

struct FlakyCase {
  Id key = 0;
  std::string name;
  std::string device;
  Id suite = 0;  // Where it last flaked.
  Time last_at;
  std::int64_t flakes = 0;
  std::int64_t milliseconds = 0;
  std::int64_t card_milliseconds = 0;

  auto columns() { return std::tie(key, name, device, suite, last_at, flakes, milliseconds, card_milliseconds); }
};

std::vector<FlakyCase> flakiest_cases(Database& database, Id repository, Time since, bool by_cost, std::int64_t limit);

}  // namespace paddock::db

#pragma once

#include "db/database.hpp"

// The test cases of a run. A case is known by a number made from its name, and has a row only once it has a result.
namespace paddock::db {

// One queue of cases, which one job has to itself or several share.
struct Suite {
  Id id = 0;
  Id run = 0;
  std::string key;
  std::string name;  // Empty unless it is shared.
  std::string framework;
  std::string device;
  std::string inputs;
  std::string series;   // The same for this suite on other commits.
  std::string subject;  // The same for this suite on this commit only.
  std::int64_t listed = 0;
  int version = 0;  // Rises when what is left to run changes, other than by handing cases out.

  PADDOCK_ROW("suites", id, run, key, name, framework, device, inputs, series, subject, listed, version)
};

// One test step of one job's row.
struct Share {
  Id id = 0;
  Id suite = 0;
  Id job = 0;
  std::string step;
  std::string member;  // The job, through all its attempts.
  Id seat = 0;         // The first share of that member and step. Results belong to it.
  int workers = 1;
  std::string note;
  std::string holding;   // The keys that it was given and has not answered for.
  bool drained = false;  // It was last told that nothing is left.
  std::string report;    // JSON, once it is over.

  bool is_over() const { return !report.empty(); }

  PADDOCK_ROW("shares", id, suite, job, step, member, seat, workers, note, holding, drained, report)
};

struct CaseRow {
  enum class Outcome { passed, failed, flaky, skipped, again };  // The last has failed, and waits for its seat's rerun.

  Id suite = 0;
  Id key = 0;
  Id seat = 0;
  Id share = 0;
  int attempt = 0;
  Outcome outcome = Outcome::failed;
  int tries = 1;  // Within that share.
  std::int64_t milliseconds = 0;
  std::string name;
  std::string operator_name;
  std::string reason;
  std::string output;
  std::string reproduce;

  PADDOCK_ROW("case_results", suite, key, seat, share, attempt, outcome, tries, milliseconds, name, operator_name,
              reason, output, reproduce)
};

NLOHMANN_JSON_SERIALIZE_ENUM(CaseRow::Outcome, {{CaseRow::Outcome::failed, "failed"},
                                                {CaseRow::Outcome::passed, "passed"},
                                                {CaseRow::Outcome::flaky, "flaky"},
                                                {CaseRow::Outcome::skipped, "skipped"},
                                                {CaseRow::Outcome::again, "again"}})

struct CaseMark {
  Id key = 0;
  Id seat = 0;
  int tries = 0;
  std::string name;
  auto columns() { return std::tie(key, seat, tries, name); }
};

struct Tally {
  std::string operator_name;
  CaseRow::Outcome outcome = CaseRow::Outcome::failed;
  int attempt = 0;
  std::int64_t count = 0;
  auto columns() { return std::tie(operator_name, outcome, attempt, count); }
};

Suite find_suite(Database& database, Id id);
std::optional<Suite> find_suite(Database& database, Id run, std::string_view key);
void touch_suite(Database& database, Id id);
// False if it has that list already.
bool add_list(Database& database, Id suite, std::string_view digest, std::string_view keys);
std::vector<std::string> lists_of(Database& database, Id suite);
std::int64_t list_bytes(Database& database, Id suite);

std::optional<Share> find_share(Database& database, Id id);
std::vector<Share> shares_of_job(Database& database, Id job);
std::vector<Share> shares_of_member(Database& database, std::string_view member);
std::vector<Share> open_shares(Database& database, Id suite);

std::optional<CaseRow> find_case(Database& database, Id suite, Id key);
std::vector<Id> keys_with_rows(Database& database, Id suite);
std::int64_t count_cases(Database& database, Id suite);
std::int64_t count_cases(Database& database, Id suite, CaseRow::Outcome outcome);
std::int64_t count_cases_of_open_shares(Database& database, Id suite);
// A seat of 0 stands for all.
std::vector<CaseMark> cases_with(Database& database, Id suite, CaseRow::Outcome outcome, Id seat = 0);
std::vector<Tally> tally(Database& database, Id suite, Id seat);

// Each of these three puts cases back in the queue: for the same seat, or else for anyone.
void queue_failures_again(Database& database, Id suite, Id seat);
void forget_failures(Database& database, Id suite, Id share);
// With the suite's lists, once it has no result and no job left.
void forget_results(Database& database, Id suite, Id seat);

}  // namespace paddock::db

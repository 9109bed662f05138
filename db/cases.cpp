#include "db/cases.hpp"

namespace paddock::db {

Suite find_suite(Database& database, Id id) { return database.select_one<Suite>("WHERE id = ?", id).value(); }

std::optional<Suite> find_suite(Database& database, Id run, std::string_view key) {
  return database.select_one<Suite>("WHERE run = ? AND key = ?", run, key);
}

void touch_suite(Database& database, Id id) {
  database.run("UPDATE suites SET version = version + 1 WHERE id = ?", id);
}

bool add_list(Database& database, Id suite, std::string_view digest, std::string_view keys) {
  return database.run("INSERT OR IGNORE INTO suite_lists VALUES (?, ?, ?)", suite, digest, keys) > 0;
}

std::vector<std::string> lists_of(Database& database, Id suite) {
  return database.query<std::string>(
      "SELECT keys FROM suite_lists WHERE rowid IN (SELECT rowid FROM suite_lists WHERE suite = ?) ORDER BY rowid",
      suite);
}

std::int64_t list_bytes(Database& database, Id suite) {
  return database.number("SELECT sum(length(keys)) FROM suite_lists WHERE suite = ?", suite);
}

std::optional<Share> find_share(Database& database, Id id) { return database.select_one<Share>("WHERE id = ?", id); }

std::vector<Share> shares_of_job(Database& database, Id job) {
  return database.select<Share>("WHERE job = ? ORDER BY id", job);
}

std::vector<Share> shares_of_member(Database& database, std::string_view member) {
  return database.select<Share>("WHERE member = ? ORDER BY id", member);
}

std::vector<Share> open_shares(Database& database, Id suite) {
  return database.select<Share>("WHERE suite = ? AND report = ''", suite);
}

std::optional<CaseRow> find_case(Database& database, Id suite, Id key) {
  return database.select_one<CaseRow>("WHERE suite = ? AND key = ?", suite, key);
}

std::vector<Id> keys_with_rows(Database& database, Id suite) {
  return database.query<Id>("SELECT key FROM case_results WHERE suite = ?", suite);
}

std::int64_t count_cases(Database& database, Id suite) {
  return database.number("SELECT count(*) FROM case_results WHERE suite = ?", suite);
}

std::int64_t count_cases(Database& database, Id suite, CaseRow::Outcome outcome) {
  return database.number("SELECT count(*) FROM case_results WHERE suite = ? AND outcome = ?", suite, outcome);
}

std::int64_t count_cases_of_open_shares(Database& database, Id suite) {
  return database.number(
      "SELECT count(*) FROM case_results WHERE suite = ?1 AND share IN (SELECT id FROM shares WHERE suite = ?1 AND "
      "report = '')",
      suite);
}

std::vector<CaseMark> cases_with(Database& database, Id suite, CaseRow::Outcome outcome, Id seat) {
  return database.query<CaseMark>(
      "SELECT key, seat, tries, name FROM case_results WHERE suite = ? AND outcome = ? AND ? IN (0, seat)", suite,
      outcome, seat);
}

std::vector<Tally> tally(Database& database, Id suite, Id seat) {
  return database.query<Tally>(
      "SELECT operator_name, outcome, attempt, count(*) FROM case_results INDEXED BY case_results_by_outcome "
      "WHERE suite = ? AND seat = ? GROUP BY 1, 2, 3",
      suite, seat);
}

void queue_failures_again(Database& database, Id suite, Id seat) {
  database.run("UPDATE case_results SET outcome = 'again' WHERE suite = ? AND outcome = 'failed' AND seat = ?", suite,
               seat);
  touch_suite(database, suite);
}

void forget_failures(Database& database, Id suite, Id share) {
  database.run("DELETE FROM case_results WHERE suite = ? AND outcome = 'failed' AND share = ?", suite, share);
  touch_suite(database, suite);
}

void forget_results(Database& database, Id suite, Id seat) {
  database.run("DELETE FROM case_results WHERE suite = ? AND seat = ?", suite, seat);
  if (count_cases(database, suite) == 0 && open_shares(database, suite).empty()) {
    database.run("DELETE FROM suite_lists WHERE suite = ?", suite);
    database.run("UPDATE suites SET listed = 0 WHERE id = ?", suite);
  }
  touch_suite(database, suite);
}

}  // namespace paddock::db

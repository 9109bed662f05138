#include "db/case_history.hpp"

namespace paddock::db {
namespace {

struct CaseTime {
  Id key = 0;
  std::int64_t milliseconds = 0;
  auto columns() { return std::tie(key, milliseconds); }
};

}  // namespace

std::unordered_map<Id, std::int64_t> case_times(Database& database, std::string_view series, Id pull) {
  std::unordered_map<Id, std::int64_t> times;
  for (const auto& row : database.query<CaseTime>(
           "SELECT key, milliseconds FROM case_times WHERE series = ? AND pull IN (0, ?) ORDER BY pull", series, pull))
    times[row.key] = row.milliseconds;
  return times;
}

void note_case_time(Database& database, std::string_view series, Id pull, Id key, std::int64_t milliseconds) {
  database.run("INSERT OR REPLACE INTO case_times VALUES (?, ?, ?, ?)", series, pull, key, milliseconds);
}

std::vector<Id> failed_before(Database& database, std::string_view subject) {
  return database.query<Id>("SELECT key FROM case_failures WHERE subject = ?", subject);
}

void note_failure(Database& database, std::string_view subject, Id key, Id job) {
  database.run("INSERT OR IGNORE INTO case_failures VALUES (?, ?, ?)", subject, key, job);
}

void excuse_failures(Database& database, std::string_view subject, Id job) {
  database.run("DELETE FROM case_failures WHERE subject = ? AND job = ?", subject, job);
}

std::vector<Flake> flakes_on(Database& database, std::string_view series, std::string_view ref,
                             std::string_view other_ref, Time since) {
  return database.select<Flake>("WHERE series = ? AND ref IN (?, ?) AND at >= ? ORDER BY at", series, ref, other_ref,
                                since);
}

std::optional<Suite> suite_on_branch(Database& database, const Suite& like, std::string_view ref, const Run& judged) {
  // Counting cases comes last, or every pull request's would be counted.
  constexpr std::string_view newest =
      "WHERE series = ?1 AND ?2 IN ('', inputs) AND (?5 = 0 OR run < ?5) "
      "AND EXISTS (SELECT 1 FROM runs WHERE runs.id = run AND ref = ?3 AND NOT pull AND tested_commit != ?4) "
      "AND max(listed, 1) <= (SELECT count(*) FROM case_results WHERE suite = suites.id) ORDER BY id DESC";
  const auto find = [&](std::string_view inputs) {
    return database.select_one<Suite>(newest, like.series, inputs, ref, judged.tested_commit,
                                      judged.base_ref.empty() ? judged.id : 0);
  };
  auto found = find(like.inputs);
  return found ? found : find("");  // A change may edit how its tests are started.
}

void join_history(Database& database, Id repository, Id pull, std::string_view base_ref) {
  database.run("UPDATE flakes SET ref = 'refs/heads/' || ? WHERE repository = ? AND pull = ?", base_ref, repository,
               pull);
  database.run(
      "UPDATE OR REPLACE case_times SET pull = 0 WHERE pull = ?2 AND series IN "
      "(SELECT series FROM suites JOIN runs ON runs.id = run WHERE repository = ?1 AND runs.pull = ?2)",
      repository, pull);
}

}  // namespace paddock::db

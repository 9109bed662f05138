#include "db/reports.hpp"

namespace paddock::db {
namespace {

constexpr std::string_view outdate =
    "UPDATE reports SET changes = changes + 1, changed_at = ?1, stale_since = iif(stale_since, stale_since, ?1) ";

}  // namespace

std::optional<Report> find_report(Database& database, PullKey pull) {
  return database.select_one<Report>("WHERE repository = ? AND pull = ?", pull.repository, pull.pull);
}

void delete_report(Database& database, PullKey pull) {
  database.run("DELETE FROM reports WHERE repository = ? AND pull = ?", pull.repository, pull.pull);
}

void move_report(Database& database, PullKey pull, std::string_view sha, bool has_actions_runs) {
  const Report earlier = find_report(database, pull).value_or(Report{});
  if (earlier.sha != sha) {
    database.save(Report{.repository = pull.repository,
                         .pull = pull.pull,
                         .sha = std::string{sha},
                         .changes = earlier.changes,
                         .actions_changes = has_actions_runs ? 1 : 0});
  }
  outdate_report(database, pull);
}

void outdate_report(Database& database, PullKey pull) {
  database.run(std::string{outdate} + "WHERE repository = ?2 AND pull = ?3", now(), pull.repository, pull.pull);
}

void outdate_reports_on(Database& database, Id repository, std::string_view sha) {
  database.run(std::string{outdate} + "WHERE repository = ?2 AND sha = ?3", now(), repository, sha);
}

void outdate_actions_on(Database& database, Id repository, std::string_view sha, bool failed) {
  database.run(std::string{outdate} +
                   ", actions_changes = actions_changes + 1, actions_failed = actions_failed OR ?4 "
                   "WHERE repository = ?2 AND sha = ?3",
               now(), repository, sha, failed);
}

std::vector<PullKey> due_reports(Database& database, Duration quiet, Duration longest) {
  return database.query<PullKey>(
      "SELECT repository, pull FROM reports WHERE (stale_since > 0 OR look_again_at > 0) AND "
      "(stale_since > 0 AND (changed_at <= ? OR stale_since <= ?) OR look_again_at BETWEEN 1 AND ?)",
      now() - quiet, now() - longest, now());
}

}  // namespace paddock::db

#include "db/browse.hpp"

namespace paddock::db {
namespace {

constexpr std::string_view select_live_job =
    "SELECT jobs.id, run, repository, pull, fork, name, runs_on, "
    "iif(runner_id < 0, (SELECT runner FROM submissions WHERE id = -runner_id), runner_id), cards, queued_at, "
    "started_at "
    "FROM jobs CROSS JOIN runs ON runs.id = run";

}  // namespace

std::vector<Repository> all_repositories(Database& database) {
  return database.select<Repository>("ORDER BY full_name COLLATE NOCASE, id DESC");
}

std::vector<Run> list_runs(Database& database, const RunFilter& filter) {
  // Only a plain comparison can use an index.
  const std::string_view narrowest = !filter.sha.empty()   ? "AND sha = ?5"
                                     : filter.pull != 0    ? "AND pull = ?3"
                                     : !filter.ref.empty() ? "AND ref = ?4"
                                                           : "";
  return database.select<Run>(
      fmt::format(
          "WHERE repository = ?1 AND id < ?2 {} AND ?3 IN (0, pull) AND ?4 IN ('', ref) AND ?5 IN ('', sha) "
          "AND ?6 IN ('', kind) AND (NOT ?7 OR kind = 'pull' AND NOT EXISTS (SELECT 1 FROM runs AS newer "
          "INDEXED BY runs_by_slot WHERE newer.repository = ?1 AND newer.slot = runs.slot AND newer.id > runs.id)) "
          "AND (NOT ?8 OR EXISTS (SELECT 1 FROM heads WHERE heads.repository = ?1 AND heads.pull = runs.pull)) "
          "AND (kind = 'pull' OR state = 'preparing' OR problem != '' OR EXISTS (SELECT 1 FROM jobs WHERE run = "
          "runs.id)) "
          "ORDER BY id DESC LIMIT ?9",
          narrowest),
      filter.repository, filter.before, filter.pull, filter.ref, filter.sha, filter.kind, filter.newest_of_each_pull,
      filter.only_open_pulls, filter.limit);
}

RunLabel label_of(Database& database, Id run) {
  const auto found = database.query<RunLabel>(
      "SELECT coalesce(json ->> '$.trigger.github.event.pull_request.title', "
      "json ->> '$.trigger.github.event.head_commit.message', "
      "json ->> '$.trigger.github.event.merge_group.head_commit.message', json ->> '$.trigger.workflow'), "
      "json ->> '$.trigger.github.actor', json ->> '$.trigger.github.event.pull_request.user.login', "
      "json ->> '$.trigger.github.head_ref' FROM run_documents WHERE run = ? AND name = 'cause'",
      run);
  return found.empty() ? RunLabel{} : found.front();
}

std::vector<JobCount> count_jobs(Database& database, Id run) {
  return database.query<JobCount>(
      "SELECT status, conclusion, tolerated, count(*), max(finished_at) FROM jobs WHERE run = ? AND latest AND shown "
      "GROUP BY 1, 2, 3",
      run);
}

std::vector<Job> all_rows(Database& database, Id run) { return database.select<Job>("WHERE run = ? ORDER BY id", run); }

std::vector<Job> rows_named(Database& database, Id run, std::string_view name) {
  return database.select<Job>("WHERE run = ? AND name = ? ORDER BY id", run, name);
}

Id newest_job(Database& database) { return database.number("SELECT max(id) FROM jobs"); }

std::vector<std::string> stored_totals(Database& database, Id job) {
  return database.query<std::string>("SELECT report -> '$.totals' FROM shares WHERE job = ? AND report != ''", job);
}

std::vector<LiveJob> running_jobs(Database& database) {
  return database.query<LiveJob>(
      fmt::format("{} WHERE NOT is_call AND (status = 'running' OR stopping)", select_live_job));
}

std::vector<LiveJob> queued_jobs(Database& database) {
  return database.query<LiveJob>(fmt::format("{} WHERE status = 'queued' ORDER BY queued_at", select_live_job));
}

std::vector<JobSpan> spans_ending_after(Database& database, Time time) {
  return database.query<JobSpan>(
      "SELECT queued_at, started_at, finished_at, cards FROM jobs INDEXED BY jobs_spans "
      "WHERE started_at > 0 AND finished_at > ?",
      time);
}

}  // namespace paddock::db

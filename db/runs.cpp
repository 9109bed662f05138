#include "db/runs.hpp"

namespace paddock::db {
namespace {

constexpr std::string_view select_queued_job =
    "SELECT jobs.id, runs_on, fork, queued_at, repository || ' ' || iif(pull, pull, ref), attempt > 1 OR setbacks != "
    "'', "
    "path_milliseconds, status = 'queued', stopping FROM jobs JOIN runs ON runs.id = run ";

}  // namespace

std::string to_string(Job::Conclusion conclusion) { return Json(conclusion).get<std::string>(); }

std::optional<Run> find_run(Database& database, Id id) { return database.select_one<Run>("WHERE id = ?", id); }

std::optional<Run> newest_run(Database& database, Id repository) {
  return database.select_one<Run>("WHERE id = (SELECT max(id) FROM runs WHERE +repository = ?)", repository);
}

std::optional<Run> newest_run_in_slot(Database& database, Id repository, std::string_view slot) {
  return database.select_one<Run>("WHERE repository = ? AND slot = ? ORDER BY id DESC", repository, slot);
}

std::vector<Run> runs_on_commit(Database& database, Id repository, std::string_view sha) {
  return database.select<Run>("WHERE repository = ? AND sha = ? ORDER BY id", repository, sha);
}

std::vector<Run> runs_awaiting_review(Database& database) {
  return database.select<Run>("WHERE needs_review AND NOT reviewed AND state = 'active'");
}

std::int64_t count_runs(Database& database, std::string_view lineage) {
  return database.number("SELECT count(*) FROM runs WHERE lineage = ?", lineage);
}

std::int64_t next_run_number(Database& database, Id repository, std::string_view workflow) {
  return database.number(
      "INSERT INTO run_numbers VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET last = last + 1 RETURNING last", repository,
      workflow);
}

void save_run_document(Database& database, Id run, std::string_view name, const Json& document) {
  database.run("INSERT OR REPLACE INTO run_documents VALUES (?, ?, ?)", run, name, dump_json(document));
}

Json run_document(Database& database, Id run, std::string_view name) {
  const auto found =
      database.query<std::string>("SELECT json FROM run_documents WHERE run = ? AND name = ?", run, name);
  return found.empty() ? Json{} : Json::parse(found.front());
}

fs::path mirror_folder(const fs::path& data, Id repository) {
  return data / "mirrors" / fmt::format("{}.git", repository);
}

std::optional<Job> find_job(Database& database, Id id) { return database.select_one<Job>("WHERE id = ?", id); }

std::optional<Job> find_job_by_lease(Database& database, std::string_view lease) {
  return database.select_one<Job>("WHERE lease = ? AND lease != ''", lease);
}

void delete_job(Database& database, Id id) { database.run("DELETE FROM jobs WHERE id = ?", id); }

std::vector<Job> latest_rows(Database& database, Id run) {
  return database.select<Job>("WHERE run = ? AND latest", run);
}

std::vector<Job> latest_jobs(Database& database, Id run) {
  return database.select<Job>("WHERE run = ? AND latest AND shown ORDER BY position, id", run);
}

std::vector<Job> latest_jobs_named(Database& database, Id run, std::string_view name) {
  return database.select<Job>("WHERE run = ? AND name = ? AND latest AND shown", run, name);
}

bool has_unfinished_jobs(Database& database, Id run) {
  return database.number(
             "SELECT 1 FROM jobs WHERE run = ? AND status != 'done' AND NOT (is_call AND status = 'running') LIMIT 1",
             run) != 0;
}

bool is_over(Database& database, Id run) {
  return database.number("SELECT 1 FROM jobs WHERE run = ? AND (status != 'done' OR stopping) LIMIT 1", run) == 0;
}

bool commit_had_job(Database& database, Id repository, std::string_view sha, std::string_view name) {
  return database.number(
             "SELECT 1 FROM jobs JOIN runs ON runs.id = run WHERE repository = ? AND sha = ? AND name = ? LIMIT 1",
             repository, sha, name) != 0;
}

int last_attempt(Database& database, std::string_view lineage, const Job& job) {
  // Legs of one matrix may share a name, and are not each other's earlier attempts.
  return static_cast<int>(
      database.number("SELECT max(attempt) FROM jobs JOIN runs ON runs.id = run "
                      "WHERE lineage = ? AND name = ? AND workflow = ? AND key = ? AND NOT (root = ? AND latest)",
                      lineage, job.name, job.workflow, job.key, job.root));
}

int highest_attempt(Database& database, std::string_view lineage) {
  return static_cast<int>(database.number(
      "SELECT max(attempt) FROM jobs JOIN runs ON runs.id = run WHERE lineage = ? AND NOT is_call", lineage));
}

std::optional<QueuedJob> find_queued_job(Database& database, Id id) {
  auto rows = database.query<QueuedJob>(fmt::format("{}WHERE jobs.id = ?", select_queued_job), id);
  return rows.empty() ? std::nullopt : std::optional{std::move(rows.front())};
}

std::vector<QueuedJob> jobs_queued_before(Database& database, Time time) {
  return database.query<QueuedJob>(
      fmt::format("{}WHERE status = 'queued' AND queued_at < ? ORDER BY queued_at", select_queued_job), time);
}

std::vector<Job> jobs_on_runner(Database& database, Id runner) {
  return database.select<Job>("WHERE NOT is_call AND (status = 'running' OR stopping) AND runner_id = ?", runner);
}

std::optional<Duration> usual_time(Database& database, Id repository, std::string_view workflow, std::string_view key,
                                   std::string_view name) {
  constexpr std::string_view legs = "FROM job_times WHERE repository = ?1 AND workflow = ?2 AND key = ?3";
  static const std::string sql =
      fmt::format("SELECT coalesce((SELECT milliseconds {0} AND name = ?4), (SELECT max(milliseconds) {0}))", legs);
  const auto time = database.number(sql, repository, workflow, key, name);
  return time == 0 ? std::nullopt : std::optional{Duration{time}};
}

void note_time(Database& database, Id repository, const Job& job) {
  database.run(
      "INSERT INTO job_times VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET milliseconds = (milliseconds + "
      "excluded.milliseconds) / 2",
      repository, job.workflow, job.key, job.name, std::max(job.finished_at - job.started_at, 1ms).count());
}

std::vector<Job> jobs_on_runners(Database& database) {
  return database.select<Job>("WHERE NOT is_call AND (status = 'running' OR stopping)");
}

std::vector<Claim> claims_on(Database& database, std::string_view name) {
  return database.select<Claim>("WHERE name = ?", name);
}
std::vector<Claim> claims_of(Database& database, Id job) { return database.select<Claim>("WHERE job = ?", job); }
std::vector<Claim> claims_waiting_since(Database& database, Time time) {
  return database.select<Claim>("WHERE NOT holding AND made_at < ?", time);
}
void delete_claim(Database& database, Id id) { database.run("DELETE FROM claims WHERE id = ?", id); }

}  // namespace paddock::db

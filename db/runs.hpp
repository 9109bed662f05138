#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/database.hpp"

// The work of Paddock's own runners.
namespace paddock::db {

// All the workflows that one head starts, on one tree.
struct Run {
  enum class Kind { pull, push, merge_group, closed_pull, schedule, dispatch };
  enum class State {
    held,       // Until /ok-to-test.
    preparing,  // Until it is fetched and merged.
    active,
    retired  // A newer run took its place, or its pull request closed.
  };

  Id id = 0;
  Id repository = 0;
  Kind kind = Kind::push;
  std::string slot;  // A slot has one run at a time. For most kinds it is the ref.
  Id pull = 0;
  std::string ref;  // refs/pull/N/merge, or what was pushed.
  std::string sha;  // The head, where the checks go.
  std::string base_ref;
  std::string default_branch;
  std::string lineage;  // Runs that share this count their jobs' attempts together.
  State state = State::preparing;
  bool fork = false;
  bool needs_review = false;  // A fork changes what runs.
  bool reviewed = false;
  std::string tested_commit;
  std::string problem;         // Why it could not start.
  std::string problem_detail;  // Markdown.
  Time created_at;

  // Whether it has a say in the check that sums a commit up.
  bool judges_commit() const { return kind == Kind::pull || kind == Kind::push || kind == Kind::merge_group; }

  PADDOCK_ROW("runs", id, repository, kind, slot, pull, ref, sha, base_ref, default_branch, lineage, state, fork,
              needs_review, reviewed, tested_commit, problem, problem_detail, created_at)
};

// One attempt of one job, or of one leg of a matrix. A run's jobs form trees: a call is the parent of the called
// workflow's jobs, and each triggered workflow has a call of its own as its root. A call's row serves all its attempts.
struct Job {
  enum class Status {
    waiting,  // For the jobs that it needs, or for its parent.
    pending,  // For its concurrency group, or for its turn under max-parallel.
    queued,
    running,
    done
  };
  enum class Conclusion { none, success, failure, cancelled, skipped };

  Id id = 0;
  Id run = 0;
  Id root = 0;
  Id parent = 0;
  std::string workflow;  // The path of the file that defines it.
  std::string key;       // Its id there; empty for a root.
  std::string position;  // Sorts it among the run's.
  std::string name;      // With its callers', as on GitHub.
  int attempt = 1;
  bool latest = true;
  bool is_call = false;
  bool shown = true;  // Not once a later event has run it again, nor for a call unless it ended without its jobs.
  Status status = Status::waiting;
  Conclusion conclusion = Conclusion::none;
  bool tolerated = false;   // continue-on-error.
  bool winding_up = false;  // A call that was cancelled, in which only always() jobs still start.
  bool stopping = false;    // It has been ended, but its runner has not yet stopped it.
  std::string detail;       // Plain text about how it ended.
  std::string leg;          // These three are JSON.
  std::string runs_on;
  std::string outputs = "{}";
  std::string runner;
  Id runner_id = 0;
  std::string runner_instance;
  std::string cards;                   // As people read them.
  std::string lease;                   // A secret between server and runner, new for each assignment.
  std::string log_key;                 // A secret for those who can read its check.
  int losses = 0;                      // Runners that went silent, or cards that proved sick, with this attempt.
  std::string setbacks;                // A line on each.
  std::int64_t path_milliseconds = 0;  // What the run is expected to take from this job's start.

  Time queued_at;
  Time started_at;
  Time finished_at;

  bool failed() const { return conclusion == Conclusion::failure || conclusion == Conclusion::cancelled; }
  // As its dependents and its run see it.
  Conclusion result() const {
    return tolerated && conclusion == Conclusion::failure ? Conclusion::success : conclusion;
  }
  bool spoils_run() const { return failed() && result() != Conclusion::success; }
  bool is_on_runner() const { return !is_call && (status == Status::running || stopping); }

  PADDOCK_ROW("jobs", id, run, root, parent, workflow, key, position, name, attempt, latest, is_call, shown, status,
              conclusion, tolerated, winding_up, stopping, detail, leg, runs_on, outputs, runner, runner_instance,
              lease, log_key, losses, runner_id, cards, setbacks, path_milliseconds, queued_at, started_at, finished_at)
};

// A job's place in a concurrency group.
struct Claim {
  Id id = 0;
  std::string name;
  Id run = 0;
  Id job = 0;
  bool holding = false;
  Time made_at;

  PADDOCK_ROW("claims", id, name, run, job, holding, made_at)
};

NLOHMANN_JSON_SERIALIZE_ENUM(Run::Kind, {{Run::Kind::pull, "pull"},
                                         {Run::Kind::push, "push"},
                                         {Run::Kind::merge_group, "merge_group"},
                                         {Run::Kind::closed_pull, "closed_pull"},
                                         {Run::Kind::schedule, "schedule"},
                                         {Run::Kind::dispatch, "dispatch"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Run::State, {{Run::State::held, "held"},
                                          {Run::State::preparing, "preparing"},
                                          {Run::State::active, "active"},
                                          {Run::State::retired, "retired"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Job::Status, {{Job::Status::waiting, "waiting"},
                                           {Job::Status::pending, "pending"},
                                           {Job::Status::queued, "queued"},
                                           {Job::Status::running, "running"},
                                           {Job::Status::done, "done"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Job::Conclusion, {{Job::Conclusion::none, ""},
                                               {Job::Conclusion::success, "success"},
                                               {Job::Conclusion::failure, "failure"},
                                               {Job::Conclusion::cancelled, "cancelled"},
                                               {Job::Conclusion::skipped, "skipped"}})

// As GitHub spells it.
std::string to_string(Job::Conclusion conclusion);

// As much of a queued job as it takes to place it.
struct QueuedJob {
  Id id = 0;
  std::string runs_on;
  bool fork = false;
  Time queued_at;
  std::string owner;  // Its repository, with its pull request or ref.
  bool is_rerun = false;
  std::int64_t path_milliseconds = 0;
  bool is_queued = false;  // It may be so no longer.
  bool stopping = false;
  auto columns() {
    return std::tie(id, runs_on, fork, queued_at, owner, is_rerun, path_milliseconds, is_queued, stopping);
  }
};

std::optional<Run> find_run(Database& database, Id id);
std::optional<Run> newest_run(Database& database, Id repository);
std::optional<Run> newest_run_in_slot(Database& database, Id repository, std::string_view slot);
std::vector<Run> runs_on_commit(Database& database, Id repository, std::string_view sha);  // Oldest first.
std::vector<Run> runs_awaiting_review(Database& database);
std::int64_t count_runs(Database& database, std::string_view lineage);
std::int64_t next_run_number(Database& database, Id repository, std::string_view workflow);
// The bulky parts of a run, such as its event and its workflows. Null if there is none of that name.
void save_run_document(Database& database, Id run, std::string_view name, const Json& document);
Json run_document(Database& database, Id run, std::string_view name);
fs::path mirror_folder(const fs::path& data, Id repository);

std::optional<Job> find_job(Database& database, Id id);
std::optional<Job> find_job_by_lease(Database& database, std::string_view lease);
void delete_job(Database& database, Id id);
std::vector<Job> latest_rows(Database& database, Id run);  // Calls too.
// These leave out the rows that are not shown.
std::vector<Job> latest_jobs(Database& database, Id run);
std::vector<Job> latest_jobs_named(Database& database, Id run, std::string_view name);
bool has_unfinished_jobs(Database& database, Id run);
bool is_over(Database& database, Id run);  // No job of it is even stopping.
bool commit_had_job(Database& database, Id repository, std::string_view sha, std::string_view name);
int last_attempt(Database& database, std::string_view lineage, const Job& job);
int highest_attempt(Database& database, std::string_view lineage);
std::optional<QueuedJob> find_queued_job(Database& database, Id id);
std::vector<QueuedJob> jobs_queued_before(Database& database, Time time);
std::vector<Job> jobs_on_runners(Database& database);
std::vector<Job> jobs_on_runner(Database& database, Id runner);

// How long a job takes when it passes: the leg of that name, or else its longest.
std::optional<Duration> usual_time(Database& database, Id repository, std::string_view workflow, std::string_view key,
                                   std::string_view name);
void note_time(Database& database, Id repository, const Job& job);

std::vector<Claim> claims_on(Database& database, std::string_view name);
std::vector<Claim> claims_of(Database& database, Id job);
std::vector<Claim> claims_waiting_since(Database& database, Time time);
void delete_claim(Database& database, Id id);

}  // namespace paddock::db

#pragma once

#include "db/github.hpp"
#include "db/runs.hpp"

// Runs and jobs, as people look through them. Each list is newest first.
namespace paddock::db {

std::vector<Repository> all_repositories(Database& database);

// A member that is empty or 0 lets all through.
struct RunFilter {
  Id repository = 0;
  Id before = std::numeric_limits<Id>::max();
  std::int64_t limit = 1;
  Id pull = 0;
  std::string ref;
  std::string sha;
  std::string kind;
  bool newest_of_each_pull = false;
  bool only_open_pulls = false;
};

// Leaves out what started no workflow, as most pushes to a pull request's branch do.
std::vector<Run> list_runs(Database& database, const RunFilter& filter);

// What the event that started a run says of it.
struct RunLabel {
  std::string title;
  std::string actor;
  std::string author;  // These two are its pull request's.
  std::string head_ref;

  auto columns() { return std::tie(title, actor, author, head_ref); }
};

RunLabel label_of(Database& database, Id run);

// A run's shown jobs that are alike in the first three.
struct JobCount {
  Job::Status status = Job::Status::waiting;
  Job::Conclusion conclusion = Job::Conclusion::none;
  bool tolerated = false;
  std::int64_t count = 0;
  Time finished_at;

  auto columns() { return std::tie(status, conclusion, tolerated, count, finished_at); }
};

std::vector<JobCount> count_jobs(Database& database, Id run);
std::vector<Job> all_rows(Database& database, Id run);  // Every attempt and call, oldest first.
std::vector<Job> rows_named(Database& database, Id run, std::string_view name);
Id newest_job(Database& database);
// The totals of each test step that has ended, as JSON.
std::vector<std::string> stored_totals(Database& database, Id job);

// A job that a runner has, or that waits for one.
struct LiveJob {
  Id id = 0;
  Id run = 0;
  Id repository = 0;
  Id pull = 0;
  bool fork = false;
  std::string name;
  std::string runs_on;
  Id runner = 0;
  std::string cards;
  Time queued_at;
  Time started_at;

  auto columns() {
    return std::tie(id, run, repository, pull, fork, name, runs_on, runner, cards, queued_at, started_at);
  }
};

std::vector<LiveJob> running_jobs(Database& database);
std::vector<LiveJob> queued_jobs(Database& database);  // Those that have waited longest come first.

struct JobSpan {
  Time queued_at;
  Time started_at;
  Time finished_at;
  std::string cards;

  auto columns() { return std::tie(queued_at, started_at, finished_at, cards); }
};

std::vector<JobSpan> spans_ending_after(Database& database, Time time);

}  // namespace paddock::db

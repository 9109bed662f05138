#pragma once

#include <unordered_map>

#include "db/cases.hpp"
#include "db/runs.hpp"

// What is known of test cases from earlier runs.
namespace paddock::db {

// In milliseconds. What a fork's pull request has measured is seen by it alone; 0 stands for everyone.
std::unordered_map<Id, std::int64_t> case_times(Database& database, std::string_view series, Id pull);
void note_case_time(Database& database, std::string_view series, Id pull, Id key, std::int64_t milliseconds);

// The cases that have failed on one commit.
std::vector<Id> failed_before(Database& database, std::string_view subject);
void note_failure(Database& database, std::string_view subject, Id key, Id job);
void excuse_failures(Database& database, std::string_view subject, Id job);

// A case that failed and then passed on one commit.
struct Flake {
  std::string series;
  Id key = 0;
  std::string sha;
  Id repository = 0;
  Id pull = 0;
  std::string ref;  // The branch that it counts for; empty until its pull request is merged.
  Time at;

  PADDOCK_ROW("flakes", series, key, sha, repository, pull, ref, at)
};

// Oldest first.
std::vector<Flake> flakes_on(Database& database, std::string_view series, std::string_view ref,
                             std::string_view other_ref, Time since);

// The newest finished suite of its series that a branch's other commits have had. For a run with no base, only those
// before it count.
std::optional<Suite> suite_on_branch(Database& database, const Suite& like, std::string_view ref, const Run& judged);

// For a pull request that was merged into that branch.
void join_history(Database& database, Id repository, Id pull, std::string_view base_ref);

}  // namespace paddock::db

#pragma once

#include "db/logs.hpp"
#include "db/stashes.hpp"

namespace paddock::db {

struct Retention {
  Duration age = 24h * 90;
  std::int64_t bytes = std::int64_t{50} << 30;  // Of logs, artifacts and the database together.
  bool has_checks = true;                       // Local runs have none, so each can go by itself.
};

// The size of all files below a folder. It blocks.
std::int64_t bytes_below(const fs::path& folder);

// What a repository's mirror must keep for the stored runs and the open pull requests.
std::vector<std::string> commits_in_use(Database& database, Id repository);
std::vector<std::string> branches_in_use(Database& database, Id repository);

// One pass over the stored runs, oldest first, which drops those past the limits unless something still needs them.
//
// Checks are derived from all the runs of a commit, so these go in one transaction or not at all: one that passed must
// not outlive one that failed. Their ids are then noted in `dropped` until their bulky rows and files have gone too.
class Sweep {
 public:
  Sweep(Database& database, const Logs& logs, Stashes& stashes, Retention limits, std::int64_t log_bytes);

  // Does a little, in one transaction. False once the pass is over. A later pass finishes one that was cut short.
  bool step();

  std::int64_t dropped_runs() const { return dropped_runs_; }
  std::int64_t bytes();

 private:
  bool clear_remains();
  bool clear_remains_of(const std::string& kind, Id id);
  bool consider_next_run();
  void drop(Id run);
  bool drop_aged_rows();

  Database& database_;
  const Logs& logs_;
  Stashes& stashes_;
  Retention limits_;
  std::int64_t file_bytes_;
  Time cutoff_;
  Id last_considered_ = 0;
  bool has_seen_all_runs_ = false;
  std::size_t next_rule_ = 0;
  std::int64_t dropped_runs_ = 0;
};

}  // namespace paddock::db

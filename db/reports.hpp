#pragma once

#include "db/commands.hpp"

namespace paddock::db {

// How far an open pull request's report is behind what it reports.
struct Report {
  Id repository = 0;
  Id pull = 0;
  std::string sha;
  std::int64_t changes = 0;
  Time stale_since;  // Zero while every change has been looked at.
  Time changed_at;
  Time look_again_at;  // Zero unless an edit or a read was put off.
  std::int64_t actions_changes = 0;
  std::int64_t actions_changes_read = 0;
  bool actions_failed = false;  // An event has told of a failure on this head.
  std::string actions = "[]";   // JSON: GitHub Actions' jobs on this head, as last read.
  std::string digest;           // Of the text last given to the outbox.
  std::string gist;             // The same, less its progress. Empty until this head has had an edit.
  Time edited_at;
  int edits = 0;  // Since nothing was running.
  PADDOCK_ROW("reports", repository, pull, sha, changes, stale_since, changed_at, look_again_at, actions_changes,
              actions_changes_read, actions_failed, actions, digest, gist, edited_at, edits)
};

std::optional<Report> find_report(Database& database, PullKey pull);
void delete_report(Database& database, PullKey pull);

// These four are part of the caller's transaction. The first gives a pull request its row.
void move_report(Database& database, PullKey pull, std::string_view sha, bool has_actions_runs);
void outdate_report(Database& database, PullKey pull);
void outdate_reports_on(Database& database, Id repository, std::string_view sha);
void outdate_actions_on(Database& database, Id repository, std::string_view sha, bool failed);

// Those whose changes have paused for `quiet`, or have gone on for `longest`, and those that were put off until now.
std::vector<PullKey> due_reports(Database& database, Duration quiet, Duration longest);

}  // namespace paddock::db

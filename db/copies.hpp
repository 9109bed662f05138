#pragma once

#include "db/stashes.hpp"
#include "db/variables.hpp"

// A database as a file: for backups, and for a look at one that a server of any release may be using.
namespace paddock::db {

// One moment of it, while others go on writing.
Result<> copy_database(const fs::path& file, const fs::path& copy);

// Reads every page.
Result<> check_integrity(const fs::path& file);

// Changes nothing. Fails for a file that this release could not use, and gives one of its secrets, if it has any.
Result<std::optional<Variable>> sample_secret(const fs::path& file);

std::vector<Id> jobs_with_logs(Database& database);
std::vector<Stash> all_stashes(Database& database);
int forget_secrets(Database& database);
// Checks on GitHub still link to the runs and jobs that a restore forgets, so new ones must not take their ids.
void skip_ids(Database& database);
void forget_sessions(Database& database);

}  // namespace paddock::db

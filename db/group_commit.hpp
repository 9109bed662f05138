#pragma once

#include <functional>

#include "db/database.hpp"

// Lets several commits share one wait for the disk. They reach it in order, so waiting for one is waiting for all
// before.
namespace paddock::db {

// What the work commits survives a crash at once, and a power loss after the next ordinary commit or wait_for_disk().
// Nobody may be told that it is stored until then. Not for use within a transaction.
void commit_without_waiting(Database& database, const std::function<void()>& work);

void wait_for_disk(Database& database);

}  // namespace paddock::db

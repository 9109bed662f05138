#pragma once

#include "base/async/task.hpp"
#include "db/retention.hpp"

namespace paddock::app {

// One sweep of a server's data. Other work on the loop goes on between its steps.
Task<> keep_within(db::Retention limits, db::Database& database, fs::path data, Executor workers);

// The same for a checkout's local runs, at most once an hour. Only a new run may lose the last one's commit.
void tidy_local_data(db::Database& database, const fs::path& data, bool starts_new_run);

}  // namespace paddock::app

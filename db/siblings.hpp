#pragma once

#include "base/text/text.hpp"
#include "db/runs.hpp"

namespace paddock::db {

// Whether the run goes on as it is when this job passes: a shown sibling has yet to end, and no job can be waiting for
// this one alone.
bool is_awaited_with_others(Database& database, const Job& job);

// The latest rows beside this job that have one of these keys, in order.
std::vector<Job> siblings_with_keys(Database& database, const Job& job, const Strings& keys);

}  // namespace paddock::db

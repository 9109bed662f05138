#pragma once

#include "db/database.hpp"

namespace paddock::db {

// Sums over the present state, for those who watch a server.

struct Backlog {
  std::string name;
  std::int64_t count = 0;
  Time oldest;

  auto columns() { return std::tie(name, count, oldest); }
};

std::vector<Backlog> queued_jobs_by_device(Database& database);  // The name is empty where a job names none.
std::vector<Backlog> work_by_queue(Database& database);

// Less the free pages, which later rows will fill.
std::int64_t bytes_in_use(Database& database);
std::int64_t bytes_of_artifacts(Database& database);

}  // namespace paddock::db

#include "db/figures.hpp"

namespace paddock::db {

std::vector<Backlog> queued_jobs_by_device(Database& database) {
  return database.query<Backlog>(
      "SELECT runs_on ->> 'device', count(*), min(queued_at) FROM jobs WHERE status = 'queued' GROUP BY 1");
}

std::vector<Backlog> work_by_queue(Database& database) {
  return database.query<Backlog>("SELECT queue, count(*), min(created_at) FROM work WHERE NOT set_aside GROUP BY 1");
}

std::int64_t bytes_in_use(Database& database) {
  return (database.number("PRAGMA page_count") - database.number("PRAGMA freelist_count")) *
         database.number("PRAGMA page_size");
}

std::int64_t bytes_of_artifacts(Database& database) {
  return database.number("SELECT sum(size) FROM stashes WHERE kind = 'artifact'");
}

}  // namespace paddock::db

#include "db/siblings.hpp"

namespace paddock::db {

bool is_awaited_with_others(Database& database, const Job& job) {
  // What needs a matrix waits for all its legs.
  return database.number(
             "SELECT NOT max(status = 'pending') AND "
             "iif(max(status = 'waiting'), max(is_going AND key = ?4), max(is_going)) FROM "
             "(SELECT status, key, parent = ?3 AND shown AND status IN ('queued', 'running') AS is_going "
             "FROM jobs WHERE run = ?1 AND latest AND status != 'done' AND id != ?2)",
             job.run, job.id, job.parent, job.key) != 0;
}

std::vector<Job> siblings_with_keys(Database& database, const Job& job, const Strings& keys) {
  return database.select<Job>(
      "WHERE run = ? AND parent = ? AND latest AND key IN (SELECT value FROM json_each(?)) ORDER BY position, id",
      job.run, job.parent, dump_json(keys));
}

}  // namespace paddock::db

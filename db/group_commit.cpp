#include "db/group_commit.hpp"

#include <fcntl.h>

namespace paddock::db {
namespace {

bool commits_wait(Database& database) {
  constexpr int full = 2;
  return database.number("PRAGMA synchronous") == full;
}

}  // namespace

void commit_without_waiting(Database& database, const std::function<void()>& work) {
  if (!commits_wait(database)) return work();
  database.run("PRAGMA synchronous = NORMAL");
  try {
    work();
  } catch (...) {
    database.run("PRAGMA synchronous = FULL");
    throw;
  }
  database.run("PRAGMA synchronous = FULL");
}

// SQLite holds no lock on its log of writes, so closing another descriptor of it is safe.
void wait_for_disk(Database& database) {
  if (!commits_wait(database)) return;
  const auto files = database.query<std::string>("SELECT file FROM pragma_database_list WHERE name = 'main'");
  const auto log = File::open(files.at(0) + "-wal", O_RDWR);
  const auto synced = log ? log->sync() : std::unexpected(log.error());
  if (!synced) throw StorageError(fmt::format("the database failed: {}", synced.error().message));
}

}  // namespace paddock::db

#include "db/group_commit.hpp"

#include <gmock/gmock.h>

#include "db/commands.hpp"
#include "db/github.hpp"
#include "tests/temporary_folder.hpp"

namespace paddock::db {
namespace {

constexpr int never = 0;
constexpr int at_checkpoints = 1;
constexpr int at_each_commit = 2;

std::int64_t when_it_syncs(Database& database) { return database.number("PRAGMA synchronous"); }

TEST(GroupCommit, OnlyTheGivenWorkGoesWithoutWaitingEvenIfItFails) {
  const TemporaryFolder folder;
  const auto database = Database::open(folder.path / "test.db", Database::Survives::power_loss).value();
  for (const char* name : {"first", "second", "third"}) {
    commit_without_waiting(*database, [&] {
      EXPECT_EQ(when_it_syncs(*database), at_checkpoints);
      note_first_sight(*database, name);
    });
    EXPECT_EQ(when_it_syncs(*database), at_each_commit);
    EXPECT_THROW(commit_without_waiting(*database, [&] { database->run("INSERT INTO nowhere VALUES (1)"); }),
                 StorageError);
    EXPECT_EQ(when_it_syncs(*database), at_each_commit);
    wait_for_disk(*database);
    EXPECT_FALSE(note_first_sight(*database, name));
  }
}

TEST(GroupCommit, ADatabaseThatNeverWaitsStaysSo) {
  const TemporaryFolder folder;
  const auto database = Database::open(folder.path / "test.db", Database::Survives::crash).value();
  commit_without_waiting(*database, [&] { EXPECT_EQ(when_it_syncs(*database), never); });
  EXPECT_EQ(when_it_syncs(*database), never);
}

}  // namespace
}  // namespace paddock::db

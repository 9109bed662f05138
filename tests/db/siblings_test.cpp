#include "db/siblings.hpp"

#include <gmock/gmock.h>

namespace paddock::db {
namespace {

using Status = Job::Status;

Job row(std::string key, Status status, Id parent = 1) {
  return {.run = 1, .parent = parent, .key = std::move(key), .status = status};
}

bool is_awaited_beside(std::vector<Job> others) {
  const auto database = Database::open(":memory:", Database::Survives::crash).value();
  Job job = row("test", Status::running);
  database->save(job);
  for (Job& other : others) database->save(other);
  return is_awaited_with_others(*database, job);
}

TEST(Siblings, AJobPassesQuietlyOnlyWhileASiblingGoesOnAndNothingWaitsForItAlone) {
  EXPECT_TRUE(is_awaited_beside({row("lint", Status::queued)}));
  EXPECT_TRUE(is_awaited_beside({row("test", Status::running), row("deploy", Status::waiting)}));

  EXPECT_FALSE(is_awaited_beside({}));
  EXPECT_FALSE(is_awaited_beside({row("test", Status::done)}));
  EXPECT_FALSE(is_awaited_beside({row("test", Status::running, 2)}));
  EXPECT_FALSE(is_awaited_beside({row("lint", Status::running), row("deploy", Status::waiting)}));
  EXPECT_FALSE(is_awaited_beside({row("test", Status::running), row("test", Status::pending)}));
}

}  // namespace
}  // namespace paddock::db

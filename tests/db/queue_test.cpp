#include "db/queue.hpp"

#include <gtest/gtest.h>

#include <boost/asio/io_context.hpp>

namespace paddock::db {
namespace {

struct FailingQueue : testing::Test {
  std::unique_ptr<Database> database = Database::open(":memory:", Database::Survives::crash).value();
  asio::io_context loop;
  Queue queue{*database, loop.get_executor(), "inbox", 24h};
  int tries = 0;

  void run_failing(const std::function<void()>& first) {
    queue.start([&](const Work&) {
      return as_task([&]() -> Result<> {
        if (++tries == 10) loop.stop();
        first();
        return fail_for_now("");
      });
    });
    while (tries == 0) loop.run_one();
    loop.run_for(50ms);
  }
};

TEST_F(FailingQueue, WaitsForAFullDiskThoughTheWorkWokeItsOwnLane) {
  queue.add({.lane = "a", .kind = "first"});
  run_failing([&] {
    database->run("PRAGMA query_only = 0");
    queue.add({.lane = "a", .kind = "second"});
    database->run("PRAGMA query_only = 1");
  });
  EXPECT_EQ(tries, 1);
}

TEST_F(FailingQueue, PutsWorkOffByAQuarterOfItsAgeAtMost) {
  database->save(Work{.queue = "inbox", .lane = "a", .kind = "first", .failures = 12, .created_at = now() - 4min});
  const Time start = now();
  run_failing([] {});
  const Time next = database->select_one<Work>("")->not_before;
  EXPECT_GE(next, start + 1min);
  EXPECT_LT(next, now() + 2min);
}

}  // namespace
}  // namespace paddock::db

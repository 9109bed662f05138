#include "app/operator/upkeep.hpp"

#include <spdlog/spdlog.h>

#include "db/github.hpp"

namespace paddock::app {
namespace {

constexpr db::Retention local_limits{.age = 24h * 14, .bytes = std::int64_t{2} << 30, .has_checks = false};

}  // namespace

Task<> keep_within(db::Retention limits, db::Database& database, fs::path data, Executor workers) {
  const db::Logs logs{data};
  db::Stashes stashes{database, data};
  const auto log_bytes = co_await run_on(workers, as_task([&] { return db::bytes_below(data / "logs"); }));
  db::Sweep sweep{database, logs, stashes, limits, log_bytes};
  while (sweep.step()) co_await sleep_for(1ms);
  if (sweep.dropped_runs() > 0) spdlog::info("retention dropped {} runs", sweep.dropped_runs());
  if (sweep.bytes() > limits.bytes) {
    spdlog::warn("what is still needed takes {} MiB, which is more than retention.max-gib", sweep.bytes() >> 20);
  }
}

void tidy_local_data(db::Database& database, const fs::path& data, bool starts_new_run) {
  constexpr std::string_view mark = "tidied";
  const Time last = db::read_mark(database, mark);
  if (!starts_new_run || now() - last < 1h) return;
  db::write_mark(database, mark, now());
  if (last == Time{}) return;
  const db::Logs logs{data};
  db::Stashes stashes{database, data};
  db::Sweep sweep{database, logs, stashes, local_limits, db::bytes_below(data / "logs")};
  while (sweep.step()) {
  }
  // Each run adds its uncommitted edits, and the next makes again all that it needs.
  if (db::bytes_below(data / "mirrors") > local_limits.bytes) fs::remove_all(data / "mirrors");
}

}  // namespace paddock::app

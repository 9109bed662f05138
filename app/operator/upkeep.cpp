#include "app/operator/upkeep.hpp"

#include <spdlog/spdlog.h>

#include "base/git/prune.hpp"
#include "base/git/refs.hpp"
#include "db/browse.hpp"
#include "db/github.hpp"

namespace paddock::app {
namespace {

constexpr db::Retention local_limits{.age = 24h * 14, .bytes = std::int64_t{2} << 30, .has_checks = false};

// Each once a day, since it reads all of a repository's history. A new one has a day's grace.
Task<> prune_mirrors(db::Database& database, fs::path data, Executor workers) {
  for (const auto& repository : db::all_repositories(database)) {
    const fs::path folder = db::mirror_folder(data, repository.id);
    const std::string mark = fmt::format("pruned {}", repository.id);
    const Time last = db::read_mark(database, mark);
    if (now() - last < 24h || !fs::exists(folder)) continue;
    db::write_mark(database, mark, now());
    if (last == Time{}) continue;
    git::Needs needs{.commits = db::commits_in_use(database, repository.id)};
    for (const auto& branch : db::branches_in_use(database, repository.id)) needs.refs.insert(git::branch_ref(branch));
    const auto pruned = co_await run_on(workers, as_task([&] { return git::prune(folder, needs); }));
    if (pruned) {
      spdlog::info("pruned the mirror of {}", repository.full_name);
    } else {
      spdlog::warn("cannot prune the mirror of {}: {}", repository.full_name, pruned.error().message);
    }
  }
}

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
  co_await prune_mirrors(database, data, workers);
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

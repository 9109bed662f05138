#include "db/queue.hpp"

#include <spdlog/spdlog.h>

#include "db/group_commit.hpp"

namespace paddock::db {
namespace {

constexpr Duration pause_for_storage = 5s;
constexpr Duration lane_is_empty = Duration::max();

// Once an outage is over, work goes on within a quarter of the time that it has waited.
Duration longest_backoff(const Work& work) { return std::clamp<Duration>((now() - work.created_at) / 4, 8s, 5min); }

}  // namespace

Queue::Queue(Database& database, Executor loop, std::string name, Duration deadline)
    : database_(database), loop_(std::move(loop)), name_(std::move(name)), deadline_(deadline) {}

void Queue::start(Handler handler) {
  handler_ = std::move(handler);
  last_inherited_ = database_.number("SELECT max(id) FROM work");
  database_.run("UPDATE work SET not_before = 0 WHERE queue = ? AND not_before > 0", name_);
  notice_additions();
}

void Queue::notice_additions() {
  const auto version = database_.number("PRAGMA data_version");
  if (std::exchange(data_version_, version) == version) return;
  for (const auto& lane :
       database_.query<std::string>("SELECT DISTINCT lane FROM work WHERE queue = ? AND NOT set_aside", name_)) {
    wake(lane);
  }
}

void Queue::add(Work work) {
  const bool replaced = !work.key.empty() && database_.run(
                                                 "UPDATE work SET payload = ?, rank = ?, version = version + 1 "
                                                 "WHERE key = ? AND key != '' AND NOT set_aside",
                                                 work.payload, work.rank, work.key) > 0;
  if (replaced) return;
  wake(work.lane);
  leave_for_server(database_, name_, std::move(work));
}

void Queue::leave_for_server(Database& database, std::string queue, Work work) {
  work.queue = std::move(queue);
  work.created_at = now();
  database.save(work);
}

void Queue::withdraw(std::string_view key) {
  database_.run("DELETE FROM work WHERE key = ? AND key != '' AND NOT set_aside", key);
}

std::int64_t Queue::size() {
  return database_.number("SELECT count(*) FROM work WHERE queue = ? AND NOT set_aside", name_);
}

std::int64_t Queue::count_set_aside(Database& database) {
  return database.number("SELECT count(*) FROM work WHERE set_aside");
}

void Queue::wake(const std::string& lane) {
  auto& added = draining_[lane];
  if (added) {
    added->notify();
  } else {
    added = std::make_shared<Signal>(loop_);
    spawn(loop_, drain(lane, added));
  }
}

Task<> Queue::drain(std::string lane, std::shared_ptr<Signal> added) {
  for (;;) {
    std::optional<Duration> pause;
    try {
      pause = co_await do_next(lane);
    } catch (const StorageError& error) {
      spdlog::error("{} {}: {}", name_, lane, error.what());
    }
    if (pause == lane_is_empty) break;
    if (pause) {
      co_await added->wait_for(*pause);  // Even for no time, this lets other lanes run.
    } else {
      co_await sleep_for(pause_for_storage);  // Not until `added`, which the work that failed may itself have raised.
    }
  }
  draining_.erase(lane);
}

// Gives the time until the lane may have something to do.
Task<Duration> Queue::do_next(const std::string& lane) {
  auto work = database_.select_one<Work>(
      "WHERE queue = ?1 AND lane = ?2 AND NOT set_aside AND kind NOT IN "
      "(SELECT kind FROM work INDEXED BY work_put_off "
      "WHERE queue = ?1 AND lane = ?2 AND NOT set_aside AND not_before > 0 AND not_before > ?3) ORDER BY rank, id",
      name_, lane, now());
  if (!work) {
    const auto next = database_.number(
        "SELECT min(not_before) FROM work WHERE queue = ? AND lane = ? AND NOT set_aside AND not_before > 0", name_,
        lane);
    co_return next == 0 ? lane_is_empty : std::max(Time{Duration{next}} - now(), Duration{50});
  }
  work->is_repeat = work->failures > 0 || work->id <= last_inherited_;
  if (const auto done = co_await attempt(*work)) {
    const auto remove = [&] {
      database_.run("DELETE FROM work WHERE id = ? AND version = ?", work->id, work->version);
    };
    // Work with a key brings something up to date, so nothing is lost if a power cut has it done again.
    work->key.empty() ? remove() : commit_without_waiting(database_, remove);
  } else {
    record_failure(*work, done.error());
  }
  co_return Duration{0};
}

Task<Result<>> Queue::attempt(const Work& work) {
  try {
    co_return co_await handler_(work);
  } catch (const StorageError& error) {
    co_return fail_for_now("{}", error.what());
  } catch (const std::exception& error) {
    co_return fail("{}", error.what());
  }
}

void Queue::record_failure(const Work& work, const Error& error) {
  if (error.transient && now() - work.created_at < deadline_) {
    const Duration pause = std::max(error.retry_after, backoff(work.failures, longest_backoff(work)));
    spdlog::log(error.message.empty() ? spdlog::level::debug : spdlog::level::warn,
                "{} for {} will be tried again in {}: {}", work.kind, work.lane, format_duration(pause), error.message);
    database_.run("UPDATE work SET failures = failures + 1, not_before = ?, error = ? WHERE id = ?", now() + pause,
                  error.message, work.id);
  } else {
    spdlog::error("{} for {} is set aside: {}", work.kind, work.lane, error.message);
    database_.run("UPDATE work SET set_aside = 1, error = ? WHERE id = ? AND version = ?", error.message, work.id,
                  work.version);
  }
}

}  // namespace paddock::db

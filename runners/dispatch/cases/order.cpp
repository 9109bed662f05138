#include "runners/dispatch/cases/order.hpp"

#include <algorithm>
#include <bit>

namespace paddock::dispatch {
namespace {

constexpr double work_worth_a_call = 200;  // For each worker.
constexpr std::int64_t largest_batch = 4096;

}  // namespace

std::int64_t CaseOrder::time_of(CaseKey key) const {
  const auto found = times_.find(key);
  return found == times_.end() || found->second < shortest_timed_case ? 0 : found->second;
}

void CaseOrder::sort(Line& line, int workers) const {
  std::int64_t total = 0;
  for (const CaseKey key : line) total += time_of(key);
  // A twentieth of one worker's part. More jobs may yet join.
  const std::int64_t decisive = total / (std::int64_t{20} * std::max(workers, 4));
  std::vector<std::tuple<std::int64_t, std::size_t, CaseKey>> timed;
  std::erase_if(line, [&](CaseKey key) {
    const std::int64_t time = time_of(key);
    const auto rough = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(time)));
    if (time > 0) timed.emplace_back(time >= decisive ? -time : -rough, timed.size(), key);
    return time > 0;
  });
  std::ranges::sort(timed, std::greater{});
  for (const auto& [time, place, key] : timed) line.push_front(key);
}

std::vector<CaseKey> CaseOrder::take(Line& line, Appetite appetite) const {
  // Leave others a part of the end, and trust the mean only as far as it has been seen to hold.
  const std::int64_t fair_part = std::ssize(line) / (appetite.jobs > 1 ? 2 * appetite.jobs : 1);
  std::int64_t guesses = 2 * untimed_seen_;
  double room = work_worth_a_call * appetite.workers;
  std::vector<CaseKey> taken;
  for (; !line.empty(); line.pop_front()) {
    const std::int64_t time = time_of(line.front());
    room -= time > 0 ? static_cast<double>(time) : untimed_mean_;
    const bool is_enough =
        room < 0 || (time == 0 && --guesses < 0) || std::ssize(taken) >= std::min(fair_part, largest_batch);
    if (is_enough && std::ssize(taken) >= appetite.idle) break;
    taken.push_back(line.front());
  }
  return taken;
}

bool CaseOrder::learn(CaseKey key, std::int64_t time, bool passed) {
  const std::int64_t known = time_of(key);
  if (known == 0) {
    ++untimed_seen_;
    untimed_mean_ +=
        (static_cast<double>(time) - untimed_mean_) / static_cast<double>(std::min<std::int64_t>(untimed_seen_, 64));
  }
  // A failure may have cut it short.
  const bool is_news =
      known == 0 ? time >= shortest_timed_case : std::abs(time - known) * 20 > known && (passed || time > known);
  if (is_news) times_[key] = time;
  return is_news;
}

}  // namespace paddock::dispatch

#include "bench/replay/day.hpp"

#include <cmath>
#include <numbers>

namespace paddock::replay {
namespace {

constexpr Duration working_day = 12h;
constexpr int one_card_cases = 300;
constexpr int two_card_cases = 15;
constexpr int flaky_cases = 6;
constexpr Duration median_case = 7s;
constexpr Duration longest_case = 10min;
constexpr double case_spread = 1.3;
constexpr double broken_share = 0.25;  // Of pushes.
constexpr Duration median_rerun = 20min;
constexpr Duration median_mending = 1h;
constexpr double author_spread = 0.7;

// SplitMix64.
std::uint64_t mix(std::uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

Duration scaled(Duration time, double factor) { return std::chrono::duration_cast<Duration>(time * factor); }

int one_of(std::size_t count, double draw) { return static_cast<int>(draw * static_cast<double>(count)); }

}  // namespace

Day::Day(Scenario assumed, std::uint64_t seed) : scenario(std::move(assumed)), seed_(seed) {
  for (int index = 0; index < one_card_cases + two_card_cases; ++index) {
    cases.push_back({index < one_card_cases ? 1 : 2,
                     std::min(log_normal(median_case, case_spread, Draw::case_time, {index}), longest_case)});
  }
  for (int turn = 0; std::ranges::count(cases, true, &Case::is_flaky) < flaky_cases; ++turn)
    cases[one_of(cases.size(), uniform(Draw::flaky_case, {turn}))].is_flaky = true;
  sick_card = one_of(std::size_t{hosts} * cards_per_host, uniform(Draw::sick_card, {}));
}

double Day::uniform(Draw draw, std::initializer_list<int> subject) const {
  std::uint64_t state = mix(mix(seed_) + std::to_underlying(draw));
  for (const int part : subject) state = mix(state + part);
  return static_cast<double>(state >> 11) * 0x1p-53;
}

Duration Day::log_normal(Duration median, double sigma, Draw draw, std::initializer_list<int> subject) const {
  // Box and Muller's method, with the second number made from the first.
  const double first = uniform(draw, subject);
  const double second = static_cast<double>(mix(static_cast<std::uint64_t>(first * 0x1p53)) >> 11) * 0x1p-53;
  return scaled(median, std::exp(sigma * std::sqrt(-2 * std::log1p(-first)) * std::cos(2 * std::numbers::pi * second)));
}

Duration Day::opened_at(int pull) const { return scaled(working_day, uniform(Draw::opening, {pull})); }

std::optional<int> Day::broken_case(Commit commit) const {
  if (uniform(Draw::breakage, {commit.pull, commit.number}) >= broken_share) return std::nullopt;
  return one_of(cases.size(), uniform(Draw::broken_case, {commit.pull, commit.number}));
}

bool Day::passes(Commit commit, int index, int earlier_tries) const {
  if (broken_case(commit) == index) return false;
  return !cases[index].is_flaky ||
         uniform(Draw::flake, {commit.pull, commit.number, index, earlier_tries}) >= scenario.flake_rate;
}

Duration Day::time_to_rerun(Commit commit, int earlier_reruns) const {
  return log_normal(median_rerun, author_spread, Draw::rerun, {commit.pull, commit.number, earlier_reruns});
}

Duration Day::time_to_mend(Commit commit) const {
  return log_normal(median_mending, author_spread, Draw::mending, {commit.pull, commit.number});
}

std::vector<int> Day::suite(int cards) const {
  std::vector<int> indices;
  for (int index = 0; index < std::ssize(cases); ++index) {
    if (cases[index].cards == cards) indices.push_back(index);
  }
  return indices;
}

Duration Day::work(int cards) const {
  Duration sum{0};
  for (const int index : suite(cards)) sum += cases[index].time;
  return sum;
}

}  // namespace paddock::replay

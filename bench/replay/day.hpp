#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"

// The seeded day that every side replays.
namespace paddock::replay {

inline constexpr int hosts = 4;
inline constexpr int cards_per_host = 8;
inline constexpr Duration build_time = 20min;
inline constexpr Duration set_up_time = 3min;   // Of a test job, which holds its cards meanwhile.
inline constexpr Duration restart_time = 10s;   // Of a process for one retry.
inline constexpr Duration sick_case_time = 5s;  // At most, until a case fails on the sick card.
inline constexpr Duration sick_at = 4h;
inline constexpr Duration operator_time = 2h;  // Until someone takes out a sick card that nothing else withdraws.

struct Scenario {
  std::string name;
  int pulls = 100;
  double flake_rate = 0.05;  // Of each try of a flaky case.
  bool has_sick_card = true;
  bool knows_flakes = false;  // From earlier days.
  // Beyond one for each card. Builds run in these, or without any on hosts of their own, where they never wait.
  int spare_slots = 0;
};

struct Case {
  int cards = 1;
  Duration time{0};
  bool is_flaky = false;
};

struct Commit {
  int pull = 0;
  int number = 0;
};

// Each draw depends only on the seed and on what is asked, so sides that ask in another order have the same luck.
class Day {
 public:
  Day(Scenario assumed, std::uint64_t seed);

  Duration opened_at(int pull) const;
  std::optional<int> broken_case(Commit commit) const;
  bool passes(Commit commit, int index, int earlier_tries) const;
  // From a red run to its author's `/re-run`, or to a push that mends it.
  Duration time_to_rerun(Commit commit, int earlier_reruns) const;
  Duration time_to_mend(Commit commit) const;

  bool is_sick(int card, Duration time) const { return scenario.has_sick_card && card == sick_card && time >= sick_at; }
  // Of the cases that need so many cards.
  std::vector<int> suite(int cards) const;
  Duration work(int cards) const;

  Scenario scenario;
  std::vector<Case> cases;
  int sick_card = 0;

 private:
  enum class Draw { case_time, flaky_case, sick_card, opening, breakage, broken_case, flake, rerun, mending };

  double uniform(Draw draw, std::initializer_list<int> subject) const;
  Duration log_normal(Duration median, double sigma, Draw draw, std::initializer_list<int> subject) const;

  std::uint64_t seed_;
};

}  // namespace paddock::replay

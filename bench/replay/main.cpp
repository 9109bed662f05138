// Replays one seed's day in each scenario and on each side, and prints a line of JSON for each.
#include "bench/replay/replay.hpp"

int main(int count, char** arguments) {
  using namespace paddock;
  using namespace paddock::replay;
  const int seed = count == 2 ? std::atoi(arguments[1]) : 0;
  if (seed < 1) {
    fmt::print(stderr, "Usage: replay SEED, a number from 1\n");
    return 2;
  }
  const Side whole{.name = "whole-job reruns"};
  const Side retrying{.name = "whole-job reruns, four retries", .retries = 4};
  const Side small{.name = "one-card jobs alone", .has_scheduler = true, .has_one_card_jobs = true};
  const Side large{.name = "Paddock, two-card jobs", .has_scheduler = true, .has_queues = true};
  const Side ours{.name = "Paddock", .has_scheduler = true, .has_one_card_jobs = true, .has_queues = true};

  const auto play = [&](const Scenario& scenario, const std::vector<Side>& sides) {
    const Day day{scenario, static_cast<std::uint64_t>(seed)};
    for (const Side& side : sides) {
      Json line = replay::replay(day, side);
      line.update({{"scenario", scenario.name}, {"side", side.name}, {"pulls", scenario.pulls}});
      fmt::print("{}\n", dump_json(line));
    }
  };
  play({.name = "the day"}, {whole, retrying, small, large, ours});
  for (const Scenario& scenario : std::vector<Scenario>{
           {.name = "no sick card", .has_sick_card = false},
           {.name = "no flakes", .flake_rate = 0},
           {.name = "flakes at 2%", .flake_rate = 0.02},
           {.name = "flakes at 10%", .flake_rate = 0.1},
           {.name = "flakes known beforehand", .knows_flakes = true},
           {.name = "half the pull requests", .pulls = 50},
           {.name = "builds on the card hosts", .spare_slots = 1},
       })
    play(scenario, {whole, retrying, ours});
}

#pragma once

#include "base/json.hpp"
#include "bench/replay/day.hpp"

namespace paddock::replay {

// One way to run the day.
struct Side {
  std::string name;
  bool has_scheduler = false;
  // Two of them for the one-card cases, and a two-card job for the rest. Or else one two-card job runs all.
  bool has_one_card_jobs = false;
  bool has_queues = false;  // And with them, probes of the cards.
  int retries = 0;          // Of a failure in a fixed stripe.
};

struct Figures {
  double card_hours = 0;        // Leased, or being checked.
  double needed_hours = 0;      // For each case of each push, once.
  double stranded_hours = 0;    // Of cards that were free and well while a job waited for cards.
  int reruns = 0;               // That an author had to ask for.
  std::vector<double> minutes;  // From each pull request's opening until it is green.
  PADDOCK_JSON(Figures, card_hours, needed_hours, stranded_hours, reruns, minutes)
};

// Throws if a card is leased twice, or a run is green without a pass of every case.
Figures replay(const Day& day, const Side& side);

}  // namespace paddock::replay

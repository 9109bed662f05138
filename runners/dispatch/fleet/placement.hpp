#pragma once

#include <optional>

#include "runners/protocol/messages.hpp"
#include "workflows/plan/graph.hpp"

// Which of one runner's cards a job can have.
namespace paddock::dispatch {

// Jobs with equal demands can go to the same runners.
struct Demand {
  std::string runs_on;  // A Requirement, as JSON.
  bool fork = false;

  workflows::Requirement requirement() const { return parse_json(runs_on).value().get<workflows::Requirement>(); }
  auto operator<=>(const Demand&) const = default;
};

// What a job would take on one runner, beside a slot.
struct Need {
  std::string kind;
  std::ptrdiff_t count = 0;  // 0 for a CPU job.
  bool takes_slices = true;  // One process cannot use several MIG slices, so `gpu:all` too means whole GPUs.

  bool operator==(const Need&) const = default;
};

// Nothing if the job could not go there even with every card free and well.
std::optional<Need> need_on(const workflows::Requirement& wanted, bool fork, const protocol::Offer& runner);

// Those of the cards that would serve.
protocol::Cards usable(const Need& need, const protocol::Offer& runner, protocol::Cards cards);

// Picks aligned neighbours if there are any, and leaves the largest aligned blocks whole. `free` is sorted, and enough.
protocol::Cards pick(std::ptrdiff_t count, const protocol::Cards& free);

// Why the runner cannot meet the need even when idle; empty if it can.
std::string outage(const Need& need, const protocol::Offer& runner);

// As it would be written in `runs-on`.
std::string describe(const workflows::Requirement& wanted);

}  // namespace paddock::dispatch

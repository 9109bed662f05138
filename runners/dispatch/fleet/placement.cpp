#include "runners/dispatch/fleet/placement.hpp"

#include <algorithm>
#include <bit>

namespace paddock::dispatch {
namespace {

using protocol::Card;
using protocol::Cards;
using workflows::Requirement;

bool has_labels(const Requirement& wanted, const protocol::Offer& runner) {
  return (wanted.group.empty() || equals_ignoring_case(wanted.group, runner.group)) &&
         std::ranges::all_of(wanted.labels,
                             [&](const auto& label) { return std::ranges::count(runner.labels, label); });
}

// The size of the largest aligned block around a card in which all are free.
unsigned free_block_around(const Card& card, const Cards& free) {
  const auto is_free = [&](unsigned size) {
    const auto in_block = [&](const Card& other) { return other.index / size == card.index / size; };
    return std::cmp_equal(std::ranges::count_if(free, in_block), size);
  };
  unsigned size = 1;
  while (is_free(size * 2)) size *= 2;
  return size;
}

// Its cards are not counted: the engine queues what does not fit now.
std::optional<Need> need_on_cluster(Need need, const protocol::Offer& runner) {
  const auto kind = runner.kinds.find(need.count == 0 ? "cpu" : need.kind);
  if (kind == runner.kinds.end()) return std::nullopt;
  const int per_node = kind->second;
  if (per_node > 0 && need.count > per_node) return std::nullopt;
  if (per_node > 0 && need.count == Requirement::all_cards) need.count = per_node;
  return need;
}

std::string outage_of_cluster(const Need& need, const protocol::Offer& runner) {
  if (need.count == Requirement::all_cards)
    return fmt::format("{}:all needs cluster.cards-per-node in its runner file", need.kind);
  const auto problem = runner.problems.find(protocol::shape_of(need.kind, need.count));
  return problem == runner.problems.end() ? "" : problem->second;
}

}  // namespace

std::optional<Need> need_on(const Requirement& wanted, bool fork, const protocol::Offer& runner) {
  if ((fork && !runner.takes_forks) || !has_labels(wanted, runner)) return std::nullopt;
  Need need{wanted.device, wanted.cards};
  if (wanted.device.empty() && !wanted.group.empty() && !runner.default_cards.empty()) {
    const auto& [kind, count] = *runner.default_cards.begin();
    need = {kind, std::max(count, 1)};
  }
  if (!runner.engine.empty()) return need_on_cluster(std::move(need), runner);
  need.takes_slices = need.count == 1;
  const auto present = std::ssize(usable(need, runner, runner.cards));
  if (need.count == Requirement::all_cards) need.count = std::max<std::ptrdiff_t>(present, 1);
  // A failed probe leaves it open how many there are.
  return present >= need.count || runner.problems.contains(need.kind) ? std::optional{need} : std::nullopt;
}

Cards usable(const Need& need, const protocol::Offer& runner, Cards cards) {
  std::erase_if(cards, [&](const Card& card) {
    return card.kind != need.kind || (!need.takes_slices && std::ranges::count(runner.slices, card) > 0);
  });
  return cards;
}

Cards pick(std::ptrdiff_t count, const Cards& free) {
  if (count == 0) return {};
  const auto alignment = std::bit_ceil(static_cast<unsigned>(count));
  const auto cost = [&](std::ptrdiff_t start) {
    const Card& first = free[start];
    const int span = free[start + count - 1].index - first.index;
    return std::tuple{span, first.index % alignment != 0, free_block_around(first, free)};
  };
  std::ptrdiff_t best = 0;
  for (std::ptrdiff_t start = 1; start + count <= std::ssize(free); ++start) {
    if (cost(start) < cost(best)) best = start;
  }
  return {free.begin() + best, free.begin() + best + count};
}

std::string outage(const Need& need, const protocol::Offer& runner) {
  if (!runner.engine.empty() && runner.paused.empty()) return outage_of_cluster(need, runner);
  if (!runner.paused.empty() || need.count == 0) return runner.paused;
  Cards well = usable(need, runner, runner.cards);
  std::string why;
  for (const auto& [card, reason] : runner.withdrawn) {
    if (std::erase(well, card) > 0 && why.empty())
      why = fmt::format("{} is withdrawn: {}", describe(Cards{card}), reason);
  }
  if (std::ssize(well) >= need.count) return {};
  return why.empty() ? runner.problems.at(need.kind) : why;
}

std::string describe(const Requirement& wanted) {
  Strings parts = wanted.labels;
  if (wanted.cards == Requirement::all_cards) {
    parts.push_back(wanted.device + ":all");
  } else if (wanted.cards > 1) {
    parts.push_back(fmt::format("{}:{}", wanted.device, wanted.cards));
  } else if (!wanted.device.empty()) {
    parts.push_back(wanted.device);
  }
  if (!wanted.group.empty()) parts.push_back("group " + wanted.group);
  return join(parts, ", ");
}

}  // namespace paddock::dispatch

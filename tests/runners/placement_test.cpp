#include "runners/dispatch/fleet/placement.hpp"

#include <gtest/gtest.h>

namespace paddock::dispatch {
namespace {

using protocol::Cards;
using workflows::Requirement;

const protocol::Offer host{.group = "Kunlun",
                           .labels = {"cpu", "ssd", "xpu"},
                           .slots = 4,
                           .cards = {{"xpu", 3}, {"xpu", 0}, {"xpu", 1}},
                           .default_cards = {{"xpu", 2}}};

Cards gpus(std::initializer_list<int> indices) {
  Cards cards;
  for (const int index : indices) cards.push_back({"gpu", index});
  return cards;
}

TEST(Placement, CountsWhatAJobNeedsOnAHost) {
  const struct {
    const char* name;
    Requirement wanted;
    std::ptrdiff_t want;
  } cases[] = {{"one card", {.device = "xpu", .cards = 1}, 1},
               {"all", {.device = "xpu", .cards = Requirement::all_cards}, 3},
               {"more than it has", {.device = "xpu", .cards = 4}, -1},
               {"all of a kind that it lacks", {.device = "gpu", .cards = Requirement::all_cards}, -1},
               {"the group's default", {.group = "kunlun"}, 2},
               {"cpu in that group", {.group = "Kunlun", .device = "cpu"}, 0},
               {"another group", {.group = "Ascend"}, -1},
               {"a label that it lacks", {.labels = {"nvme"}}, -1}};
  for (const auto& c : cases)
    EXPECT_EQ(need_on(c.wanted, false, host).value_or(Need{.count = -1}).count, c.want) << c.name;
}

TEST(Placement, AForksJobNeedsARunnerThatTakesThem) {
  EXPECT_FALSE(need_on({.device = "cpu"}, true, host));
  EXPECT_TRUE(need_on({.device = "cpu"}, true, {.takes_forks = true}));
}

TEST(Placement, AFailedProbeIsAnOutageAndNotALackOfCards) {
  const protocol::Offer unsure{.problems = {{"gpu", "nvidia-smi hung"}}};
  EXPECT_EQ(outage(need_on({.device = "gpu", .cards = 4}, false, unsure).value(), unsure), "nvidia-smi hung");
}

TEST(Placement, SlicesServeOnlyOneAtATime) {
  const protocol::Offer sliced{.cards = gpus({0, 1, 2}), .slices = gpus({1, 2})};
  EXPECT_TRUE(need_on({.device = "gpu", .cards = 1}, false, sliced));
  EXPECT_FALSE(need_on({.device = "gpu", .cards = 2}, false, sliced));
  const workflows::Requirement all{.device = "gpu", .cards = workflows::Requirement::all_cards};
  EXPECT_EQ(usable(need_on(all, false, sliced).value(), sliced, sliced.cards), gpus({0}));
  EXPECT_EQ(need_on(all, false, sliced).value().count, 1);
  EXPECT_FALSE(need_on(all, false, {.cards = gpus({1, 2}), .slices = gpus({1, 2})}));
}

TEST(Placement, PicksAlignedNeighboursAndKeepsLargeBlocksWhole) {
  EXPECT_EQ(pick(2, gpus({1, 2, 3, 4, 5, 6, 7})), gpus({2, 3}));
  EXPECT_EQ(pick(4, gpus({1, 2, 3, 4, 5, 6, 7})), gpus({4, 5, 6, 7}));
  EXPECT_EQ(pick(1, gpus({0, 1, 2, 3, 6})), gpus({6}));
  EXPECT_EQ(pick(2, gpus({0, 3, 4, 7})), gpus({3, 4}));
  EXPECT_EQ(pick(3, gpus({0, 2, 5})), gpus({0, 2, 5}));
}

}  // namespace
}  // namespace paddock::dispatch

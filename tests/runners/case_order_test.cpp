#include <gmock/gmock.h>

#include "runners/dispatch/cases/order.hpp"

namespace paddock::dispatch {
namespace {

using testing::ElementsAre;

CaseOrder::Line line_of(int count) {
  CaseOrder::Line line;
  for (int key = 0; key < count; ++key) line.push_back(key);
  return line;
}

TEST(CaseOrder, PutsTheLongestFirstAndLeavesTheRestAsListed) {
  auto line = line_of(6);
  CaseOrder{{{1, 300}, {2, 5}, {4, 9000}, {5, 310}}}.sort(line, 2);
  EXPECT_THAT(line, ElementsAre(4, 5, 1, 0, 2, 3));
}

TEST(CaseOrder, NoiseDoesNotScatterNeighbours) {
  std::unordered_map<CaseKey, std::int64_t> times;
  for (int key = 0; key < 500; ++key) times[key] = 40 + (key * 7 % 11);
  auto line = line_of(500);
  CaseOrder{times}.sort(line, 2);
  EXPECT_EQ(line, line_of(500));
}

TEST(CaseOrder, BatchesGrowOnlyAsCasesProveShort) {
  auto line = line_of(10'000);
  CaseOrder quick;
  CaseOrder slow;
  EXPECT_EQ(quick.take(line, {2, 2}).size(), 2);
  for (int key = 0; key < 100; ++key) {
    quick.learn(key, 0, true);
    slow.learn(key, 1000, true);
  }
  EXPECT_EQ(quick.take(line, {2, 2}).size(), 200);
  EXPECT_EQ(slow.take(line, {2, 2}).size(), 2);
}

TEST(CaseOrder, AQuickFailureDoesNotShortenAKnownTime) {
  CaseOrder order{{{1, 5000}}};
  EXPECT_FALSE(order.learn(1, 30, false));
  EXPECT_TRUE(order.learn(1, 30, true));
}

}  // namespace
}  // namespace paddock::dispatch

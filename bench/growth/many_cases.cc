// A GoogleTest program with $CASES cases, of which one in 100 fails.
#include <gtest/gtest.h>

#include <cstdlib>

class Many : public testing::TestWithParam<int> {};

TEST_P(Many, Holds) { EXPECT_NE(GetParam() % 100, 0); }

INSTANTIATE_TEST_SUITE_P(All, Many, testing::Range(0, std::atoi(std::getenv("CASES"))));

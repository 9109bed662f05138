// Real GoogleTest cases of every kind, for test_gtest_step.py. TROUBLE names what goes wrong outside them.
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

static bool is_set(const char* name, const std::string& value) { return getenv(name) && getenv(name) == value; }
static bool trouble(const std::string& kind) { return is_set("TROUBLE", kind); }

static void note(const std::string& text) {
  if (FILE* file = getenv("NOTES") ? fopen(getenv("NOTES"), "a") : nullptr) {
    fprintf(file, "%s\n", text.c_str());
    fclose(file);
  }
}

TEST(Plain, Passes) { printf("no line break"); }
TEST(Plain, Fails) { EXPECT_EQ(1 + 1, 3) << "my own words"; }
TEST(Plain, Skips) { GTEST_SKIP() << "later"; }
TEST(Plain, DISABLED_Fails) { FAIL(); }
TEST(PlainDeathTest, Dies) { EXPECT_DEATH(abort(), ""); }
TEST(PlainDeathTest, Survives) { EXPECT_DEATH((void)0, ""); }

template <class T>
class PlainTyped : public testing::Test {};
using Types = testing::Types<int, float>;
TYPED_TEST_SUITE(PlainTyped, Types);
TYPED_TEST(PlainTyped, IsWhole) { EXPECT_EQ(TypeParam(1) / 2, 0); }

class Many : public testing::TestWithParam<int> {};
TEST_P(Many, Runs) {
  note(std::to_string(GetParam()));
  if (GetParam() == 100 && trouble("one crash")) raise(SIGSEGV);
  EXPECT_FALSE(GetParam() == 42 && is_set("GITHUB_RUN_ATTEMPT", "1"));
}
INSTANTIATE_TEST_SUITE_P(Sizes, Many, testing::Range(0, 200));

TEST(Rough, Segfaults) {
  fputs("last words", stderr);
  raise(SIGSEGV);
}
TEST(Rough, Leaves) { exit(0); }
TEST(Rough, Hangs) { pause(); }
TEST(Rough, Passes) {}

class Fixture : public testing::Test {
 public:
  static void SetUpTestSuite() {
    if (trouble("suite crash")) abort();
    ASSERT_FALSE(trouble("suite set-up")) << "no card";
  }
  static void TearDownTestSuite() {
    if (trouble("suite exit")) exit(0);
    ASSERT_FALSE(trouble("suite teardown")) << "no card";
  }
};
TEST_F(Fixture, One) {}
TEST_F(Fixture, Two) {}

// Names that are made at run time may hold anything.
struct Odd : testing::Test {
  void TestBody() override { FAIL(); }
};
static void register_odd_names() {
  const auto make = []() -> Odd* { return new Odd; };
  for (const char* name : {"two words", "a-b.txt", "std::string"}) {
    testing::RegisterTest("Odd", name, nullptr, nullptr, __FILE__, __LINE__, make);
  }
  testing::RegisterTest("Odd/unsigned int", "One", "unsigned int", nullptr, __FILE__, __LINE__, make);
}

class World : public testing::Environment {
  void SetUp() override {
    if (trouble("global skip")) GTEST_SKIP();
    ASSERT_FALSE(trouble("global set-up")) << "no card";
  }
  void TearDown() override { ASSERT_FALSE(trouble("global teardown")) << "no card"; }
};

int main(int argc, char** argv) {
  puts("Loading...");
  note("start");
  testing::InitGoogleTest(&argc, argv);
  testing::AddGlobalTestEnvironment(new World);
  register_odd_names();
  const int code = RUN_ALL_TESTS();
  puts("Suppressions used:\n  count bytes template");
  return trouble("exit code") && testing::UnitTest::GetInstance()->start_timestamp() != 0 ? 3 : code;
}

#include <gtest/gtest.h>

#include "runners/host/measures/benchmark_reports.hpp"
#include "runners/host/testing/ctest_plan.hpp"
#include "runners/host/testing/framework.hpp"
#include "tests/runners/await_news.hpp"

namespace paddock::testing {
namespace {

// Each test depends on the next, and the last on `end`.
Result<CtestPlan> read_chain(int length, const std::string& end) {
  Strings tests;
  for (int i = 0; i < length; ++i) {
    tests.push_back(fmt::format(R"({{"name": "{}", "properties": [{{"name": "DEPENDS", "value": ["{}"]}}]}})", i,
                                i + 1 < length ? std::to_string(i + 1) : end));
  }
  const Json listing = parse_json(R"({"tests": [)" + join(tests, ",") + "]}").value();
  return CtestPlan::read(listing, listing);
}

TEST(ExtremeReports, ALongChainOfCtestDependenciesIsFollowedToItsEnd) {
  EXPECT_EQ(read_chain(60'000, "none").value().turn_for(0).value().id, 59'999);
  EXPECT_EQ(read_chain(5, "2").error().message, "the test \"2\" depends on itself through others");
}

TEST(ExtremeReports, AnImpossibleTimeFromGoogleTestIsMeasuredInstead) {
  const auto framework = make_gtest(
      {{.run = R"(printf '[ RUN      ] A.B\n[       OK ] A.B (9223372036854775807 ms)\n'; :)"}, {1min, 1min}});
  const CaseId id = framework->catalog.add("A.B");
  const auto worker = framework->make_worker(current_environment()).value();
  ASSERT_TRUE(worker->take({&id, 1}));
  while (!worker->has_ended()) await_news(*worker).value();
  const CaseResult result = std::get<Finished>(worker->take_events().at(1)).result;
  EXPECT_EQ(result.outcome, Outcome::passed);
  EXPECT_LT(result.milliseconds, 120'000);
}

TEST(ExtremeReports, TheMedianOfHugeTimesIsFinite) {
  const auto timings =
      host::read_benchmark_report(R"({"benchmarks": [{"name": "a", "real_time": 1e308, "time_unit": "s"}]})");
  EXPECT_EQ(timings.value().at("a"), 1e308);
}

}  // namespace
}  // namespace paddock::testing

// What test frameworks and measuring tools write.
#include <algorithm>
#include <cmath>

#include "runners/host/measures/benchmark_reports.hpp"
#include "runners/host/measures/coverage_reports.hpp"
#include "runners/host/testing/ctest_plan.hpp"
#include "runners/host/testing/framework.hpp"
#include "runners/host/testing/junit.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/runners/await_news.hpp"
#include "tests/temporary_folder.hpp"

namespace paddock::fuzz {
namespace {

using namespace testing;

void take_junit(std::string_view xml) {
  const auto report = read_junit(xml);
  if (!report) return;
  for (const auto& result : report->cases) require(!result.name.empty() && result.milliseconds >= 0);
  // Half a report must not pass for a whole one.
  if (const auto end = xml.rfind("</testsuites>"); xml.starts_with("<testsuites>") && end == xml.find("</testsuites"))
    require(end == std::string_view::npos || !read_junit(xml.substr(0, end)));
}

// The program's list of cases, a form feed, and what it prints as it runs them.
void take_gtest(std::string_view text) {
  static const TemporaryFolder folder;
  const std::string_view listing = text.substr(0, text.find('\f'));
  const auto framework = make_gtest({{.run = "exec cat output; :", .folder = folder.path}, {1min, 1min}});
  const Environment environment{{"PATH", "/usr/bin:/bin"}};
  write_file(folder.path / "output", listing).value();
  require(framework->collect(environment, await_news).has_value());
  std::vector<CaseId> cases;
  while (cases.size() < std::min<std::size_t>(framework->catalog.size(), 20))
    cases.push_back(static_cast<CaseId>(cases.size()));

  write_file(folder.path / "output", text.substr(listing.size())).value();
  const auto worker = framework->make_worker(environment).value();
  if (cases.empty() || !worker->take(cases)) return;
  while (!worker->has_ended()) await_news(*worker).value();

  // Each case has one result or is still held, and none passes without the program's word.
  std::vector<CaseId> accounted{worker->held().begin(), worker->held().end()};
  for (const Event& event : worker->take_events()) {
    const auto* finished = std::get_if<Finished>(&event);
    if (finished == nullptr) continue;
    accounted.push_back(finished->id);
    require(finished->result.milliseconds >= 0);
    if (finished->result.outcome == Outcome::passed)
      require(text.contains("[       OK ] " + framework->catalog.name(finished->id)));
  }
  require(std::ranges::is_permutation(accounted, cases));
}

// Whatever order a plan asks for, following it comes to an end.
void take_ctest(std::string_view text) {
  const auto listing = parse_json(text);
  if (!listing) return;
  auto plan = CtestPlan::read(*listing, *listing);
  if (!plan) return;
  for (const auto& test : plan->tests) {
    while (!test.result) {
      const auto turn = plan->turn_for(test.turn.id);
      require(turn && turn->slots >= 1 && !plan->tests.at(turn->id).result);
      plan->tests[turn->id].result = CaseResult{.outcome = Outcome::passed};
    }
  }
  require(!plan->next_clean_up());
}

void take_coverage(std::string_view text) {
  protocol::CoveredFiles files;
  if (!host::read_coverage_report(text, "/nonexistent", files)) return;
  for (const auto& [path, lines] : files)
    require(lines.size() <= protocol::max_source_lines && !path.starts_with("/nonexistent/"));
  const auto once = files;
  require(host::read_coverage_report(text, "/nonexistent", files) && files == once);
}

void take_benchmarks(std::string_view text) {
  const auto timings = host::read_benchmark_report(text);
  if (!timings) return;
  require(!timings->empty() && timings->size() <= protocol::max_benchmarks);
  for (const auto& [name, seconds] : *timings) require(std::isfinite(seconds) && seconds >= 0);
}

const Target junit{"junit", take_junit};
const Target gtest{"gtest", take_gtest};
const Target ctest{"ctest", take_ctest};
const Target coverage{"coverage", take_coverage};
const Target benchmarks{"benchmarks", take_benchmarks};

}  // namespace
}  // namespace paddock::fuzz

#include <gmock/gmock.h>

#include "runners/dispatch/coverage/patch.hpp"
#include "runners/host/measures/benchmark_reports.hpp"
#include "runners/host/measures/coverage_reports.hpp"

namespace paddock {
namespace {

using protocol::CoveredFiles;
using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

Result<CoveredFiles> read(std::string_view text) {
  CoveredFiles files;
  TRY(host::read_coverage_report(text, "/work", files));
  return files;
}

TEST(CoverageReports, LcovIsReadInEachOfItsForms) {
  const auto files = read(
      "\xEF\xBB\xBFTN:\r\nSF:/work/build/../a.cc\r\nFN:3,9,f\r\nFN:3,g(int, int)\r\nDA:1,0,checksum\r\n"
      "DA:3,1e+06\r\nDA:4,-1\r\nBRDA:3,0,0,-\r\nend_of_record\r\n\r\nSF:a.cc\nDA:1,2\nDA:3,0\nend_of_record");
  EXPECT_THAT(files.value(), ElementsAre(Pair("a.cc", "1 10")));
}

TEST(CoverageReports, CoberturaNamesStartAtItsSource) {
  const auto files =
      read(R"(<?xml version="1.0"?><coverage><sources><source>/work/src</source></sources><packages><package>
    <classes><class filename="a.py"><lines><line number="1" hits="1"/><line number="3" hits="0"/></lines></class></classes>
    </package></packages></coverage>)");
  EXPECT_THAT(files.value(), ElementsAre(Pair("src/a.py", "1 0")));
}

TEST(CoverageReports, DamageIsNamed) {
  for (const auto& [text, words] :
       std::map<std::string, std::string>{{"", "empty"},
                                          {"SF:a\nDA:1,1\n", "cut short"},
                                          {"SF:a\nDA:1\nend_of_record", "line 2"},
                                          {"SF:a\nDA:\nend_of_record", "line 2"},
                                          {"SF:a\nDA:99999999999,1\nend_of_record", "a source may have 2000000"},
                                          {"SF:a\nDA:99999999999999999999999,1\nend_of_record", "line 2"},
                                          {"DA:1,1", "line 1"},
                                          {"<coverage><packages>", "cut short"},
                                          {"<report/>", "Cobertura"}})
    EXPECT_THAT(read(text).error().message, HasSubstr(words)) << text;
}

TEST(CoverageReports, AShortOneCannotTakeAllMemory) {
  std::string text;
  for (int file = 0; file < 200; ++file) text += fmt::format("SF:{}\nDA:2000000,1\nend_of_record\n", file);
  EXPECT_THAT(read(text).error().message, HasSubstr("256 million lines"));
}

TEST(CoveragePaths, AreMatchedByTheirEndsUnlessInDoubt) {
  const Strings repository{"python/lib/ops.py", "src/a/util.cc", "src/b/util.cc", "vector.h", "only/here.py"};
  EXPECT_THAT(
      dispatch::match_paths({"/box/src/a/util.cc", "/venv/site-packages/lib/ops.py", "util.cc", "/usr/include/vector.h",
                             "here.py", "/venv/other/here.py"},
                            repository),
      ElementsAre(Pair("/box/src/a/util.cc", "src/a/util.cc"),
                  Pair("/venv/site-packages/lib/ops.py", "python/lib/ops.py"), Pair("here.py", "only/here.py")));
}

TEST(PatchCoverage, CountsANewSourceThatNoReportHasAsMissed) {
  const auto added = [](std::string path) {
    return git::FileChange{.new_path = std::move(path), .added = {{1, "# note"}, {2, "run()"}, {3, ""}, {4, "stop()"}}};
  };
  const auto patch = dispatch::make_patch(
      {added("lib/a.py"), added("lib/new/b.py"), added("lib/test_a.py"), added("tools/c.py"), added("lib/notes.md")},
      {});
  const CoveredFiles files{{"lib/a.py", " 1 01"}};
  const auto found = dispatch::measure(files, patch, {});
  EXPECT_EQ(std::pair(found.patch.hit, found.patch.total), std::pair(1L, 4L));
  EXPECT_EQ(std::pair(found.project.hit, found.project.total), std::pair(2L, 3L));
  EXPECT_THAT(found.unreported, ElementsAre("lib/new/b.py"));
  EXPECT_EQ(std::pair(found.missed.back().line, found.missed.back().end_line), std::pair(2, 4));
  EXPECT_EQ(dispatch::measure(files, patch, {"lib/new/**"}).patch.total, 2);
}

TEST(BenchmarkReports, GiveMediansInSeconds) {
  EXPECT_THAT(host::read_benchmark_report(R"(building {x}
    {"context": {}, "benchmarks": [{"name": "a", "real_time": 1, "time_unit": "ms", "rate": NaN}, {"name": "a", "real_time": 9, "time_unit": "ms"},
    {"name": "a", "real_time": 2, "time_unit": "ms"}, {"name": "b_median", "run_name": "b", "aggregate_name": "median", "real_time": 5, "time_unit": "us"},
    {"name": "b_stddev", "run_name": "b", "aggregate_name": "stddev", "real_time": 99}, {"name": "c", "skipped": true}]} done {})")
                  .value(),
              ElementsAre(Pair("a", DoubleEq(2e-3)), Pair("b", DoubleEq(5e-6))));
  EXPECT_THAT(
      host::read_benchmark_report(
          R"({"machine_info": {}, "benchmarks": [{"name": "t", "fullname": "f.py::t", "stats": {"median": 0.5}}]})")
          .value(),
      ElementsAre(Pair("f.py::t", 0.5)));
}

TEST(BenchmarkReports, MissingDataFails) {
  for (const char* text : {"", R"({"benchmarks": []})", R"({"benchmarks": [{"name": "a", "real_time": 1})",
                           R"({"benchmarks": [{"name": "a"}]})",
                           R"({"benchmarks": [{"name": "a", "error_occurred": true, "real_time": 0}]})"})
    EXPECT_FALSE(host::read_benchmark_report(text)) << text;
}

}  // namespace
}  // namespace paddock

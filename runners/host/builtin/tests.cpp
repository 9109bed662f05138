#include <boost/algorithm/string/replace.hpp>

#include "base/crypto.hpp"
#include "runners/host/testing/junit.hpp"
#include "runners/host/testing/pool.hpp"
#include "runners/host/testing/tensor.hpp"
#include "runners/host/worker/file_search.hpp"

// paddock/test and paddock/results.
namespace paddock::host {
namespace {

using testing::Framework;
using workflows::max_test_workers;

constexpr std::size_t max_report_bytes = 512 << 20;

// The same in each job of a suite, wherever its folder is.
std::string digest_of_inputs(const Invocation& step) {
  Json values;
  for (const char* name : {"run", "working-directory", "cases", "derive", "reference", "mapping", "files"})
    values.push_back(boost::replace_all_copy(step.text(name), step.job.temp.parent_path().parent_path().string(), ""));
  return hex(sha256(dump_json(values)));
}

Result<testing::Setup> read_setup(const Invocation& step) {
  const std::string folder = step.text("working-directory");
  testing::Command command{step.text("run"), input_path(step.job.workspace, folder), folder};
  Json variables = step.job.env;
  variables.update(step.job.frame.env);
  for (const auto& [name, value] : variables.items()) {
    const bool is_named = command.run.contains("$" + name) || command.run.contains("${" + name);
    if (is_named || step.job.frame.env.contains(name)) command.variables.push_back(name + "=" + text_at(value, {}));
  }
  if (command.run.empty()) return fail("the input run is empty");
  if (!fs::is_directory(command.folder)) return fail("there is no folder {}", command.folder.string());
  TRY_SET(const int seconds, step.number("case-timeout", 600));
  if (seconds == 0) return fail("case-timeout must be 1 or more");
  const Duration in_case = std::chrono::seconds{seconds};
  const Duration silence{step.job.seat.silence_milliseconds};
  const fs::path modules = step.job.temp / "_paddock";
  TRY(testing::write_python_modules(modules));
  return testing::Setup{std::move(command), {in_case, std::max(in_case, silence > 0ms ? silence : 1h)}, modules};
}

Result<std::unique_ptr<Framework>> make_tensor(const Invocation& step, testing::Setup setup,
                                               protocol::OpenSuite& suite) {
  if (step.text("cases").empty()) return fail("the framework tensor needs the input cases");
  TRY_SET(const auto variants, tensor::parse_variants(step.text("derive")));
  TRY_SET(auto comparison, testing::choose_comparison(suite.device, step.text("reference"), step.text("mapping")));
  if (comparison.reference == "none")
    suite.note = "There is no reference, so each call was only checked to work: no result was compared.";
  return testing::make_tensor(std::move(setup), std::move(comparison), step.text("cases"), variants);
}

Result<std::unique_ptr<Framework>> make_framework(const Invocation& step, protocol::OpenSuite& suite) {
  TRY_SET(auto setup, read_setup(step));
  if (suite.framework == "tensor") return make_tensor(step, std::move(setup), suite);
  if (suite.framework == "pytest") return testing::make_pytest(std::move(setup));
  if (suite.framework == "gtest") return testing::make_gtest(std::move(setup));
  if (suite.framework == "ctest") return testing::make_ctest(std::move(setup));
  return fail("the framework must be pytest, gtest, ctest or tensor, not {}", quote(suite.framework));
}

protocol::OpenSuite describe_suite(const Invocation& step, std::string framework) {
  const std::string device = step.job.environment()["PADDOCK_DEVICE"];
  return {.step = step.place,
          .framework = std::move(framework),
          .suite = step.text("suite"),
          .inputs = digest_of_inputs(step),
          .device = device.empty() ? "cpu" : device};
}

Result<> read_reports(const Invocation& step, testing::Suite& suite) {
  TRY_SET(const auto files, find_files(step.job.workspace, step.text("files")));
  std::vector<protocol::CaseResult> results;
  testing::Catalog catalog;
  for (const auto& file : files) {
    const std::string shown = file.lexically_proximate(step.job.workspace);
    const auto text = read_file(file, max_report_bytes);
    auto report = text ? testing::read_junit(*text) : std::unexpected{text.error()};
    if (!report) report = testing::JunitReport{.problems = {report.error().message}};
    for (const auto& problem : report->problems) suite.add_problem(fmt::format("{}: {}", shown, problem));
    for (auto& result : report->cases) catalog.add(results.emplace_back(std::move(result)).name);
    if (results.size() > protocol::max_cases) return fail("there are more than {} cases", protocol::max_cases);
  }
  if (results.empty() && !suite.has_problem()) return fail("no cases were found in the reports");
  catalog.seal(step.job.log);
  for (testing::CaseId id = 0; id < results.size(); ++id) {
    results[id].name = catalog.title(id);
    suite.record(std::move(results[id]));
  }
  return {};
}

}  // namespace

Result<> run_tests(Invocation& step) {
  auto request = describe_suite(step, ascii_lower(step.text("framework")));
  const auto cards = static_cast<int>(split(step.job.environment()["PADDOCK_CARDS"], ",").size());
  TRY_SET(request.workers, step.number("workers", std::min(cards > 0 ? cards : step.job.seat.cores, max_test_workers)));
  if (request.workers == 0 || request.workers > max_test_workers)
    return fail("workers must be from 1 to {}", max_test_workers);
  TRY_SET(const auto framework, make_framework(step, request));
  TRY_SET(auto suite, testing::Suite::open(step, request));
  StepResult left;
  const auto ran = step.job.with_command_files(
      left, [&] { return testing::Pool{suite, *framework, request.workers, !request.suite.empty()}.run(); });
  step.outputs = std::move(left.outputs);
  auto closed = suite.close();
  TRY(ran);
  return closed;
}

Result<> read_results(Invocation& step) {
  TRY_SET(auto suite, testing::Suite::open(step, describe_suite(step, "junit")));
  if (const auto read = read_reports(step, suite); !read) suite.add_problem(read.error().message);
  return suite.close();
}

}  // namespace paddock::host

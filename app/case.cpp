#include "app/case.hpp"

#include "app/exit.hpp"
#include "base/crypto.hpp"
#include "runners/host/testing/tensor.hpp"

namespace paddock::app {
namespace {

using testing::CaseResult;
using testing::Outcome;

Result<> wait_for(testing::Worker& worker) {
  std::vector<pollfd> sources;
  worker.watch(sources);
  ::poll(sources.data(), sources.size(), 20);
  worker.advance();
  return {};
}

// In the spelling that a list's case has, from which its inputs are seeded.
Result<std::string> read_line(const std::string& text) {
  Strings lines;
  TRY(tensor::read_cases({{SourceFile{"case", text}}}, {},
                         [&](std::string_view line, bool /*is_derived*/) { lines.emplace_back(line); }));
  if (lines.size() != 1) return fail("give one case, such as 'numpy.abs(Tensor([2, 3],\"float32\"), )'");
  return lines.front();
}

Result<CaseResult> run_line(const CaseOptions& options, const fs::path& modules) {
  TRY_SET(const std::string line, read_line(options.line));
  TRY_SET(const auto comparison, testing::choose_comparison(options.device, options.reference, options.mapping));
  TRY(testing::write_python_modules(modules));
  const testing::Setup setup{{.run = options.python}, {24h, 24h}, modules};
  const auto describe = [&](testing::CaseId /*id*/) { return testing::tensor_request(line, options.derived); };
  TRY_SET(const auto worker,
          start_tensor_worker(setup, comparison, {testing::library_of(line)}, current_environment(), describe));
  TRY(worker->await_ready(wait_for));
  TRY(worker->take({{testing::CaseId{0}}}));
  while (!worker->held().empty() && !worker->has_ended()) TRY(wait_for(*worker));
  for (auto& event : worker->take_events()) {
    auto* finished = std::get_if<testing::Finished>(&event);
    if (finished == nullptr) continue;
    if (finished->result.outcome == Outcome::passed && comparison.reference == "none")
      finished->result.reason = "with no reference, the call was only checked to work";
    return std::move(finished->result);
  }
  return fail("{}", worker->false_start());
}

}  // namespace

int run_case(const CaseOptions& options) {
  const fs::path modules = fs::temp_directory_path() / ("paddock-" + random_token());
  if (const auto made = make_private_folder(modules); !made) return complain(made.error());
  const auto result = run_line(options, modules);
  std::ignore = remove_tree(modules);
  if (!result) return complain(result.error());
  if (!trim(result->output).empty()) fmt::print("{}\n", trim(result->output));
  fmt::print("{}{}{}\n", Json(result->outcome).get<std::string>(), result->reason.empty() ? "" : ": ", result->reason);
  return result->outcome == Outcome::failed ? finding : success;
}

}  // namespace paddock::app

#include <spdlog/cfg/helpers.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "app/case.hpp"
#include "app/command_line/areas.hpp"
#include "app/commands.hpp"
#include "app/exit.hpp"
#include "app/operator/command_line.hpp"
#include "base/system/memory.hpp"
#include "base/system/process.hpp"
#include "runners/host/containers/keeper.hpp"
#include "runners/host/worker/control.hpp"

namespace paddock::app {
namespace {

int run_command_line(int count, char** arguments) {
  CLI::App line{"Paddock: CI and a pull request bot for libraries that are tested on scarce hardware.", "paddock"};
  line.set_version_flag("--version", "paddock " PADDOCK_VERSION);
  line.require_subcommand(0, 1);

  Chosen chosen;
  add_run_commands(line, chosen);
  add_server_commands(line, chosen);
  add_operator_commands(line, chosen);

  ExplainOptions question;
  auto* explainer = line.add_subcommand("explain", "Show what a comment would start");
  explainer->add_option("--rules", question.rules, "A re-run workflow or a config.yml; may be repeated")
      ->type_name("FILE")
      ->required()
      ->allow_extra_args(false);
  explainer->add_option("--jobs", question.jobs, "Job names, one a line; by default, those in the rules")
      ->type_name("FILE");
  explainer->add_flag("--json", question.json, "Print the result as JSON");
  explainer->add_option("COMMENT", question.comment, "The comment, or - for standard input")->required();

  std::vector<fs::path> checked;
  bool findings_as_json = false;
  auto* checker = line.add_subcommand("check", "Check workflows, actions, re-run rules and config.yml, offline");
  checker->add_option("PATH", checked, "Files or folders; by default, this checkout's workflows and rules");
  checker->add_flag("--json", findings_as_json, "Print the findings as JSON");

  fs::path contexts;
  std::string expression;
  auto* evaluator = line.add_subcommand("eval", "Print the value of a GitHub Actions expression as JSON");
  evaluator->add_option("--context", contexts, "A JSON object whose keys are the contexts")->type_name("FILE");
  evaluator->add_option("EXPRESSION", expression, "Without ${{ }}; put -- before it")->required();

  bool devices_as_json = false;
  auto* devices = line.add_subcommand("devices", "List the cards on this host, with their health");
  devices->add_flag("--json", devices_as_json, "Print the result as JSON");

  std::vector<fs::path> case_lists;
  std::string variants;
  auto* cases = line.add_subcommand("cases", "Check tensor case lists, and print their cases");
  cases
      ->add_option("--derive", variants,
                   "Print these variants in their place: zero-size, zero-dim or both, with a comma")
      ->type_name("KINDS");
  cases->add_option("FILE", case_lists, "One case a line")->required();

  CaseOptions one_case;
  auto* case_runner = line.add_subcommand("case", "Run one tensor case here, as paddock/test does");
  case_runner->add_option("--python", one_case.python, "The Python to use; python3 by default")->type_name("COMMAND");
  case_runner->add_option("--device", one_case.device, "cpu (the default), gpu, xpu or npu")->type_name("KIND");
  case_runner->add_option("--reference", one_case.reference, "cpu, torch, numpy or none")->type_name("NAME");
  case_runner->add_option("--mapping", one_case.mapping, "How to translate operators for the reference")
      ->type_name("FILE");
  case_runner->add_flag("--derived", one_case.derived, "Judge it as a derived case, which may be invalid");
  case_runner->add_option("LINE", one_case.line, "The case")->required();

  explainer->footer(examples({"paddock explain --rules .github/workflows/re-run.yml '/re-run xpu test'"}));
  checker->footer(examples({"paddock check", "paddock check .paddock/workflows/ci.yml --json"}));
  evaluator->footer(examples({"paddock eval -- \"contains('linux-gpu', 'GPU')\""}));
  devices->footer(examples({"paddock devices --json"}));
  cases->footer(examples({"paddock cases --derive zero-size cases/*.txt"}));
  case_runner->footer(examples({"paddock case --device gpu 'paddle.abs(Tensor([2, 3], \"float32\"))'"}));
  line.footer(examples({"paddock run                 run this checkout's workflows here",
                        "paddock status --pull 12    see a pull request's jobs on the server in PADDOCK_SERVER",
                        "paddock COMMAND --help      see one command's options and examples"}));

  try {
    line.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return line.exit(error) == 0 ? success : bad_usage;
  }
  if (chosen) return chosen();
  if (*explainer) return explain(question);
  if (*checker) return check(checked, findings_as_json);
  if (*devices) return list_devices(devices_as_json);
  if (*case_runner) return run_case(one_case);
  if (*cases) return list_cases(case_lists, variants);
  if (*evaluator) return eval(contexts, expression);
  fmt::print(stderr, "{}", line.help());
  return bad_usage;
}

}  // namespace
}  // namespace paddock::app

int main(int count, char** arguments) try {
  using namespace paddock;
  tune_allocator();
  std::signal(SIGPIPE, SIG_IGN);
  const std::string_view first = count > 1 ? arguments[1] : "";
  if (first == host::worker_argument || first == host::sandboxed_worker_argument) {
    app::leave(host::run_worker(first == host::sandboxed_worker_argument));
  }
  if (const auto code = containers::run_own_process({arguments, static_cast<std::size_t>(count)})) app::leave(*code);
  spdlog::set_default_logger(spdlog::stderr_logger_mt("paddock"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
  spdlog::cfg::helpers::load_levels(environment_variable("PADDOCK_LOG"));
  return app::run_command_line(count, arguments);
} catch (const std::exception& error) {
  return paddock::app::complain({error.what()});
}

#include <spdlog/cfg/helpers.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "app/case.hpp"
#include "app/commands.hpp"
#include "app/exit.hpp"
#include "app/operator/command_line.hpp"
#include "base/system/memory.hpp"
#include "base/system/process.hpp"
#include "runners/host/worker/control.hpp"

namespace paddock::app {
namespace {

void add_local_options(CLI::App& command, LocalOptions& options) {
  command.add_option("--data", options.data, "Where runs are kept; by default, under ~/.local/state/paddock")
      ->type_name("DIR");
  command.add_option("--runner", options.runner_file, "A runner file, for its slots, devices and sandbox")
      ->type_name("FILE");
  command.add_option("--secret", options.secrets, "A secret for the jobs; it is not stored")
      ->type_name("K=V")
      ->allow_extra_args(false);
  command.add_option("--var", options.variables, "A value for `vars`; it is not stored")
      ->type_name("K=V")
      ->allow_extra_args(false);
  command
      .add_option("--git-url", options.git_url,
                  "Where actions and other repositories come from; https://github.com by default")
      ->type_name("URL");
  command.add_flag("--json", options.json, "Print the result as JSON, and all else to standard error");
}

CLI::App* with_admin_options(CLI::App* command, AdminOptions& options) {
  command->add_option("--config", options.config, "The server file")->type_name("FILE")->required();
  command->add_option("--repo", options.repository, "The repository")->type_name("OWNER/NAME")->required();
  return command;
}

int run_command_line(int count, char** arguments) {
  CLI::App line{"Paddock: CI and a pull request bot for libraries that are tested on scarce hardware.", "paddock"};
  line.set_version_flag("--version", "paddock " PADDOCK_VERSION);
  line.require_subcommand(0, 1);

  fs::path config;
  auto* server = line.add_subcommand("serve", "Run the server");
  server->add_option("--config", config, "The server file")->type_name("FILE")->required();
  auto* runner = line.add_subcommand("runner", "Run the daemon on a hardware host");
  runner->add_option("--config", config, "The runner file")->type_name("FILE")->required();

  LocalOptions local;
  auto* run = line.add_subcommand("run", "Run this checkout's workflows here, uncommitted edits included");
  run->add_option("WORKFLOW_FILE", local.workflow_files,
                  "By default, all in .paddock/workflows, or else .github/workflows");
  run->add_option("--event", local.event, "The event that triggers them; push by default")->type_name("NAME");
  run->add_option("--input", local.inputs, "An input of workflow_dispatch")->type_name("K=V")->allow_extra_args(false);
  add_local_options(*run, local);
  auto* rerun = line.add_subcommand("rerun", "Do `/re-run WORDS` on the last local run");
  rerun->add_option("WORDS", local.rerun_words, "Targets between commas; by default, all-failed");
  rerun->add_flag("--full", local.full, "Run every test case, and not only those that failed");
  add_local_options(*rerun, local);

  AdminOptions admin;
  auto* secret = line.add_subcommand("secret", "Manage a repository's secrets and variables, on the server's host")
                     ->require_subcommand(1);
  auto* setter = secret->add_subcommand("set", "Set one to what standard input holds");
  auto* lister = secret->add_subcommand("list", "List their names");
  auto* remover = secret->add_subcommand("remove", "Remove one");
  for (auto* command : {setter, lister, remover}) {
    with_admin_options(command, admin)
        ->add_flag("--var", admin.is_variable, "Variables, for `vars`, in place of secrets");
    if (command != lister) command->add_option("NAME", admin.name, "Letters, digits and _")->required();
  }
  auto* dispatcher = with_admin_options(
      line.add_subcommand("dispatch", "Start a workflow_dispatch workflow, on the server's host"), admin);
  dispatcher->add_option("WORKFLOW_FILE", admin.name, "Its name in .paddock/workflows")->required();
  dispatcher->add_option("--ref", admin.ref, "A branch or tag; by default, the default branch")->type_name("REF");
  dispatcher->add_option("--input", admin.inputs, "One of its inputs")->type_name("K=V")->allow_extra_args(false);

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

  bool runners_as_json = false;
  std::string runner_name;
  auto* runners = line.add_subcommand("runners", "List the enrolled runners, on the server's host");
  runners->add_option("--config", config, "The server file")->type_name("FILE")->required();
  runners->add_flag("--json", runners_as_json, "Print the result as JSON");
  auto* revoker = runners->add_subcommand("revoke", "Revoke a runner's credential")->fallthrough();
  revoker->add_option("NAME", runner_name, "Every runner of this name")->required();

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

  std::function<int()> chosen;
  add_operator_commands(line, chosen);

  try {
    line.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return line.exit(error) == 0 ? success : bad_usage;
  }
  if (chosen) return chosen();
  if (*server) return serve(config);
  if (*runner) return run_runner(config);
  if (*run) return run_locally(local);
  if (*rerun) return rerun_locally(local);
  if (*setter) return set_secret(admin);
  if (*lister) return list_secrets(admin);
  if (*remover) return remove_secret(admin);
  if (*dispatcher) return dispatch_workflow(admin);
  if (*explainer) return explain(question);
  if (*checker) return check(checked, findings_as_json);
  if (*revoker) return revoke_runner(config, runner_name);
  if (*runners) return list_runners(config, runners_as_json);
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
  spdlog::set_default_logger(spdlog::stderr_logger_mt("paddock"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
  spdlog::cfg::helpers::load_levels(environment_variable("PADDOCK_LOG"));
  return app::run_command_line(count, arguments);
} catch (const std::exception& error) {
  return paddock::app::complain({error.what()});
}

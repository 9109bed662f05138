// Starting, watching and stopping runs, here or on a server.
#include <re2/re2.h>

#include "app/command_line/areas.hpp"
#include "app/exit.hpp"

namespace paddock::app {
namespace {

struct Typed {
  LocalOptions local;
  std::string address;
  remote::Options remote;
  remote::Subject subject;
  AdminOptions dispatch;
  std::string job;
  bool waits = false;
};

using Shared = std::shared_ptr<Typed>;

std::vector<CLI::Option*> add_local_options(CLI::App& command, LocalOptions& options) {
  return {command.add_option("--data", options.data, "Where runs are kept; by default, under ~/.local/state/paddock")
              ->type_name("DIR"),
          command.add_option("--runner", options.runner_file, "A runner file, for its slots, devices and sandbox")
              ->type_name("FILE"),
          command.add_option("--secret", options.secrets, "A secret for the jobs; it is not stored")
              ->type_name("K=V")
              ->allow_extra_args(false),
          command.add_option("--var", options.variables, "A value for `vars`; it is not stored")
              ->type_name("K=V")
              ->allow_extra_args(false),
          command
              .add_option("--git-url", options.git_url,
                          "Where actions and other repositories come from; https://github.com by default")
              ->type_name("URL")};
}

void add_repository(CLI::App& command, std::string& repository) {
  command.add_option("--repo", repository, "The repository, where the server has several")->type_name("OWNER/NAME");
}

// Gives the options that name something on a server.
std::vector<CLI::Option*> add_subject(CLI::App& command, Typed& typed) {
  auto* server = add_remote_options(command, typed.remote);
  remote::Subject& subject = typed.subject;
  add_repository(command, subject.repository);
  const CLI::Validator id{[](std::string& text) {
                            if (text.starts_with('#')) text.erase(0, 1);
                            return RE2::FullMatch(text, R"([1-9]\d{0,17})") ? "" : "it must be a number, from 1 up";
                          },
                          ""};
  auto* run = command.add_option("--run", subject.run, "A run, by its id")->type_name("ID")->transform(id);
  auto* pull = command.add_option("--pull", subject.pull, "A pull request's newest run")->type_name("N")->transform(id);
  auto* branch = command.add_option("--branch", subject.branch, "A branch's newest run")->type_name("NAME");
  run->excludes(pull, branch);
  pull->excludes(branch);
  return {server, run, pull, branch, command.get_option("--repo")};
}

void add_local_commands(CLI::App& line, Chosen& chosen, const Shared& typed) {
  LocalOptions& local = typed->local;
  auto* run = line.add_subcommand("run", "Run this checkout's workflows here, uncommitted edits included");
  run->add_option("WORKFLOW_FILE", local.workflow_files,
                  "By default, all in .paddock/workflows, or else .github/workflows");
  run->add_option("--event", local.event, "The event that triggers them; push by default")->type_name("NAME");
  run->add_option("--input", local.inputs, "An input of workflow_dispatch")->type_name("K=V")->allow_extra_args(false);
  add_local_options(*run, local);
  auto* serves = run->add_option("--serve", typed->address, "Show it in the dashboard, until interrupted")
                     ->type_name("[ADDRESS]")
                     ->expected(0, 1);
  run->add_flag("--json", local.json, "Print the result as JSON, and all else to standard error");
  run->footer(examples({"paddock run", "paddock run .paddock/workflows/ci.yml --event pull_request",
                        "paddock run --runner runner.yml --serve"}));
  on_choice(run, chosen, [typed, serves] {
    return *serves ? serve_locally(typed->local, typed->address, true) : run_locally(typed->local);
  });

  auto* dashboard = line.add_subcommand("dashboard", "Show this checkout's runs in the dashboard, until interrupted");
  dashboard->add_option("ADDRESS", typed->address, "A loopback address or a port; by default, a free one");
  add_local_options(*dashboard, local);
  dashboard->footer(examples({"paddock dashboard", "paddock dashboard 127.0.0.1:8000 --runner runner.yml"}));
  on_choice(dashboard, chosen, [typed] { return serve_locally(typed->local, typed->address, false); });
}

void add_rerun(CLI::App& line, Chosen& chosen, const Shared& typed) {
  LocalOptions& local = typed->local;
  auto* rerun = line.add_subcommand("rerun", "Do `/re-run WORDS` on the last local run, or on a server's run");
  rerun->add_option("WORDS", local.rerun_words, "Targets between commas; by default, all-failed");
  rerun->add_flag("--full", local.full, "Run every test case, and not only those that failed");
  rerun->add_option("--exactly", local.rerun_jobs)->allow_extra_args(false)->group("");  // For the local dashboard.
  const auto only_local = add_local_options(*rerun, local);
  const auto only_remote = add_subject(*rerun, *typed);
  rerun->footer(examples({"paddock rerun", "paddock rerun test float16 --full", "paddock rerun --pull 12 xpu test"}));
  on_choice(rerun, chosen, [typed, only_local, only_remote] {
    const auto is_given = [](const CLI::Option* option) { return option->count() > 0; };
    typed->local.json = typed->remote.json;
    if (std::ranges::none_of(only_remote, is_given)) return rerun_locally(typed->local);
    if (const auto local_one = std::ranges::find_if(only_local, is_given); local_one != only_local.end())
      return complain({(*local_one)->get_name() + " is for local runs, and the other options name a server's"});
    return remote::rerun(typed->remote, typed->subject, typed->local.rerun_words, typed->local.full);
  });
}

void add_remote_commands(CLI::App& line, Chosen& chosen, const Shared& typed) {
  auto* status = line.add_subcommand("status", "Show a server's latest runs, or one run's jobs");
  add_subject(*status, *typed);
  status->add_flag("--wait", typed->waits, "First wait for the run to end");
  status->footer(examples({"paddock status", "paddock status --pull 12 --wait", "paddock status --run 7 --json"}));
  on_choice(status, chosen, [typed] { return remote::status(typed->remote, typed->subject, typed->waits); });

  auto* logs = line.add_subcommand("logs", "Print a job's log from a server");
  logs->add_option("JOB", typed->job, "Its id or, within a run, its name; by default, the run's first that failed");
  add_subject(*logs, *typed);
  logs->add_flag("-f,--follow", typed->waits, "Go on until the job ends, and exit 1 if it fails");
  logs->footer(examples({"paddock logs 41 --follow", "paddock logs --pull 12", "paddock logs --pull 12 'test (gpu)'"}));
  on_choice(logs, chosen, [typed] { return remote::logs(typed->remote, typed->subject, typed->job, typed->waits); });

  auto* cancel = line.add_subcommand("cancel", "Do `/cancel WORDS` on a server's run");
  cancel->add_option("WORDS", typed->local.rerun_words, "Job names between commas; by default, all");
  add_subject(*cancel, *typed);
  cancel->footer(examples({"paddock cancel --pull 12", "paddock cancel --run 7 benchmark"}));
  on_choice(cancel, chosen,
            [typed] { return remote::cancel(typed->remote, typed->subject, typed->local.rerun_words); });

  AdminOptions& order = typed->dispatch;
  auto* dispatch = line.add_subcommand("dispatch", "Start a workflow_dispatch workflow on a server");
  dispatch->add_option("WORKFLOW_FILE", order.name, "Its name in .paddock/workflows")->required();
  add_repository(*dispatch, order.repository);
  dispatch->add_option("--ref", order.ref, "A branch or tag; by default, the default branch")->type_name("REF");
  dispatch->add_option("--input", order.inputs, "One of its inputs")->type_name("K=V")->allow_extra_args(false);
  auto* server = add_remote_options(*dispatch, typed->remote);
  dispatch->add_option("--config", order.config, "On the server's host, its server file")
      ->type_name("FILE")
      ->excludes(server)
      ->needs("--repo");
  dispatch->footer(examples({"paddock dispatch nightly.yml --ref develop --input cuda=12",
                             "paddock dispatch nightly.yml --config server.yml --repo acme/tensor"}));
  on_choice(dispatch, chosen, [typed] {
    typed->dispatch.json = typed->remote.json;
    return typed->dispatch.config.empty() ? remote::dispatch(typed->remote, typed->dispatch)
                                          : dispatch_workflow(typed->dispatch);
  });
}

}  // namespace

CLI::Option* add_remote_options(CLI::App& command, remote::Options& options) {
  auto* server =
      command.add_option("--server", options.server, "The server; by default, PADDOCK_SERVER")->type_name("URL");
  command
      .add_option("--token-file", options.token_file,
                  "Holds your token; by default, PADDOCK_TOKEN or the file that PADDOCK_TOKEN_FILE names")
      ->type_name("FILE");
  command.add_option("--ca-file", options.ca_file, "Certificates to trust beside the system's")->type_name("FILE");
  command.add_flag("--json", options.json, "Print the result as JSON, and all else to standard error");
  return server;
}

void add_run_commands(CLI::App& line, Chosen& chosen) {
  const auto typed = std::make_shared<Typed>();
  add_local_commands(line, chosen, typed);
  add_rerun(line, chosen, typed);
  add_remote_commands(line, chosen, typed);
}

}  // namespace paddock::app

// The two daemons, and the secrets, tokens and runners that a server keeps.
#include <re2/re2.h>

#include "app/api/tokens.hpp"
#include "app/cluster_runner.hpp"
#include "app/command_line/areas.hpp"
#include "app/exit.hpp"

namespace paddock::app {
namespace {

CLI::Option* add_config(CLI::App* command, fs::path& config, const std::string& meaning = "The server file") {
  return command->add_option("--config", config, meaning)->type_name("FILE");
}

void add_daemons(CLI::App& line, Chosen& chosen) {
  const auto config = std::make_shared<fs::path>();
  auto* server = line.add_subcommand("serve", "Run the server");
  add_config(server, *config)->required();
  server->footer(examples({"paddock serve --config server.yml"}));
  on_choice(server, chosen, [config] { return serve(*config); });

  auto* runner = line.add_subcommand("runner", "Run the daemon on a hardware host");
  auto* file = add_config(runner, *config, "The runner file");
  auto* one_job =
      runner->add_flag("--one-job")->description("What a cluster's runner starts on a node")->excludes(file);
  runner->footer(examples({"paddock runner --config runner.yml"}));
  on_choice(runner, chosen, [config, file, one_job] {
    if (*one_job) return run_one_job_runner();
    return *file ? run_runner(*config) : complain({"--config is required"});
  });
}

void add_secrets(CLI::App& line, Chosen& chosen) {
  const auto options = std::make_shared<AdminOptions>();
  auto* secret = line.add_subcommand("secret", "Manage a repository's secrets and variables, on the server's host")
                     ->require_subcommand(1);
  const auto add = [&](const char* name, const char* meaning, int (*action)(const AdminOptions&)) {
    auto* command = secret->add_subcommand(name, meaning);
    add_config(command, options->config)->required();
    command->add_option("--repo", options->repository, "The repository")->type_name("OWNER/NAME")->required();
    command->add_flag("--var", options->is_variable, "Variables, for `vars`, in place of secrets");
    if (action != list_secrets) command->add_option("NAME", options->name, "Letters, digits and _")->required();
    on_choice(command, chosen, [options, action] { return action(*options); });
  };
  secret->footer(examples({"paddock secret set PYPI_TOKEN --config server.yml --repo acme/tensor < token.txt",
                           "paddock secret list --var --config server.yml --repo acme/tensor"}));
  add("set", "Set one to what standard input holds", set_secret);
  add("list", "List their names", list_secrets);
  add("remove", "Remove one", remove_secret);
}

void add_tokens(CLI::App& line, Chosen& chosen) {
  const auto options = std::make_shared<TokenOptions>(TokenOptions{.days = api::default_token_days});
  auto* token = line.add_subcommand("token", "Manage the API's tokens, on the server's host")->require_subcommand(1);
  token->footer(examples({"paddock token create deploy --config server.yml > deploy.token",
                          "paddock token create laptop --user alice --days 30 --config server.yml",
                          "paddock token revoke 3 --config server.yml"}));
  const auto add = [&](const char* name, const char* meaning, int (*action)(const TokenOptions&)) {
    auto* command = token->add_subcommand(name, meaning);
    add_config(command, options->config)->required();
    command->add_flag("--json", options->json, "Print the result as JSON");
    on_choice(command, chosen, [options, action] { return action(*options); });
    return command;
  };
  auto* create = add("create", "Make one, and print it this once", create_token);
  create->add_option("NAME", options->name, "What it is for")->required();
  // An empty variable in a script must not turn a person's token into the host's.
  create->add_option("--user", options->user, "Give it this person's rights on GitHub, and not every right")
      ->type_name("LOGIN")
      ->check([](const std::string& login) { return login.empty() ? "the login is empty" : ""; });
  create->add_option("--days", options->days, "How long it lasts; 90 by default")->type_name("N");
  add("list", "List everyone's", list_tokens);
  add("revoke", "Revoke one", revoke_token)->add_option("ID", options->id, "As `list` gives it")->required();
}

struct TypedRunners {
  fs::path config;
  remote::Options remote;
  RunnerOptions order;
  std::string card;
};

int order_with(TypedRunners typed, std::string verb, bool takes_card) {
  typed.order.verb = std::move(verb);
  if (takes_card &&
      !RE2::FullMatch(ascii_lower(typed.card), R"(([a-z]+)[: ](\d{1,6}))", &typed.order.kind, &typed.order.index))
    return complain({fmt::format("{} is not a card; name one like gpu:0", quote(typed.card))});
  return typed.config.empty() ? remote::order_runner(typed.remote, typed.order)
                              : order_runner(typed.config, typed.order, typed.remote.json);
}

void add_runners(CLI::App& line, Chosen& chosen) {
  const auto typed = std::make_shared<TypedRunners>();
  auto* runners = line.add_subcommand("runners", "List a server's runners and cards, or take them out of service");
  runners->require_subcommand(0, 1);
  auto* server = add_remote_options(*runners, typed->remote);
  add_config(runners, typed->config, "On the server's host, its server file")->excludes(server);
  runners->footer(
      examples({"paddock runners", "paddock runners drain gpu-01 --reason 'driver update'",
                "paddock runners withdraw gpu-01 gpu:3", "paddock runners revoke gpu-01 --config server.yml"}));
  on_choice(runners, chosen, [typed] {
    return typed->config.empty() ? remote::list_runners(typed->remote)
                                 : list_runners(typed->config, typed->remote.json);
  });

  const auto add = [&](const std::string& verb, const char* meaning, bool takes_card) {
    auto* command = runners->add_subcommand(verb, meaning)->fallthrough();
    command->add_option("NAME", typed->order.name, "The runner")->required();
    if (takes_card) command->add_option("CARD", typed->card, "Its kind and index, as in gpu:3")->required();
    command->add_option("--reason", typed->order.reason, "Why, for others to see")->type_name("TEXT");
    on_choice(command, chosen, [typed, verb, takes_card] { return order_with(*typed, verb, takes_card); });
  };
  add("drain", "Let a runner finish its jobs and take no more", false);
  add("resume", "Let a drained runner take jobs again", false);
  add("withdraw", "Let a card finish its job and take no more", true);
  add("restore", "Let a withdrawn card take jobs again", true);
  add("revoke", "Revoke a runner's credential", false);
}

}  // namespace

void add_server_commands(CLI::App& line, Chosen& chosen) {
  add_runners(line, chosen);
  add_daemons(line, chosen);
  add_secrets(line, chosen);
  add_tokens(line, chosen);
}

}  // namespace paddock::app

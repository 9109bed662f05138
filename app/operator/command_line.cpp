#include "app/operator/command_line.hpp"

#include <CLI/CLI.hpp>

#include "app/exit.hpp"
#include "app/operator/commands.hpp"
#include "app/operator/completion.hpp"

namespace paddock::app {
namespace {

using Chosen = std::function<int()>;

// Gives the command's options, which live as long as it does.
template <class Options>
Options& bind_command(CLI::App& command, Chosen& chosen, int (*carry_out)(const Options&)) {
  const auto options = std::make_shared<Options>();
  command.callback([&chosen, options, carry_out] { chosen = [options, carry_out] { return carry_out(*options); }; });
  return *options;
}

void add_setup(CLI::App& line, Chosen& chosen) {
  CLI::App& command = *line.add_subcommand("setup", "Create the GitHub App, and write the server file and its secrets");
  auto& options = bind_command(command, chosen, set_up);
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    return command.add_option(name, value, help)->type_name(type);
  };
  add("--owner", options.owner, "ACCOUNT", "The organisation whose repositories are served")->required();
  add("--public-url", options.public_url, "URL", "Where GitHub and people will reach the server")->required();
  add("--config", options.config, "FILE",
      "The server file to write, with its secrets beside it; server.yml by default");
  command.add_flag("--personal", options.is_personal, "The owner is your own account, and no organisation");
  command.add_flag("--backports", options.backports, "Also ask to push branches, for /cherry-pick and /revert");
  command.add_flag("--teams", options.teams, "Also ask to read teams, for a policy that names them");
  add("--name", options.name, "NAME", "The App's name; by default, Paddock and the owner");
  add("--listen", options.listen, "ADDRESS", "Where the server will listen; 127.0.0.1:8080 by default");
  add("--data", options.data, "DIR", "Its data; /var/lib/paddock for a file in /etc, and otherwise beside the file");
  add("--git-url", options.git_url, "URL", "For GitHub Enterprise, https://HOST");
  add("--api-url", options.api_url, "URL", "Its API; by default, /api/v3 there");
  add("--ca-file", options.ca_file, "FILE", "Certificates to trust beside the system's");
  add("--port", options.port, "PORT", "The loopback port for the browser; any free one by default")
      ->check(CLI::Range(0, 65535).description(""));
  command.footer(R"(Examples:
  paddock setup --owner acme --public-url https://ci.example.org
  sudo paddock setup --owner acme --public-url https://ci.example.org --config /etc/paddock/server.yml --backports)");
}

void add_doctor(CLI::App& line, Chosen& chosen) {
  CLI::App& command = *line.add_subcommand("doctor", "Check a server or a runner, and say how to fix what is wrong");
  auto& options = bind_command(command, chosen, run_doctor);
  auto* config = command.add_option("--config", options.config, "The server file")->type_name("FILE");
  command.add_option("--runner", options.runner_file, "The runner file")->type_name("FILE");
  command.add_option("--repo", options.repositories, "Check only this repository; may be repeated")
      ->type_name("OWNER/NAME")
      ->allow_extra_args(false)
      ->needs(config);
  command.add_flag("--json", options.json, "Print the findings as JSON");
  command.footer(R"(Examples:
  sudo -u paddock paddock doctor --config /etc/paddock/server.yml
  sudo -u paddock-runner paddock doctor --runner /etc/paddock-runner/runner.yml --json)");
}

void add_backup(CLI::App& line, Chosen& chosen) {
  CLI::App& saver = *line.add_subcommand("backup", "Write a server's data to an archive, while it runs or not");
  auto& saving = bind_command(saver, chosen, back_up);
  saver.add_option("--config", saving.config, "The server file")->type_name("FILE")->required();
  saver.add_flag("--with-key", saving.with_key, "Include the key, so that the archive's reader can open its secrets");
  saver.add_option("ARCHIVE", saving.archive, "A file that does not exist yet")->type_name("FILE")->required();
  saver.footer("Example:\n  paddock backup --config /etc/paddock/server.yml /backups/paddock-$(date +%F).tar.zst");

  CLI::App& restorer = *line.add_subcommand("restore", "Fill a stopped server's empty data folder from a backup");
  auto& restoring = bind_command(restorer, chosen, restore);
  restorer.add_option("--config", restoring.config, "The server file")->type_name("FILE")->required();
  restorer.add_flag("--without-secrets", restoring.without_secrets, "Drop the secrets, where their key is lost");
  restorer.add_option("ARCHIVE", restoring.archive, "What `paddock backup` wrote")->type_name("FILE")->required();
  restorer.footer("Example:\n  paddock restore --config /etc/paddock/server.yml /backups/paddock-2027-01-02.tar.zst");
}

Completion::Value value_of(const CLI::Option& option) {
  if (option.get_items_expected_max() == 0) return Completion::Value::none;
  const std::string hint = option.get_type_name() + (option.get_positional() ? " " + option.get_name() : "");
  if (hint.starts_with("DIR")) return Completion::Value::folder;
  return hint.contains("FILE") || hint.contains("PATH") ? Completion::Value::file : Completion::Value::text;
}

void describe(const CLI::App& command, const std::string& path, std::vector<Completion>& all) {
  Completion own{.path = path};
  const CLI::App* level = &command;
  for (bool goes_on = true; goes_on && level != nullptr; level = level->get_parent()) {
    for (const CLI::Option* option : level->get_options()) {
      if (level == &command && option->get_positional() && value_of(*option) == Completion::Value::file)
        own.takes_files = true;
      for (const auto& name : option->get_lnames()) {
        if (std::ranges::count(own.options, "--" + name, &Completion::Word::text) == 0)
          own.options.push_back({"--" + name, option->get_description(), value_of(*option)});
      }
    }
    goes_on = level->get_fallthrough();
  }
  const auto children = command.get_subcommands([](const CLI::App* child) { return !child->get_group().empty(); });
  for (const CLI::App* child : children) own.commands.push_back({child->get_name(), child->get_description()});
  all.push_back(std::move(own));
  for (const CLI::App* child : children) describe(*child, path + " " + child->get_name(), all);
}

void add_completion(CLI::App& line, Chosen& chosen) {
  CLI::App& command = *line.add_subcommand("completion", "Print a shell's completion script")->require_subcommand(1);
  for (const auto& [shell, write] : {std::pair{"bash", &bash_script}, {"zsh", &zsh_script}, {"fish", &fish_script}}) {
    command.add_subcommand(shell, fmt::format("For {}", shell))->callback([&line, &chosen, write] {
      chosen = [&line, write] {
        std::vector<Completion> all;
        describe(line, line.get_name(), all);
        fmt::print("{}", write(all));
        return success;
      };
    });
  }
  command.footer(R"(Examples:
  source <(paddock completion bash)     # in ~/.bashrc
  source <(paddock completion zsh)      # in ~/.zshrc, after compinit
  paddock completion fish | source      # in ~/.config/fish/config.fish)");
}

}  // namespace

void add_operator_commands(CLI::App& line, std::function<int()>& chosen) {
  add_setup(line, chosen);
  add_doctor(line, chosen);
  add_backup(line, chosen);
  add_completion(line, chosen);
}

}  // namespace paddock::app

#include "bot/commands/commands.hpp"

#include "base/text/unicode.hpp"

#include <algorithm>
#include <array>

namespace paddock::bot {

std::span<const CommandSpec* const> all_commands() {
  static constexpr std::array commands{&rerun_command,   &cancel_command,      &ok_to_test_command,
                                       &skip_ci_command, &cherry_pick_command, &revert_command};
  return commands;
}

const CommandSpec* find_command(std::string_view name) {
  const auto found = std::ranges::find(all_commands(), name, &CommandSpec::name);
  return found == all_commands().end() ? nullptr : *found;
}

std::optional<workflows::Command> command_in_label(const std::string& label) {
  const auto colon = label.find(':');
  if (colon == std::string::npos) return std::nullopt;
  const std::string name = fold(trim(std::string_view{label}.substr(0, colon)));
  const std::string_view arguments = trim(std::string_view{label}.substr(colon + 1));
  if (name == skip_ci_command.name) return workflows::Command{name, fold(arguments)};
  if (name == cherry_pick_command.name) return workflows::Command{name, std::string{arguments}};
  return std::nullopt;
}

std::vector<workflows::Command> known_commands(std::string_view markdown) {
  auto commands = workflows::find_commands(markdown);
  std::erase_if(commands, [](const auto& command) { return find_command(command.name) == nullptr; });
  return commands;
}

}  // namespace paddock::bot

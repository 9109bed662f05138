#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "workflows/rerun/comment.hpp"

namespace paddock::bot {

struct Request;

struct CommandSpec {
  enum class Who { author_and_writers, writers, allowed_to_waive };

  std::string_view name;
  std::string_view usage;
  std::string_view summary;
  Who who;
  bool needs_jobs = false;
  bool needs_branches = false;
  bool needs_open_pull = true;
  void (*run)(Request& request, const workflows::Command& command);
};

extern const CommandSpec rerun_command;
extern const CommandSpec cancel_command;
extern const CommandSpec ok_to_test_command;
extern const CommandSpec skip_ci_command;
extern const CommandSpec cherry_pick_command;
extern const CommandSpec revert_command;

std::span<const CommandSpec* const> all_commands();
const CommandSpec* find_command(std::string_view name);

// What a label such as `skip-ci: NAME` asks for.
std::optional<workflows::Command> command_in_label(const std::string& label);

// Other slash commands may be meant for other bots.
std::vector<workflows::Command> known_commands(std::string_view markdown);

}  // namespace paddock::bot

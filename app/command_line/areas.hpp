#pragma once

#include <CLI/CLI.hpp>

#include "app/remote/remote.hpp"

// The commands and their options, by area. The one that is typed sets `chosen` from its callback.
namespace paddock::app {

using Chosen = std::function<int()>;

void add_run_commands(CLI::App& line, Chosen& chosen);
void add_server_commands(CLI::App& line, Chosen& chosen);

// Gives --server.
CLI::Option* add_remote_options(CLI::App& command, remote::Options& options);

inline std::string examples(const Strings& lines) { return "Examples:\n  " + join(lines, "\n  "); }

// A command's callback comes after its subcommand's, and leaves that one's choice alone.
inline void on_choice(CLI::App* command, Chosen& chosen, Chosen action) {
  command->callback([&chosen, action = std::move(action)] {
    if (!chosen) chosen = action;
  });
}

}  // namespace paddock::app

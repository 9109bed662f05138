#pragma once

#include "base/system/process.hpp"

namespace paddock::testing {

// A test step's `run`: a shell command, to the end of which arguments are added.
struct Command {
  std::string run;
  fs::path folder;
  std::string shown_folder;  // As the workflow gives it; empty for the workspace.

  Strings variables;  // The workflow's NAME=VALUE that the command leans on.

  Launch launch(const Strings& arguments, Environment environment) const;
  // What a person would type in their own checkout, on one line.
  std::string line(const Strings& arguments) const;
  std::string within_folder(const std::string& line) const;
};

// Writes our Python modules to a folder.
Result<> write_python_modules(const fs::path& folder);

// Starts the command so that its Python finds those modules, after the user's own.
Launch launch_python(Command command, const Strings& arguments, Environment environment, const fs::path& modules);

}  // namespace paddock::testing

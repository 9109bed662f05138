#pragma once

#include <string>

namespace paddock::app {

struct CaseOptions {
  std::string python = "python3";  // A shell command.
  std::string device = "cpu";
  std::string reference;  // Empty for cpu on a card, and none on a CPU.
  std::string mapping;
  bool derived = false;
  std::string line;
};

// `paddock case`: runs one tensor case as paddock/test does. Gives the exit code.
int run_case(const CaseOptions& options);

}  // namespace paddock::app

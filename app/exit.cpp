#include "app/exit.hpp"

#include <cstdio>
#include <cstdlib>

#include "base/json.hpp"
#include "base/text/unicode.hpp"

namespace paddock::app {

int complain(const Error& error, ExitCode code) {
  // Diagnostics begin with their own file and line.
  fmt::print(stderr, "{}{}\n", error.message.contains(": error: ") ? "" : "paddock: ", trim(error.message));
  return code;
}

void print_message(const std::string& message, bool json) {
  if (json) return fmt::print("{}\n", dump_json({{"message", message}}));
  for (const auto& line : split(message, "\n")) fmt::print("{}\n", printable(line));
}

void leave(int code) {
  std::fflush(nullptr);
  std::_Exit(code);
}

}  // namespace paddock::app

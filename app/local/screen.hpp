#pragma once

#include "base/system/terminal.hpp"
#include "base/text/text.hpp"

namespace paddock::app {

// Text that scrolls and, on a terminal, a few lines of status that stay below it.
class Screen {
 public:
  explicit Screen(std::FILE* stream) : terminal(stream), stream_(stream) {}

  void write(std::string_view lines) const;
  // With no lines, it is gone.
  void set_status(const Strings& lines);

  const Terminal terminal;

 private:
  std::FILE* stream_;
  std::string status_;  // The bytes that draw it.
};

}  // namespace paddock::app

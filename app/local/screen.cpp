#include "app/local/screen.hpp"

#include <fmt/format.h>

namespace paddock::app {

// The cursor rests at the start of the status, so whatever else is printed simply takes its place.
void Screen::write(std::string_view lines) const {
  if (terminal.is_live()) {
    fmt::print(stream_, "\r\x1b[J{}{}", lines, status_);
  } else {
    std::fwrite(lines.data(), 1, lines.size(), stream_);
  }
  std::fflush(stream_);
}

void Screen::set_status(const Strings& lines) {
  if (!terminal.is_live()) return;
  // With wrapping off, each takes one row however long it is.
  status_ = lines.empty() ? "" : fmt::format("\x1b[?7l\n{}\x1b[?7h\x1b[{}A\r", join(lines, "\n"), lines.size());
  write("");
}

}  // namespace paddock::app

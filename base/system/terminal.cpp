#include "base/system/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/system/process.hpp"
#include "base/text/controls.hpp"

namespace paddock {

Terminal::Terminal(std::FILE* stream)
    : descriptor_(::fileno(stream)),
      is_live_(::isatty(descriptor_) == 1 && environment_variable("TERM") != "dumb"),
      refuses_colour_(!environment_variable("NO_COLOR").empty()) {}

int Terminal::rows() const {
  winsize size{};
  return ::ioctl(descriptor_, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 ? size.ws_row : 24;
}

std::string Terminal::paint(Colour colour, std::string_view text) const {
  return has_colour() ? fmt::format("\x1b[{}m{}\x1b[0m", std::to_underlying(colour), text) : std::string{text};
}

std::string Terminal::tame(std::string_view line) const {
  while (line.ends_with('\r')) line.remove_suffix(1);
  line.remove_prefix(line.rfind('\r') + 1);  // Of a progress bar, its last state stays.
  const std::string text = without_controls(line, has_colour() ? Colours::keep : Colours::drop);
  return text.contains('\x1b') ? text + "\x1b[0m" : text;
}

}  // namespace paddock

#include "base/system/terminal.hpp"

#include <re2/re2.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/system/process.hpp"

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
  std::string text{line.substr(line.rfind('\r') + 1)};  // Of a progress bar, its last state.
  if (std::ranges::none_of(text, [](unsigned char c) { return c < ' ' && c != '\t'; })) return text;
  static const RE2 control{
      R"((\x1b\[[\d;:]*m)|\x1b\[[ -?]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|[\x00-\x08\x0b-\x1f])",
      RE2::Latin1};
  RE2::GlobalReplace(&text, control, has_colour() ? R"(\1)" : "");
  return has_colour() ? text + "\x1b[0m" : text;
}

}  // namespace paddock

#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace paddock {

enum class Colour { bold = 1, faint = 2, red = 31, green = 32, yellow = 33, blue = 34, magenta = 35, cyan = 36 };

// What an output stream can show.
class Terminal {
 public:
  explicit Terminal(std::FILE* stream);

  bool is_live() const { return is_live_; }  // Its cursor can be moved.
  bool has_colour() const { return is_live_ && !refuses_colour_; }
  int rows() const;

  std::string paint(Colour colour, std::string_view text) const;
  // Another program's line, without what would move the cursor, or colours where NO_COLOR is set.
  std::string tame(std::string_view line) const;
  bool needs_taming() const { return is_live_ || refuses_colour_; }

 private:
  int descriptor_;
  bool is_live_;
  bool refuses_colour_;
};

}  // namespace paddock

#pragma once

#include <string>
#include <string_view>

namespace paddock {

enum class Colours { drop, keep };

// Less all that could steer a terminal: escape sequences, and C0 and C1 controls other than tab and line feed.
std::string without_controls(std::string_view text, Colours colours = Colours::drop);

}  // namespace paddock

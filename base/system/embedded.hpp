#pragma once

#include <string_view>

namespace paddock {

// A file that CMakeLists.txt's embed_folder() has made part of the program.
struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};

}  // namespace paddock

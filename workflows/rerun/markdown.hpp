#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace paddock::workflows {

// A line of a comment as its reader sees it, with case and width folded.
struct TextLine {
  std::string text;
  std::string prose;  // The same bytes, but with a ` for each that is shown as code.
};

// The lines outside code blocks, quotes, images and HTML blocks.
std::vector<TextLine> plain_lines(std::string_view markdown);

}  // namespace paddock::workflows

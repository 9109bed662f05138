#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

struct cmark_node;

namespace paddock::workflows {

// Gives each node in order, but none within one for which `enter` is false. Hostile markup cannot make it slow.
void walk_markdown(std::string_view markdown, const std::function<bool(cmark_node*)>& enter);

// A line of a comment as its reader sees it, with case and width folded.
struct TextLine {
  std::string text;
  std::string prose;  // The same bytes, but with a ` for each that is shown as code.
};

// The lines outside code blocks, quotes, images and HTML blocks.
std::vector<TextLine> plain_lines(std::string_view markdown);

}  // namespace paddock::workflows

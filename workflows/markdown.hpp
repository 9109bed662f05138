#pragma once

#include <functional>
#include <string>
#include <string_view>

struct cmark_node;

namespace paddock::workflows {

// Gives each node in order, but none within one for which `enter` is false. Hostile markup cannot make it slow.
void walk_markdown(std::string_view markdown, const std::function<bool(cmark_node*)>& enter);

// cmark takes an inline HTML comment for text if it has "--" in it, as one with --full does. One may span nodes.
std::string outside_comments(std::string_view text, bool& in_comment);

}  // namespace paddock::workflows

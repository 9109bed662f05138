#include "workflows/rerun/markdown.hpp"

#include <cmark-gfm.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text/unicode.hpp"
#include "workflows/markdown.hpp"

namespace paddock::workflows {
namespace {

class LineCollector {
 public:
  // False for a node whose contents hold no commands.
  bool enter(cmark_node* node) {
    switch (cmark_node_get_type(node)) {
      case CMARK_NODE_BLOCK_QUOTE:
      case CMARK_NODE_IMAGE: return false;
      case CMARK_NODE_PARAGRAPH:
      case CMARK_NODE_HEADING: in_html_comment_ = false; [[fallthrough]];
      case CMARK_NODE_SOFTBREAK:
      case CMARK_NODE_LINEBREAK: lines_.emplace_back(); break;
      case CMARK_NODE_TEXT: add(outside_comments(cmark_node_get_literal(node), in_html_comment_), false); break;
      case CMARK_NODE_CODE: add(in_html_comment_ ? "" : cmark_node_get_literal(node), true); break;
      case CMARK_NODE_HTML_INLINE:
      case CMARK_NODE_HTML_BLOCK: follow_tags(cmark_node_get_literal(node)); break;
      default: break;
    }
    return true;
  }

  std::vector<TextLine> finish() { return std::move(lines_); }

 private:
  void add(std::string_view text, bool is_code) {
    auto folded = fold(text);
    std::ranges::replace(folded, '\n', ' ');  // From &#10;, which shows as a space.
    lines_.back().text += folded;
    lines_.back().prose += is_code || open_tags_ > 0 ? std::string(folded.size(), '`') : folded;
  }

  // Code and quotes may be written in HTML too, around text that cmark sees as plain.
  void follow_tags(re2::StringPiece html) {
    static const RE2 tag{R"((?is)<!--.*?(?:-->|$)|<(/?)(code|pre|kbd|samp|tt|blockquote|br)[\s/>])"};
    std::string slash;
    std::string name;
    while (RE2::FindAndConsume(&html, tag, &slash, &name)) {
      if (equals_ignoring_case(name, "br")) {
        lines_.emplace_back();
      } else if (!name.empty()) {
        open_tags_ = std::max(0, open_tags_ + (slash.empty() ? 1 : -1));
      }
    }
  }

  std::vector<TextLine> lines_{1};
  int open_tags_ = 0;
  bool in_html_comment_ = false;
};

}  // namespace

std::vector<TextLine> plain_lines(std::string_view markdown) {
  LineCollector collector;
  walk_markdown(markdown, [&](cmark_node* node) { return collector.enter(node); });
  return collector.finish();
}

}  // namespace paddock::workflows

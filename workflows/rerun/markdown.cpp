#include "workflows/rerun/markdown.hpp"

#include <cmark-gfm.h>
#include <re2/re2.h>

#include <algorithm>
#include <memory>

#include "base/text/unicode.hpp"

namespace paddock::workflows {
namespace {

// cmark-gfm 0.29 takes quadratic time over images, over "<?" and "<!" that are never closed, and over deeply nested
// lists and quotes. Past counts that no real comment reaches, these become plain text.
std::string without_costly_markup(std::string_view markdown) {
  constexpr int max_openers = 200;
  constexpr std::size_t max_margin_bytes = 100;
  std::string text{markdown};
  int openers = 0;
  std::size_t line_start = 0;
  bool in_margin = true;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto rest = markdown.substr(i);
    const bool opens =
        rest.starts_with("![") || rest.starts_with("<?") || (rest.starts_with("<!") && !rest.starts_with("<!--"));
    if (opens && ++openers > max_openers) text[i] = '%';
    if (rest[0] == '\n' || rest[0] == '\r') {
      line_start = i + 1;
      in_margin = true;
    } else if (in_margin) {
      const bool nests = rest[0] == '>' || rest.starts_with(' ') || rest.starts_with('\t');
      if (nests && i - line_start > max_margin_bytes && !trim(rest.substr(0, 2)).empty()) text[i] = '%';
      in_margin = std::string_view{" \t>-+*.)0123456789"}.contains(text[i]);
    }
  }
  return text;
}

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
      case CMARK_NODE_TEXT: add_text(cmark_node_get_literal(node)); break;
      case CMARK_NODE_CODE: add(cmark_node_get_literal(node), true); break;
      case CMARK_NODE_HTML_INLINE:
      case CMARK_NODE_HTML_BLOCK: follow_tags(cmark_node_get_literal(node)); break;
      default: break;
    }
    return true;
  }

  std::vector<TextLine> finish() { return std::move(lines_); }

 private:
  void add(std::string_view text, bool is_code) {
    if (in_html_comment_) return;
    const auto folded = fold(text);
    lines_.back().text += folded;
    lines_.back().prose += is_code || open_tags_ > 0 ? std::string(folded.size(), '`') : folded;
  }

  // cmark takes an inline comment for text if it has "--" in it, as one with --full does.
  void add_text(std::string_view text) {
    for (;;) {
      const std::string_view marker = in_html_comment_ ? "-->" : "<!--";
      const auto found = text.find(marker);
      add(text.substr(0, found), false);
      if (found == std::string_view::npos) return;
      in_html_comment_ = !in_html_comment_;
      text.remove_prefix(found + marker.size());
    }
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

void walk_markdown(std::string_view markdown, const std::function<bool(cmark_node*)>& enter) {
  const auto text = without_costly_markup(markdown);
  const std::unique_ptr<cmark_node, decltype(&cmark_node_free)> document{
      cmark_parse_document(text.data(), text.size(), CMARK_OPT_VALIDATE_UTF8), &cmark_node_free};
  const std::unique_ptr<cmark_iter, decltype(&cmark_iter_free)> walk{cmark_iter_new(document.get()), &cmark_iter_free};
  for (cmark_event_type event{}; (event = cmark_iter_next(walk.get())) != CMARK_EVENT_DONE;) {
    cmark_node* node = cmark_iter_get_node(walk.get());
    if (event == CMARK_EVENT_ENTER && !enter(node)) cmark_iter_reset(walk.get(), node, CMARK_EVENT_EXIT);
  }
}

std::vector<TextLine> plain_lines(std::string_view markdown) {
  LineCollector collector;
  walk_markdown(markdown, [&](cmark_node* node) { return collector.enter(node); });
  return collector.finish();
}

}  // namespace paddock::workflows

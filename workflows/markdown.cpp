#include "workflows/markdown.hpp"

#include <cmark-gfm.h>

#include <memory>

#include "base/text/text.hpp"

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

std::string outside_comments(std::string_view text, bool& in_comment) {
  for (std::string shown;; in_comment = !in_comment) {
    const std::string_view marker = in_comment ? "-->" : "<!--";
    const auto found = text.find(marker);
    if (!in_comment) shown += text.substr(0, found);
    if (found == std::string_view::npos) return shown;
    text.remove_prefix(found + marker.size());
  }
}

}  // namespace paddock::workflows

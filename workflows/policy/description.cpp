#include "workflows/policy/description.hpp"

#include <cmark-gfm.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/text/unicode.hpp"
#include "workflows/markdown.hpp"

namespace paddock::workflows {
namespace {

constexpr int deepest_level = 6;

struct Line {
  std::string text;
  int level = 0;            // Of a heading.
  bool may_be_one = false;  // It is a heading only if it is one that we look for: it is bold, say.
  bool is_code = false;
  Strings links;
};

class LineReader {
 public:
  void enter(cmark_node* node) {
    switch (cmark_node_get_type(node)) {
      case CMARK_NODE_HEADING:
        start_block();
        // An answer with a rule under it reads as an underlined heading.
        lines_.back().may_be_one = cmark_node_get_end_line(node) > cmark_node_get_start_line(node);
        if (!lines_.back().may_be_one) lines_.back().level = cmark_node_get_heading_level(node);
        underlined_ = lines_.back().may_be_one;
        break;
      case CMARK_NODE_PARAGRAPH: start_block(); break;
      case CMARK_NODE_SOFTBREAK:
      case CMARK_NODE_LINEBREAK: lines_.push_back({.may_be_one = underlined_}); break;
      case CMARK_NODE_STRONG: lines_.back().may_be_one |= lines_.back().text.empty(); break;
      case CMARK_NODE_TEXT: add_text(cmark_node_get_literal(node)); break;
      case CMARK_NODE_CODE: lines_.back().text += in_comment_ ? "" : cmark_node_get_literal(node); break;
      case CMARK_NODE_CODE_BLOCK:
        for (auto& text : split(cmark_node_get_literal(node), "\n"))
          lines_.push_back({.text = std::move(text), .is_code = true});
        break;
      case CMARK_NODE_LINK:
      case CMARK_NODE_IMAGE:
        if (!in_comment_) lines_.back().links.emplace_back(cmark_node_get_url(node));
        break;
      case CMARK_NODE_HTML_BLOCK: start_block(); [[fallthrough]];
      case CMARK_NODE_HTML_INLINE: add_html(cmark_node_get_literal(node)); break;
      default: break;
    }
  }

  std::vector<Line> finish() { return std::move(lines_); }

 private:
  void start_block() {
    lines_.emplace_back();
    in_comment_ = underlined_ = false;
  }

  void add_text(std::string_view text) { lines_.back().text += outside_comments(text, in_comment_); }

  void add_html(re2::StringPiece html) {
    static const RE2 piece{R"((?is)<!--.*?(?:-->|$)|(</?[a-z][^<>]*>|\n)|&nbsp;|([^<\n&]+|.))"};
    static const RE2 heading{R"((?i)<h([1-6])\b)"};
    static const RE2 line_end{R"((?i)\n|</?(h[1-6]|br|p|li|div|summary)\b)"};
    static const RE2 address{R"((?i)\b(?:href|src)=["']?([^"'\s>]+))"};
    std::string tag;
    std::string text;
    while (!in_comment_ && RE2::Consume(&html, piece, &tag, &text)) {
      lines_.back().text += text;
      if (tag.empty()) continue;
      if (re2::StringPiece start{tag}; RE2::Consume(&start, line_end)) lines_.emplace_back();
      if (int level = 0; RE2::PartialMatch(tag, heading, &level)) lines_.back().level = level;
      if (RE2::PartialMatch(tag, address, &text)) lines_.back().links.push_back(text);
    }
  }

  std::vector<Line> lines_{1};
  bool in_comment_ = false;
  bool underlined_ = false;
};

std::vector<Line> read_lines(std::string_view markdown) {
  LineReader reader;
  walk_markdown(without_bom(markdown), [&](cmark_node* node) {
    reader.enter(node);
    return true;
  });
  return reader.finish();
}

struct Label {
  std::string key;
  std::string answer;  // What follows a colon on the heading's own line.
};

std::optional<Label> label_of(const Line& line, const std::set<std::string>& known) {
  // Without a space after it, # makes no heading in Markdown, but was meant to.
  if (line.is_code || (line.level == 0 && !line.may_be_one && !trim(line.text).starts_with('#'))) return std::nullopt;
  const std::string key = heading_key(line.text);
  if (known.contains(key)) return Label{key};
  for (const std::string_view mark : {":", "：", "?", "？"}) {
    const auto at = line.text.find(mark);
    if (at == std::string::npos) continue;
    if (std::string before = heading_key(line.text.substr(0, at)); known.contains(before))
      return Label{std::move(before), line.text.substr(at + mark.size())};
  }
  // A remark or a translation may follow, as in "Description (required)".
  const auto at = std::min({line.text.find('('), line.text.find("（"), line.text.find('/'), line.text.find('|')});
  if (std::string before = heading_key(line.text.substr(0, at)); known.contains(before))
    return Label{std::move(before)};
  return std::nullopt;
}

void add(Description::Section& section, const Line& line) {
  static const RE2 box{R"(\[([ xX]?)\](?:\s+|$))"};
  const std::string_view trimmed = trim(line.text);
  re2::StringPiece text{trimmed.data(), trimmed.size()};
  if (std::string tick; !line.is_code && RE2::Consume(&text, box, &tick) && trim(tick).empty()) return;
  std::ranges::copy(line.links, std::back_inserter(section.links));
  if (std::string shown{text.data(), text.size()}; !trim(fold(shown)).empty())
    section.lines.push_back(std::move(shown));
}

}  // namespace

Description::Description(std::string_view markdown, const Strings& headings) {
  std::set<std::string> known;
  for (const auto& heading : headings) known.insert(heading_key(heading));
  Section* section = nullptr;
  int level = 0;
  for (Line& line : read_lines(markdown)) {
    add(whole_, line);
    if (auto label = label_of(line, known)) {
      section = &sections_[label->key];
      level = line.level == 0 ? deepest_level : line.level;
      add(*section, {.text = std::move(label->answer)});
    } else if (line.level > 0) {
      if (line.level <= level) section = nullptr;  // A deeper one is part of the section, but is no answer.
    } else if (section != nullptr) {
      add(*section, line);
    }
  }
}

std::optional<Description::Section> Description::under(const Strings& headings) const {
  if (headings.empty()) return whole_;
  std::optional<Section> all;
  for (const auto& heading : headings) {
    const auto found = sections_.find(heading_key(heading));
    if (found == sections_.end()) continue;
    if (!all) all = Section{};
    std::ranges::copy(found->second.lines, std::back_inserter(all->lines));
    std::ranges::copy(found->second.links, std::back_inserter(all->links));
  }
  return all;
}

std::string heading_key(std::string_view heading) {
  static const RE2 emoji{R"(^\W*:\w+:)"};
  std::string text = fold(heading);
  RE2::Replace(&text, emoji, "");
  Strings words = alphanumeric_words(text);
  const bool is_numbered = words.size() > 1 && words.front().find_first_not_of("0123456789") == std::string::npos;
  return join(std::span{words}.subspan(is_numbered ? 1 : 0), " ");
}

Strings values_in(const Strings& lines) {
  static const RE2 separator{R"(、|[.。]+\s*$)"};
  Strings values;
  for (const auto& line : lines) {
    std::string text = fold(line);
    RE2::GlobalReplace(&text, separator, ",");
    for (const auto& value : split(text, ",;")) values.push_back(join(split(value, " \t"), " "));
  }
  return values;
}

std::string undecorated(std::string value) {
  static const RE2 decoration{R"(^(:\w+:|[^\pL\pN])+|\s*\(.*\)$)"};
  RE2::GlobalReplace(&value, decoration, "");
  return value;
}

bool gives_answer(const Strings& lines, const Strings& answers) {
  const Strings wanted = values_in(answers);
  // What the template takes for an answer must count as that answer here too.
  Strings values = values_in(lines);
  for (const auto& value : values_in(lines)) values.push_back(undecorated(value));
  return std::ranges::any_of(values, [&](const std::string& value) {
    const std::string words = join(alphanumeric_words(value), " ") + " ";
    return std::ranges::any_of(wanted, [&](const std::string& answer) {
      const std::string start = join(alphanumeric_words(answer), " ");
      if (start.empty()) return value.starts_with(answer);
      const bool has_no_spaces = static_cast<unsigned char>(start.back()) >= 0x80;  // As in Chinese.
      return words.starts_with(has_no_spaces ? start : start + " ");
    });
  });
}

}  // namespace paddock::workflows

#include "base/text/markdown.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text/controls.hpp"
#include "base/text/text.hpp"

namespace paddock::markdown {
namespace {

std::string fence_around(std::string_view text, std::size_t least) {
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  std::string fence(least, '`');
  return fence;
}

}  // namespace

std::string code(std::string_view text) {
  constexpr std::size_t longest = 320;
  std::string line = without_controls(utf8_head(text, longest));
  if (text.size() > longest) line += "…";
  std::ranges::replace(line, '\n', ' ');
  const std::string_view pad = line.empty() || line.starts_with('`') || line.ends_with('`') ? " " : "";
  return fmt::format("{0}{1}{2}{1}{0}", fence_around(line, 1), pad, line);
}

std::string code_list(std::span<const std::string> texts, std::size_t most) {
  Strings shown;
  for (const auto& text : texts.first(std::min(texts.size(), most))) shown.push_back(code(text));
  return join(shown, ", ") + (texts.size() > most ? fmt::format(" and {} more", texts.size() - most) : "");
}

std::string cell(std::string text) {
  RE2::GlobalReplace(&text, R"(\|)", "¦");
  return code(text);
}

std::string code_block(std::string_view text) {
  const std::string lines = without_controls(text);
  return fmt::format("{0}text\n{1}{2}{0}\n", fence_around(lines, 3), lines, lines.ends_with('\n') ? "" : "\n");
}

}  // namespace paddock::markdown

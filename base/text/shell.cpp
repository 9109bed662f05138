#include "base/text/shell.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace paddock {
namespace {

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7F'; }

}  // namespace

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || std::string_view{"_-+=.,/:@%"}.contains(c);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  if (std::ranges::none_of(word, is_control)) return "'" + boost::replace_all_copy(word, "'", R"('\'')") + "'";
  std::string escaped;
  for (const char c : word) {
    if (c == '\\' || c == '\'') escaped += '\\';
    escaped += c == '\n' ? "\\n" : is_control(c) ? fmt::format("\\x{:02x}", static_cast<int>(c)) : std::string{c};
  }
  return "$'" + escaped + "'";
}

std::string shell_words(const Strings& words) {
  Strings quoted;
  for (const auto& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

Result<Strings> split_words(std::string_view text, std::string_view quotes) {
  Strings words;
  bool in_word = false;
  char open = '\0';
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (open == '\0' && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (open != '\'' && text.substr(i).starts_with("\\\"")) {
      words.back() += text[++i];
    } else if (open == '\0' ? quotes.contains(c) : c == open) {
      open = open == '\0' ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (open != '\0') return fail("a quote is not closed in {}", quote(text));
  return words;
}

}  // namespace paddock

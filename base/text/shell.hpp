#pragma once

#include "base/result.hpp"
#include "base/text/text.hpp"

namespace paddock {

// For Bash: on one line, and quoted only where they need it.
std::string shell_word(const std::string& word);
std::string shell_words(const Strings& words);

// Splits at spaces outside any of these quotes. A backslash keeps a double quote.
Result<Strings> split_words(std::string_view text, std::string_view quotes);

}  // namespace paddock

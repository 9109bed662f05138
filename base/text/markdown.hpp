#pragma once

#include <span>
#include <string>
#include <string_view>

// Ways to show other people's text in Markdown so that it stays text: no mention, link, markup or command.
namespace paddock::markdown {

// On one line, and cut short if long.
std::string code(std::string_view text);

// The same within a table, where even in code a bar would end the cell.
std::string cell(std::string text);

// As code, between commas; only the first few of many.
std::string code_list(std::span<const std::string> texts, std::size_t most);

// Less terminal colours and control characters. Ends with a line break.
std::string code_block(std::string_view text);

}  // namespace paddock::markdown

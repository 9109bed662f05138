#include "workflows/rerun/comment.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "workflows/expression/lexer.hpp"
#include "workflows/rerun/markdown.hpp"

namespace paddock::workflows {
namespace {

constexpr std::string_view blanks = " \t";
constexpr auto nowhere = std::string_view::npos;

// How much of a line is left without its remark and closing full stop.
std::size_t meaningful_length(std::string_view prose) {
  prose = prose.substr(0, std::min(prose.find(" #"), prose.find("\t#")));
  prose = prose.substr(0, prose.find_last_not_of(blanks) + 1);
  for (const std::string_view stop : {".", "。"}) {
    while (prose.ends_with(stop)) prose.remove_suffix(stop.size());
  }
  return prose.size();
}

std::size_t skip_mentions(std::string_view prose) {
  auto at = prose.find_first_not_of(blanks);
  while (at != nowhere && prose[at] == '@') at = prose.find_first_not_of(" \t,:", prose.find_first_of(" \t,:", at));
  return at;
}

std::optional<Command> command_at(const TextLine& line, std::size_t slash) {
  auto rest = std::string_view{line.prose}.substr(slash + 1);
  rest = rest.substr(0, meaningful_length(rest));
  const auto word = rest.substr(0, rest.find_first_of(blanks));
  // These two are often typed as their labels are spelt.
  const auto name = word == "skip-ci:"                               ? "skip-ci"
                    : word == "cherry-pick:" || word == "cherrypick" ? "cherry-pick"
                                                                     : word;
  if (!is_identifier(name)) return std::nullopt;
  const auto arguments = std::string_view{line.text}.substr(slash + 1, rest.size()).substr(word.size());
  return Command{is_rerun_name(name) ? "re-run" : std::string{name}, std::string{trim(arguments)}};
}

// False in a path or a quotation. Scripts without spaces put a command straight after a letter.
bool may_precede_command(std::string_view before) {
  if (before.ends_with("“") || before.ends_with("‘") || before.ends_with("「")) return false;
  return static_cast<unsigned char>(before.back()) >= 0x80 || std::string_view{" \t,:;!"}.contains(before.back());
}

// The last /re-run in the line: the rest of the line after an earlier one cannot be a list of targets.
std::optional<Command> mid_line_rerun(const TextLine& line) {
  const std::string_view prose = line.prose;
  auto slash = nowhere;
  for (const std::string_view spelling : {"/re-run", "/rerun"}) {
    if (const auto found = prose.rfind(spelling); found != nowhere && (slash == nowhere || found > slash))
      slash = found;
  }
  if (slash == nowhere || slash == 0 || !may_precede_command(prose.substr(0, slash))) return std::nullopt;
  auto command = command_at(line, slash);
  if (!command || !is_rerun_name(command->name) || command->arguments.contains('?')) return std::nullopt;
  command->mid_line = true;
  return command;
}

std::optional<Command> command_in(const TextLine& line) {
  if (const auto start = skip_mentions(line.prose); start != nowhere && line.prose[start] == '/') {
    if (auto command = command_at(line, start)) return command;
  }
  return mid_line_rerun(line);
}

}  // namespace

std::vector<Command> find_commands(std::string_view markdown) {
  std::vector<Command> commands;
  if (!markdown.contains('/') && !markdown.contains("／")) return commands;
  std::map<std::string, std::vector<Command>> by_name;
  for (const auto& line : plain_lines(markdown)) {
    auto command = command_in(line);
    if (!command) continue;
    auto& earlier = by_name[command->name];
    if (earlier.size() > max_commands || std::ranges::find(earlier, *command) != earlier.end()) continue;
    command->over_limit = earlier.size() == max_commands;
    earlier.push_back(*command);
    commands.push_back(std::move(*command));
  }
  return commands;
}

}  // namespace paddock::workflows

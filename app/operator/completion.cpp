#include "app/operator/completion.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/text/shell.hpp"

// Each script follows the typed words down the tree, skipping options' values, and then offers what its command takes.
namespace paddock::app {
namespace {

using Value = Completion::Value;

// "PATH OPTION" for each option that takes one of these kinds of value.
Strings options_taking(std::span<const Completion> commands, std::initializer_list<Value> values) {
  Strings found;
  for (const auto& command : commands) {
    for (const auto& option : command.options) {
      if (std::ranges::count(values, option.value) > 0)
        found.push_back(shell_words({command.path + " " + option.text}));
    }
  }
  return found;
}

Strings options_with_values(std::span<const Completion> commands) {
  return options_taking(commands, {Value::text, Value::file, Value::folder});
}

Strings paths_of(std::span<const Completion> commands) {
  Strings paths;
  for (const auto& command : commands) paths.push_back(shell_words({command.path}));
  return paths;
}

// For bash and zsh. It leaves `command` set, and `option` too where a value is due.
std::string walk(std::span<const Completion> commands, std::string_view typed_words) {
  return fmt::format(R"sh(  local command=paddock option= word files=
  local -a verbs flags
  for word in {}; do
    if [[ -n $option ]]; then
      [[ $word == "=" ]] || option=
      continue
    fi
    case "$command $word" in
      {}) command="$command $word" ;;
      {}) option=$word ;;
    esac
  done
)sh",
                     typed_words, join(paths_of(commands), " | "), join(options_with_values(commands), " | "));
}

template <class Spell>
std::string choices(std::span<const Completion> commands, Spell spell) {
  const auto list = [&](const std::vector<Completion::Word>& words) {
    Strings spelt;
    for (const auto& word : words) spelt.push_back(spell(word));
    return shell_words(spelt);
  };
  std::string text = "  case $command in\n";
  for (const auto& command : commands) {
    text += fmt::format("    {}) verbs=({}); flags=({}); files={} ;;\n", shell_words({command.path}),
                        list(command.commands), list(command.options), command.takes_files ? "yes" : "");
  }
  return text + "  esac\n";
}

std::string fish_word(const std::string& text) {
  return "'" + boost::replace_all_copy(boost::replace_all_copy(text, "\\", "\\\\"), "'", "\\'") + "'";
}

}  // namespace

std::string bash_script(std::span<const Completion> commands) {
  return fmt::format(R"sh(_paddock() {{
{}{}  local typed=${{COMP_WORDS[COMP_CWORD]#=}}
  COMPREPLY=()
  if [[ -n $option ]]; then
    case "$command $option" in
      {}) mapfile -t COMPREPLY < <(compgen -f -- "$typed") ;;
      {}) mapfile -t COMPREPLY < <(compgen -d -- "$typed") ;;
    esac
  elif [[ $typed != -* && -n $files ]]; then
    mapfile -t COMPREPLY < <(compgen -f -- "$typed")
  elif [[ $typed != -* && ${{#verbs[@]}} -gt 0 ]]; then
    mapfile -t COMPREPLY < <(compgen -W "${{verbs[*]}}" -- "$typed")
  else
    mapfile -t COMPREPLY < <(compgen -W "${{flags[*]}}" -- "$typed")
  fi
}}
complete -o filenames -F _paddock paddock
)sh",
                     walk(commands, R"("${COMP_WORDS[@]:1:COMP_CWORD-1}")"),
                     choices(commands, [](const auto& word) { return word.text; }),
                     join(options_taking(commands, {Value::file}), " | "),
                     join(options_taking(commands, {Value::folder}), " | "));
}

std::string zsh_script(std::span<const Completion> commands) {
  return fmt::format(R"sh(#compdef paddock
_paddock() {{
{}{}  if [[ -n $option ]]; then
    case "$command $option" in
      {}) _files ;;
      {}) _files -/ ;;
    esac
  elif [[ $PREFIX != -* && -n $files ]]; then
    _files
  elif [[ $PREFIX != -* && $#verbs -gt 0 ]]; then
    _describe command verbs
  else
    _describe option flags
  fi
}}
if [[ $funcstack[1] == _paddock ]]; then _paddock "$@"; else compdef _paddock paddock; fi
)sh",
                     walk(commands, R"("${(@)words[2,CURRENT-1]}")"),
                     choices(commands, [](const auto& word) { return word.text + ":" + word.help; }),
                     join(options_taking(commands, {Value::file}), " | "),
                     join(options_taking(commands, {Value::folder}), " | "));
}

std::string fish_script(std::span<const Completion> commands) {
  std::string script = fmt::format(R"sh(function __paddock_at
    set -l so_far paddock
    set -l value_is_due
    for word in (commandline -opc)[2..]
        if test -n "$value_is_due"
            set value_is_due
        else if contains -- "$so_far $word" {}
            set so_far "$so_far $word"
        else if contains -- "$so_far $word" {}
            set value_is_due yes
        end
    end
    test "$so_far" = "$argv"
end
complete -c paddock -f
)sh",
                                   join(paths_of(commands), " "), join(options_with_values(commands), " "));
  for (const auto& command : commands) {
    const std::string start = fmt::format("complete -c paddock -n '__paddock_at {}'", command.path);
    if (command.takes_files) script += start + " -F\n";
    for (const auto& word : command.commands)
      script += fmt::format("{} -a {} -d {}\n", start, word.text, fish_word(word.help));
    for (const auto& word : command.options) {
      constexpr std::array values{"", " -x", " -r -F", " -x -a '(__fish_complete_directories)'"};
      script += fmt::format("{} -l {}{} -d {}\n", start, word.text.substr(2), values.at(std::to_underlying(word.value)),
                            fish_word(word.help));
    }
  }
  return script;
}

}  // namespace paddock::app

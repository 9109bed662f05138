#pragma once

#include <span>
#include <string>
#include <vector>

namespace paddock::app {

// What may follow one command.
struct Completion {
  enum class Value { none, text, file, folder };

  struct Word {
    std::string text;
    std::string help;
    Value value = Value::none;  // What must follow it in turn.
  };

  std::string path;  // "paddock secret set"
  std::vector<Word> commands;
  std::vector<Word> options;
  bool takes_files = false;
};

std::string bash_script(std::span<const Completion> commands);
std::string zsh_script(std::span<const Completion> commands);
std::string fish_script(std::span<const Completion> commands);

}  // namespace paddock::app

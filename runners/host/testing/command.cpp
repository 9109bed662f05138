#include "runners/host/testing/command.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/system/embedded.hpp"

namespace paddock::testing {
namespace {

// All of runners/host/python, from CMakeLists.txt.
constexpr EmbeddedFile python_files[] = {
#include <python_files.inc>
};

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7F'; }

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

Strings shell_call(const std::string& run, const Strings& arguments) {
  Strings call{"bash", "-ec", arguments.empty() ? run : run + R"( "$@")", "run"};
  call.insert(call.end(), arguments.begin(), arguments.end());
  return call;
}

}  // namespace

std::string shell_words(const Strings& words) {
  Strings quoted;
  for (const auto& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

Launch Command::launch(const Strings& arguments, Environment environment) const {
  Strings call = shell_call(run, arguments);
  if (!find_program(call.front(), environment["PATH"])) call.front() = "sh";  // Small images have no bash.
  return {.arguments = std::move(call), .environment = std::move(environment), .folder = folder};
}

std::string Command::line(const Strings& arguments) const {
  return within_folder(run.contains('\n') ? shell_words(shell_call(run, arguments))
                                          : fmt::format("{} {}", run, shell_words(arguments)));
}

std::string Command::within_folder(const std::string& line) const {
  const std::string there = shown_folder.empty() ? line : fmt::format("cd {} && {}", shell_word(shown_folder), line);
  return variables.empty() ? there : fmt::format("(export {}; {})", shell_words(variables), there);
}

Result<> write_python_modules(const fs::path& folder) {
  for (const auto& [path, text] : python_files) {
    fs::create_directories((folder / path).parent_path());
    TRY(write_file(folder / path, text));
  }
  return {};
}

Launch launch_python(Command command, const Strings& arguments, Environment environment, const fs::path& modules) {
  std::string& path = environment["PYTHONPATH"];
  path += (path.empty() ? "" : ":") + modules.string();
  // "PYTHONPATH=src pytest" is common, and would lose them.
  environment["PADDOCK_MODULES"] = modules;
  boost::replace_all(command.run, "PYTHONPATH=", "PYTHONPATH=${PADDOCK_MODULES}:");
  return command.launch(arguments, std::move(environment));
}

}  // namespace paddock::testing

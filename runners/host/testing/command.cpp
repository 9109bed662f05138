#include "runners/host/testing/command.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/system/embedded.hpp"
#include "base/text/shell.hpp"

namespace paddock::testing {
namespace {

// All of runners/host/python, from CMakeLists.txt.
constexpr EmbeddedFile python_files[] = {
#include <python_files.inc>
};

Strings shell_call(const std::string& run, const Strings& arguments) {
  Strings call{"bash", "-ec", arguments.empty() ? run : run + R"( "$@")", "run"};
  call.insert(call.end(), arguments.begin(), arguments.end());
  return call;
}

}  // namespace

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

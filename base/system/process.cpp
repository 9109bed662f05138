#include "base/system/process.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

namespace paddock {
namespace {

std::vector<char*> pointers(Strings& strings) {
  std::vector<char*> result;
  for (auto& string : strings) result.push_back(string.data());
  result.push_back(nullptr);
  return result;
}

std::vector<pid_t> children() {
  std::vector<pid_t> found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator{"/proc", ignored}) {
    const pid_t process = std::atoi(entry.path().filename().c_str());
    if (process == 0) continue;
    // The line reads "pid (name) state parent ...", and the name may hold anything.
    const std::string status = read_file(entry.path() / "stat").value_or("");
    const auto name_end = status.rfind(')');
    if (name_end != std::string::npos && std::atoi(&status[name_end + 3]) == ::getpid()) found.push_back(process);
  }
  return found;
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const auto equals = text.find('='); equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string user_name() {
  const passwd* user = ::getpwuid(::geteuid());
  return user != nullptr ? user->pw_name : std::to_string(::geteuid());
}

std::optional<fs::path> find_program(const std::string& name, const std::string& search_path) {
  if (name.contains('/')) return name;
  for (const auto& folder : split(search_path, ":")) {
    fs::path candidate = fs::path{folder} / name;
    std::error_code ignored;
    if (::access(candidate.c_str(), X_OK) == 0 && fs::is_regular_file(candidate, ignored)) return candidate;
  }
  return std::nullopt;
}

Result<pid_t> start_process(const Launch& launch) {
  const auto path = launch.environment.find("PATH");
  const auto program = find_program(launch.arguments.at(0), path == launch.environment.end() ? "" : path->second);
  if (!program) return fail("cannot find {} in PATH", quote(launch.arguments[0]));

  Strings arguments = launch.arguments;
  Strings variables;
  for (const auto& [name, value] : launch.environment) variables.push_back(fmt::format("{}={}", name, value));

  // Copies above the targets, so that placing one descriptor cannot overwrite the next.
  const int first_unused = static_cast<int>(launch.descriptors.size()) + 1;
  std::vector<File> copies;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const int descriptor : launch.descriptors) {
    copies.emplace_back(::fcntl(descriptor, F_DUPFD_CLOEXEC, first_unused));
    posix_spawn_file_actions_adddup2(&actions, copies.back().descriptor(), static_cast<int>(copies.size()));
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, first_unused);  // Asio's sockets are not close-on-exec.
  if (!launch.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, launch.folder.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t process = 0;
  const int error = posix_spawn(&process, program->c_str(), &actions, &attributes, pointers(arguments).data(),
                                pointers(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == E2BIG && !variables.empty()) {
    const std::string& largest = *std::ranges::max_element(variables, {}, &std::string::size);
    return fail(
        "cannot start {}: its variables or arguments are more than Linux takes, which is 128 KiB for each. The largest "
        "variable is {}, with {} KiB; pass large data in a file",
        program->string(), utf8_head(largest.substr(0, largest.find('=')), 100), largest.size() >> 10);
  }
  if (error != 0) return fail("cannot start {}: {}", program->string(), std::generic_category().message(error));
  return process;
}

int exit_code(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int wait_for_exit(pid_t process) {
  int status = 0;
  while (::waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return exit_code(status);
}

void kill_descendants() {
  // Each round's orphans become the next round's children. One that we may not signal, such as sudo's, is left.
  for (bool killed_any = true; killed_any;) {
    if (::waitpid(-1, nullptr, WNOHANG) < 0) return;
    killed_any = false;
    for (const pid_t child : children()) {
      if (::kill(child, SIGKILL) != 0) continue;
      wait_for_exit(child);
      killed_any = true;
    }
  }
}

Result<std::pair<File, File>> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return system_failure("make a pipe");
  return std::pair{File{ends[0]}, File{ends[1]}};
}

Result<std::pair<File, File>> make_socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return system_failure("make a socket");
  return std::pair{File{ends[0]}, File{ends[1]}};
}

}  // namespace paddock

#include "base/system/capture.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>

namespace paddock {
namespace {

constexpr std::size_t max_stuck = 3;

// Commands that were killed and have not ended. A probe on a timer would otherwise pile them up without end.
class Stuck {
 public:
  bool is_full(const Launch& launch) {
    const std::scoped_lock lock{mutex_};
    return commands_.count({launch.arguments, launch.environment}) >= max_stuck;
  }

  void reap_later(const Launch& launch, pid_t process) {
    const std::scoped_lock lock{mutex_};
    std::thread{[this, process, entry = commands_.emplace(launch.arguments, launch.environment)] {
      wait_for_exit(process);
      const std::scoped_lock again{mutex_};
      commands_.erase(entry);
    }}.detach();
  }

 private:
  std::mutex mutex_;
  std::multiset<std::pair<Strings, Environment>> commands_;
};

// Leaves it unreaped, so that its id still names its group and no other.
bool has_ended(pid_t process) {
  siginfo_t info{};
  return ::waitid(P_PID, process, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

// Whether anything came within the wait. The pipe is closed at its end.
bool read_some(File& pipe, Duration wait, std::string& output) {
  pollfd watched{.fd = pipe.descriptor(), .events = POLLIN};
  if (::poll(&watched, 1, static_cast<int>(wait.count())) <= 0) return false;
  std::array<char, 65536> block;
  const auto count = ::read(pipe.descriptor(), block.data(), block.size());
  if (count == 0) pipe = File{};
  if (count <= 0) return false;
  output.append(block.data(), std::min<std::size_t>(count, Captured::max_bytes - output.size()));
  return true;
}

}  // namespace

Result<Captured> capture(Launch launch, Duration limit) {
  static auto* const stuck = new Stuck;  // Its threads may outlive main().
  if (stuck->is_full(launch)) return fail("earlier calls of {} hang, and cannot be killed", launch.arguments[0]);
  const auto deadline = std::chrono::steady_clock::now() + limit;
  TRY_SET(auto pipe, make_pipe());
  auto& [reading, writing] = pipe;
  launch.descriptors.insert(launch.descriptors.begin(), 2, writing.descriptor());  // Any others follow, from 3.
  TRY_SET(const pid_t process, start_process(launch));
  writing = File{};

  Captured captured;
  // The pipe's end is not the program's: it may close its streams early, or leave them to a child.
  while (!has_ended(process)) {
    if (std::chrono::steady_clock::now() >= deadline) {
      ::kill(-process, SIGKILL);
      stuck->reap_later(launch, process);
      return fail("{} did not end within {}", launch.arguments[0], format_duration(limit));
    }
    read_some(reading, reading.descriptor() < 0 ? 1ms : 20ms, captured.output);
  }
  ::kill(-process, SIGKILL);
  while (captured.output.size() < Captured::max_bytes && read_some(reading, 0ms, captured.output)) {
  }
  captured.code = wait_for_exit(process);
  return captured;
}

}  // namespace paddock

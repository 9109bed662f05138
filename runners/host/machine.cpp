#include "runners/host/machine.hpp"

#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace paddock::host {
namespace {

bool kill_marked(const std::string& mark) {
  bool found = false;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator{"/proc", ignored}) {
    const pid_t process = std::atoi(entry.path().filename().c_str());
    if (process == 0 || process == ::getpid()) continue;
    const std::string variables = '\0' + read_file(entry.path() / "environ").value_or("");
    if (!variables.contains(mark + '/') && !variables.contains(mark + '\0')) continue;
    // Its group may hold one that has cleared its environment.
    const pid_t group = ::getpgid(process);
    found = ::kill(group > 1 && group != ::getpgrp() ? -group : process, SIGKILL) == 0 || found;
  }
  return found;
}

}  // namespace

void kill_leftovers(const fs::path& folder) {
  const std::string mark = fmt::format("{}{}={}", '\0', job_variable, folder.string());
  // One that is stuck in a driver never goes. Its card's memory will show that.
  for (int round = 0; round < 100 && kill_marked(mark); ++round) std::this_thread::sleep_for(20ms);
}

Room room_on_disk(const Settings& settings) {
  std::error_code unknown;
  const auto space = fs::space(settings.work, unknown);
  if (unknown) return Room::none;
  const auto least = settings.min_free_bytes.value_or(std::min(usual_min_free_bytes, space.capacity / 10));
  if (space.available >= least) return Room::enough;
  return space.available < std::min<std::uintmax_t>(least / 10, 16 << 20) ? Room::none : Room::little;
}

std::string processor_model() {
  std::string model{architecture};
  const auto file = File::open("/proc/cpuinfo", O_RDONLY);
  if (file) RE2::PartialMatch(file->read_at(0, 1024).value_or(""), R"(model name\s*: (.+))", &model);
  return model;
}

}  // namespace paddock::host

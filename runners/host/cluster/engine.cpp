#include "runners/host/cluster/engine.hpp"

#include <re2/re2.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>

#include "base/system/capture.hpp"
#include "runners/host/cluster/allocation.hpp"

namespace paddock::cluster {
namespace {

constexpr int minutes_to_wind_up = 7;
constexpr double most_minutes = 365 * 24 * 60;
constexpr Duration tool_limit = 1min;
constexpr std::int64_t max_answer_bytes = 256 << 20;

Result<File> file_in_memory(std::string_view bytes) {
  File file{::memfd_create("paddock", MFD_CLOEXEC)};
  if (file.descriptor() < 0) return system_failure("make a file in memory");
  TRY(file.write(bytes));
  ::lseek(file.descriptor(), 0, SEEK_SET);
  return file;
}

// sbatch passes its environment on, where our own cards would pass for the job's. The rest would hide our jobs from us,
// or set options that are ours to decide.
Environment tool_environment() {
  Environment environment = current_environment();
  for (const char* name : card_variables) environment.erase(name);
  static const RE2 misleading{"(SQUEUE_|SCANCEL_|SLURM_JOB_|SBATCH_GPUS).*|SBATCH_(GRES|ARRAY_INX|WAIT|CLUSTERS)"};
  std::erase_if(environment, [](const auto& entry) { return RE2::FullMatch(entry.first, misleading); });
  return environment;
}

}  // namespace

int time_limit_minutes(const ClusterSettings& settings, const protocol::Submit& request) {
  const int needed = static_cast<int>(std::ceil(std::min(request.timeout_minutes, most_minutes))) + minutes_to_wind_up;
  return settings.time_limit_minutes == 0 ? needed : std::min(needed, settings.time_limit_minutes);
}

Result<std::string> run_tool(const Strings& command, std::string_view input) {
  if (!find_program(command.front(), environment_variable("PATH")))
    return fail("cannot find {} in PATH", quote(command.front()));
  TRY_SET(const File source, file_in_memory(input));
  TRY_SET(const File output, file_in_memory(""));
  Launch launch{.arguments = {"/bin/sh", "-c", R"(exec "$@" <&3 >&4 3<&- 4>&-)", "sh"},
                .environment = tool_environment(),
                .descriptors = {source.descriptor(), output.descriptor()}};
  launch.arguments.insert(launch.arguments.end(), command.begin(), command.end());
  const auto ran = capture(std::move(launch), tool_limit);
  if (!ran) return fail("{}: {}", command.front(), ran.error().message);
  if (output.size() > max_answer_bytes) return fail("{} printed over {} MiB", command.front(), max_answer_bytes >> 20);
  if (ran->code == 0) return output.read_at(0, output.size());
  const std::string_view complaint = utf8_tail(trim(ran->output), 1000);
  return complaint.empty() ? fail("{} failed with exit code {}", command.front(), ran->code) : fail("{}", complaint);
}

}  // namespace paddock::cluster

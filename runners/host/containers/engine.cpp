#include "runners/host/containers/engine.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "runners/host/containers/mounts.hpp"
#include "runners/host/containers/requests.hpp"

namespace paddock::containers {
namespace {

constexpr std::size_t max_kept_bytes = 4 << 20;
constexpr std::size_t max_message_bytes = 3000;

std::string tail_of(const File& file) {
  const auto size = std::min<std::int64_t>(file.size(), max_kept_bytes);
  return file.read_at(file.size() - size, size).value_or("");
}

// Kills those below this process that are in a container.
void kill_contained(const std::string& process) {
  std::error_code gone;
  const fs::path folder = fs::path{"/proc"} / process;
  if (const auto space = fs::read_symlink(folder / "ns/pid", gone);
      !gone && space != fs::read_symlink("/proc/self/ns/pid"))
    ::kill(std::stoi(process), SIGKILL);
  for (fs::directory_iterator task{folder / "task", gone}, end; !gone && task != end; task.increment(gone)) {
    for (const auto& child : split(read_file(task->path() / "children").value_or(""), " ")) kill_contained(child);
  }
}

// On a signal, Podman leaves a build's working containers, which have no label. It removes them when a RUN fails.
void stop(pid_t process, bool is_podman_build) {
  constexpr int rounds_to_wait = 250;
  const int rounds_before_signal = is_podman_build ? 2 * rounds_to_wait : 0;
  for (int round = 0; round < rounds_before_signal + rounds_to_wait; ++round, std::this_thread::sleep_for(20ms)) {
    if (siginfo_t ended{}; ::waitid(P_PID, process, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0)
      break;
    if (round < rounds_before_signal) kill_contained(std::to_string(process));
    if (round == rounds_before_signal) ::kill(-process, SIGTERM);
  }
  ::kill(-process, SIGKILL);
  wait_for_exit(process);
}

// Only root in a container can take back what root in a container has made.
Result<> hand_back(const Engine& engine, const Orders& orders, const KeeperFolder& folder) {
  const fs::path files = orders.job().writable();
  if (::geteuid() == 0 || !fs::exists(folder.last_image()) || !fs::exists(files)) return {};
  TRY_SET(const std::string image, read_file(folder.last_image()));
  TRY_SET(const Loan self, lend(fs::read_symlink("/proc/self/exe"), "paddock"));
  const fs::path model = fs::path{own_folder} / "owner";
  Strings command = common_options(orders, "run");
  append(command, self.options);
  append(command, {"--rm", "--network=none", "--user=0:0", bind_option(files, files, true),
                   bind_option(folder.last_image(), model), "--entrypoint=" + self.command.front(), image});
  append(command, {self.command.begin() + 1, self.command.end()});
  append(command, {hand_back_argument, files, model});
  TRY(engine.run({command, 30min}));
  return {};
}

}  // namespace

Result<EngineReply> Engine::attempt(const EngineCall& call) const {
  // Not pipes, which the engine's helpers would hold open.
  const File output{::memfd_create("output", MFD_CLOEXEC)};
  const File errors{::memfd_create("errors", MFD_CLOEXEC)};
  Launch launch{{name_}, current_environment(), folder_, {output.descriptor(), errors.descriptor()}};
  if (call.output != nullptr) launch.descriptors.assign(2, call.output->descriptor());
  append(launch.arguments, call.arguments);
  for (const auto& [name, value] : call.variables) launch.environment[name] = value;
  TRY_SET(const pid_t process, start_process(launch));
  const auto deadline = std::chrono::steady_clock::now() + call.limit;
  int status = 0;
  for (Duration pause = 1ms; ::waitpid(process, &status, WNOHANG) == 0; pause = std::min<Duration>(pause * 2, 20ms)) {
    const bool is_late = std::chrono::steady_clock::now() >= deadline;
    if (is_late || (call.is_unwanted && call.is_unwanted())) {
      stop(process, name_ == "podman" && call.arguments.front() == "build");
      if (!is_late) return fail("it was stopped");
      return fail("{} {} did not end within {}", name_, call.arguments.front(), format_duration(call.limit));
    }
    std::this_thread::sleep_for(pause);
  }
  return EngineReply{exit_code(status), tail_of(output), tail_of(errors)};
}

Result<std::string> Engine::run(const EngineCall& call) const {
  TRY_SET(const EngineReply reply, attempt(call));
  if (reply.code == 0) return std::string{trim(reply.output)};
  const auto words = utf8_tail(trim(reply.errors.empty() ? reply.output : reply.errors), max_message_bytes);
  return fail("{} {} failed: {}", name_, call.arguments.front(),
              words.empty() ? fmt::format("exit code {}", reply.code) : std::string{words});
}

Strings common_options(const Orders& orders, const std::string& command) {
  // Many images ask a vendor's runtime for every card. Docker's --gpus overrides this.
  Strings options{command,
                  "--label=" + orders.label(),
                  "--pull=never",
                  "--no-healthcheck",
                  "--stop-timeout=0",
                  "--cap-drop=MKNOD",
                  "--cap-drop=NET_RAW",
                  "--env=NVIDIA_VISIBLE_DEVICES=void",
                  "--env=ASCEND_VISIBLE_DEVICES=void"};
  // The host's own driver may be its journal, which would keep an action's output, secrets and all, after the job.
  append(options, {"--log-driver=json-file", "--log-opt=max-size=20m"});
  if (orders.is_podman()) options.emplace_back("--http-proxy=false");  // The runner's may hold a password.
  return options;
}

Result<Orders> read_orders(const KeeperFolder& folder) {
  TRY_SET(const std::string text, read_file(folder.orders()));
  TRY_SET(const Json orders, parse_json(text));
  return orders.get<Orders>();
}

Result<> clear_up(const KeeperFolder& folder) {
  const auto orders = read_orders(folder);
  if (!orders) return remove_tree(folder.root);  // No keeper was started.
  const Engine engine{orders->engine, folder.root};
  Result<> outcome;
  const auto note = [&](const auto& result) {
    if (outcome && !result) outcome = std::unexpected{result.error()};
  };
  const auto remove = [&](Strings list, Strings removal) {
    list.push_back("--filter=label=" + orders->label());
    const auto found = engine.run({list});
    note(found);
    const Strings names = split(found.value_or(""), "\n");
    const std::set<std::string> distinct{names.begin(), names.end()};
    removal.insert(removal.end(), distinct.begin(), distinct.end());
    if (!names.empty()) note(engine.run({removal}));
  };
  if (fs::exists(folder.scratch())) {
    remove({"ps", "--all", "--quiet"}, {"rm", "--force", "--volumes"});
    if (outcome) note(hand_back(engine, *orders, folder));
    remove({"network", "ls", "--quiet"}, {"network", "rm"});
    remove({"volume", "ls", "--quiet"}, {"volume", "rm", "--force"});
    remove({"images", "--quiet"}, {"rmi", "--force"});
    // It may hold secrets, and its being there says that the engine was used.
    note(remove_tree(folder.scratch()));
    fs::create_directory(folder.scratch());
  }
  TRY(outcome);
  return remove_tree(folder.root);
}

}  // namespace paddock::containers

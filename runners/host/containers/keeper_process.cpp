#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/crypto.hpp"
#include "runners/host/containers/engine.hpp"
#include "runners/host/containers/keeper.hpp"
#include "runners/host/containers/link.hpp"
#include "runners/host/containers/mounts.hpp"
#include "runners/host/containers/requests.hpp"
#include "runners/host/worker/control.hpp"

namespace paddock::containers {
namespace {

// Podman first, since a `docker` beside it is often Podman under that name.
Result<std::string> choose_engine(const std::string& setting) {
  if (setting == "none") return fail("this runner runs no containers; see `containers.engine` in its runner file");
  const Strings names = setting == "auto" ? Strings{"podman", "docker"} : Strings{setting};
  for (const auto& name : names) {
    if (find_program(name, environment_variable("PATH"))) return name;
  }
  return fail("the runner has no {} in its PATH; install one there", join(names, " or "));
}

Result<File> lock(const KeeperFolder& folder) {
  TRY_SET(File held, File::open(folder.root, O_RDONLY | O_DIRECTORY));
  if (::flock(held.descriptor(), LOCK_EX) != 0) return system_failure("lock " + folder.root.string());
  return held;
}

// A keeper holds the lock for its life, and removes its folder last.
void clear_after_keeper(const KeeperFolder& folder) try {
  const auto held = lock(folder);
  if (!held || !fs::exists(folder.root)) return;
  if (const auto cleared = clear_up(folder); !cleared)
    spdlog::warn("a job's containers may be left until this runner next starts: {}", cleared.error().message);
} catch (const std::exception& error) {
  spdlog::warn("cannot clear up after {}: {}", folder.root.string(), error.what());
}

}  // namespace

void KeeperProcess::expect(const host::Settings& settings, const host::JobFolder& job,
                           std::span<const devices::Device> cards, bool fork, const std::string& repository) {
  settings_ = &settings;
  cards_ = cards;
  orders_ = {.fork = fork, .job_root = job.root, .repository = fs::path{repository}.filename()};
}

Result<std::string> KeeperProcess::find() {
  std::string socket = orders_.job().packs() / "keeper";
  if (is_let_go_) return fail("the job has ended");
  if (process_ != 0) return socket;
  const host::Settings& settings = *settings_;
  Orders orders = orders_;
  orders.id = hex(sha256(random_token())).substr(0, 24);
  orders.settings = settings.containers;
  TRY_SET(orders.engine, choose_engine(settings.containers.engine));
  for (const auto& [path, writable] : settings.shared_folders) orders.folders[path] = writable;
  for (const auto& path : settings.private_folders) orders.private_folders.push_back(fs::weakly_canonical(path));
  pass_cards(cards_, orders);

  folder_.root = settings.work / "containers" / orders.id;
  TRY(make_private_folder(folder_.root));
  TRY_SET(const File held, lock(folder_));
  TRY(write_file(folder_.orders(), dump_json(orders)));
  TRY_SET(const File listener, listen_at(socket));
  TRY_SET(auto lifeline, make_pipe());
  TRY_SET(process_, start_process({.arguments = {"/proc/self/exe", keeper_argument, folder_.root},
                                   .environment = current_environment(),
                                   .descriptors = {STDERR_FILENO, STDERR_FILENO, lifeline.first.descriptor(),
                                                   listener.descriptor(), held.descriptor()}}));
  lifeline_ = std::move(lifeline.second);
  return socket;
}

void KeeperProcess::let_go() {
  is_let_go_ = true;
  lifeline_ = {};
}

Task<> KeeperProcess::await_end(const Executor& workers) {
  let_go();
  if (process_ == 0) co_return;
  while (::waitpid(process_, nullptr, WNOHANG) == 0) co_await sleep_for(20ms);
  co_await run_on(workers, as_task([this] { clear_after_keeper(folder_); }));
}

void clear_leftovers(const fs::path& work) {
  std::error_code none;
  for (const auto& entry : fs::directory_iterator{work / "containers", none}) clear_after_keeper({entry.path()});
}

int hand_back_inside(const fs::path& folder, const fs::path& model) {
  // The runner's user may have another number in here.
  struct stat owner{};
  if (::stat(model.c_str(), &owner) != 0) return 1;
  for (const auto& entry : fs::recursive_directory_iterator{folder})
    std::ignore = ::lchown(entry.path().c_str(), owner.st_uid, owner.st_gid);
  return ::lchown(folder.c_str(), owner.st_uid, owner.st_gid) == 0 ? 0 : 1;
}

std::optional<int> run_own_process(std::span<char*> arguments) {
  const std::string_view first = arguments.size() > 2 ? arguments[1] : "";
  if (first == keeper_argument) return run_keeper(arguments[2]);
  if (first == launch_argument) return host::run_in_container(arguments[2]);
  if (first == hand_back_argument && arguments.size() > 3) return hand_back_inside(arguments[2], arguments[3]);
  return std::nullopt;
}

}  // namespace paddock::containers

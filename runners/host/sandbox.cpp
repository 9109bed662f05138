#include "runners/host/sandbox.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/system/capture.hpp"
#include "runners/host/machine.hpp"
#include "runners/host/worker/control.hpp"

namespace paddock::host {
namespace {

constexpr std::array system_folders{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/sys"};

// These change with the network, and a long job must follow.
constexpr std::array live_etc_entries{"hosts", "resolv.conf"};

// /etc also holds keys and tokens, so only what programs need to run is shown.
constexpr std::array etc_entries{"alternatives",    "ascend_install.info",
                                 "ca-certificates", "fonts",
                                 "gai.conf",        "group",
                                 "host.conf",       "hosts",
                                 "ld.so.cache",     "ld.so.conf",
                                 "ld.so.conf.d",    "localtime",
                                 "mime.types",      "nsswitch.conf",
                                 "OpenCL",          "os-release",
                                 "passwd",          "pki/ca-trust",
                                 "pki/tls/certs",   "protocols",
                                 "resolv.conf",     "services",
                                 "ssl/certs",       "ssl/openssl.cnf"};

constexpr std::array inherited_variables{"PATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH"};

constexpr const char* program_inside = "/run/paddock";
constexpr Duration trial_limit = 1min;

// Unless we are root, a job runs as our own user, who may also own a server or a second runner in a folder that is
// shown. What they keep from other users is kept from jobs too.
std::vector<fs::path> private_installations() {
  std::vector<fs::path> found;
  if (::geteuid() == 0) return found;
  constexpr std::array program_folders{"bin", "sbin", "lib", "lib64", "libexec", "include", "share", "man", "pkgs"};
  for (const char* top : {"/opt", "/usr/local"}) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry{top, fs::directory_options::skip_permission_denied, error}, end;
         !error && entry != end; entry.increment(error)) {
      struct stat status{};
      const bool is_private = ::lstat(entry->path().c_str(), &status) == 0 && status.st_uid == ::geteuid() &&
                              (status.st_mode & S_IROTH) == 0;
      if (is_private) found.push_back(entry->path());
      if (is_private || entry.depth() == 2 || std::ranges::count(program_folders, entry->path().filename()) > 0)
        entry.disable_recursion_pending();
    }
  }
  return found;
}

// Once an upgrade has replaced this program's file, only a copy can be mounted.
fs::path own_program(const JobFolder& folder) {
  const fs::path running = "/proc/self/exe";
  if (std::error_code gone; fs::equivalent(fs::read_symlink(running), running, gone)) return fs::read_symlink(running);
  fs::path copy = folder.root / "paddock";
  fs::copy_file(running, copy, fs::copy_options::overwrite_existing);
  return copy;
}

// Such as usr/bin for /bin. Empty unless the folder is a link to a part of /usr.
fs::path place_in_usr(const fs::path& folder) {
  std::error_code missing;
  if (!fs::is_symlink(folder, missing)) return {};
  const fs::path target = fs::canonical(folder, missing);
  return is_within(target, "/usr") ? target.relative_path() : fs::path{};
}

// A copy costs a fraction of a mount. It has another owner, so it is made only of what everyone may read.
std::optional<File> open_to_copy(const fs::path& path) {
  constexpr off_t small = 256 << 10;
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || (status.st_mode & S_IROTH) == 0 ||
      status.st_size > small)
    return std::nullopt;
  auto file = File::open(path, O_RDONLY);
  return file ? std::optional{std::move(*file)} : std::nullopt;
}

JobLaunch bubblewrap(const Settings& settings, const JobFolder& folder, std::span<const devices::Device> cards,
                     bool fork, int own_descriptors) {
  JobLaunch made;
  Strings& arguments = made.launch.arguments;
  arguments = {"bwrap", "--die-with-parent", "--unshare-pid", "--unshare-ipc", "--unshare-uts"};
  const auto add = [&](std::initializer_list<std::string> more) { arguments.insert(arguments.end(), more); };
  // bwrap would give the parents of a mount a mode that shuts `nobody` out.
  const auto bind = [&](const char* how, const fs::path& from, const fs::path& to) {
    add({"--dir", to.parent_path(), how, from, to});
  };
  // First, as bwrap reads the whole table of mounts for each that it makes, and /dev and /sys add many.
  for (const std::string_view entry : etc_entries) {
    const fs::path path = fs::path{"/etc"} / entry;
    auto file = std::ranges::count(live_etc_entries, entry) > 0 ? std::nullopt : open_to_copy(path);
    if (file) {
      made.launch.descriptors.push_back(made.files.emplace_back(std::move(*file)).descriptor());
      const std::string number = std::to_string(own_descriptors + made.files.size());
      add({"--dir", path.parent_path(), "--perms", "0444", "--file", number, path});
    } else if (std::error_code missing; fs::exists(path, missing)) {
      bind("--ro-bind-try", path, path);
    }
  }
  add({"--proc", "/proc", "--dev", "/dev", "--chmod", "1777", "/dev/shm", "--perms", "1777", "--tmpfs", "/tmp"});
  for (const char* path : system_folders) {
    // A second mount would also show what is hidden in the first.
    const fs::path target = place_in_usr(path);
    target.empty() ? add({"--ro-bind-try", path, path}) : add({"--symlink", target, path});
  }
  const auto hide_within = [&](const fs::path& shown) {
    for (const fs::path& hidden : settings.private_folders) {
      if (is_within(hidden, shown)) add({"--tmpfs", hidden});
    }
  };
  for (const fs::path& hidden : private_installations()) {
    fs::is_directory(hidden) ? add({"--tmpfs", hidden}) : add({"--ro-bind", "/dev/null", hidden});
  }
  for (const char* path : system_folders) hide_within(path);
  for (const auto& [path, writable] : settings.shared_folders) {
    bind(writable && !fork ? "--bind" : "--ro-bind", path, path);
    hide_within(path);
  }
  const auto access = devices::access_to(cards);
  for (const fs::path& node : access.nodes) bind("--dev-bind", node, node);
  for (const fs::path& file : access.files) bind("--ro-bind", file, file);
  bind("--bind", folder.writable(), folder.writable());
  bind("--ro-bind", folder.packs(), folder.packs());
  bind("--ro-bind", own_program(folder), program_inside);
  // Enough for the worker to give up root, which is the first thing that it does.
  if (::geteuid() == 0) add({"--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"});
  add({"--chdir", "/", program_inside});
  return made;
}

// Only a warning, since an access list may allow what the mode does not.
void warn_of_closed_folders(const Settings& settings) {
  for (const auto& [path, writable] : settings.shared_folders) {
    struct stat status{};
    if (::geteuid() != 0 || ::stat(path.c_str(), &status) != 0) continue;
    const mode_t rights = status.st_mode >> (status.st_uid == nobody ? 6 : status.st_gid == nobody ? 3 : 0);
    const mode_t needed = S_IXOTH | (writable ? S_IWOTH : S_IROTH);
    if ((rights & needed) != needed)
      spdlog::warn("a root runner's jobs run as nobody, who cannot {} {}; give it to user {} with `chown -R`",
                   writable ? "write to" : "read", path.string(), nobody);
  }
}

JobLaunch launch_for_job(const Settings& settings, const JobFolder& folder, std::span<const devices::Device> cards,
                         bool fork, const std::string& argument, int own_descriptors) {
  JobLaunch made = settings.offer.sandboxed ? bubblewrap(settings, folder, cards, fork, own_descriptors) : JobLaunch{};
  Launch& launch = made.launch;
  if (settings.offer.sandboxed) {
    launch.environment["HOME"] = folder.writable();
    for (const char* name : inherited_variables) {
      if (auto value = environment_variable(name); !value.empty()) launch.environment[name] = std::move(value);
    }
  } else {
    launch.arguments = {"/proc/self/exe"};
    launch.environment = current_environment();
  }
  launch.environment.try_emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
  launch.arguments.push_back(argument);
  launch.environment[job_variable] = folder.root;
  devices::select(cards, settings.offer.sandboxed, launch.environment);
  if (settings.allocation) {
    for (const auto& [name, value] : settings.allocation->variables) launch.environment[name] = value;
  }
  return made;
}

}  // namespace

JobLaunch launch_worker(const Settings& settings, const JobFolder& folder, std::span<const devices::Device> cards,
                        bool fork) {
  const std::string argument{settings.offer.sandboxed ? sandboxed_worker_argument : worker_argument};
  return launch_for_job(settings, folder, cards, fork, argument, control_descriptor);
}

Result<> try_empty_job(const Settings& settings) try {
  const JobFolder folder{settings.work / "jobs/trial"};
  fs::create_directories(folder.writable());
  fs::create_directories(folder.packs());
  const auto [launch, files] = launch_for_job(settings, folder, {}, false, "--version", STDERR_FILENO);
  const auto ran = capture(launch, trial_limit);
  TRY(remove_tree(folder.root));
  if (!ran) return std::unexpected(ran.error());
  return ran->code == 0 ? Result<>{} : fail("{}", trim(ran->output));
} catch (const fs::filesystem_error& error) {
  return fail("{}", error.what());
}

Result<> try_sandbox(const Settings& settings) {
  if (!settings.offer.sandboxed) return {};
  warn_of_closed_folders(settings);
  const auto tried = try_empty_job(settings);
  if (tried) return {};
  return fail("the sandbox cannot start: {}\nInstall bubblewrap and allow user namespaces, or set `sandbox: none`.",
              tried.error().message);
}

}  // namespace paddock::host

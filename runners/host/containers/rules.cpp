#include "runners/host/containers/rules.hpp"

#include <fnmatch.h>
#include <re2/re2.h>

#include "base/text/shell.hpp"
#include "runners/host/containers/mounts.hpp"

namespace paddock::containers {
namespace {

constexpr std::size_t max_items = 500;  // Of options, ports and volumes, each.

constexpr const char* size_pattern = R"((?i)\d+(\.\d+)?[kmgt]?i?b?)";
constexpr const char* name_pattern = R"(\w[\w.-]*)";

// Options that give a container nothing more of the host, with the values that each may have.
const auto& harmless_options() {
  static const std::map<std::string, const char*> all{
      {"--add-host", R"(\w[\w.-]*:[\w.:-]+)"},
      {"--cap-drop", R"(\w+)"},
      {"--cpu-shares", R"(\d+)"},
      {"--cpus", R"([\d.]+)"},
      {"--cpuset-cpus", R"(\d[\d,-]*)"},
      {"--dns", R"([\da-fA-F.:]+)"},
      {"--dns-search", name_pattern},
      {"--group-add", R"(\w[\w.]*)"},  // Not Podman's keep-groups.
      {"--hostname", name_pattern},
      {"--memory", size_pattern},
      {"--memory-reservation", size_pattern},
      {"--memory-swap", size_pattern},
      {"--network-alias", name_pattern},
      {"--pids-limit", R"([1-9]\d*)"},
      {"--shm-size", size_pattern},
      {"--tmpfs", R"(/[\w./-]+(:(,?(rw|ro|exec|noexec|nosuid|nodev|size=\w+|mode=\d+))+)?)"},
      {"--ulimit", R"((core|memlock|nofile|nproc|stack)=-?\d+(:-?\d+)?)"},
      {"--user", R"(\w[\w.-]*(:\w[\w.-]*)?)"},
      {"--workdir", R"(/[\w./ -]*)"}};
  return all;
}

// Options with a value that is not passed on as it is.
const auto& own_options() {
  static const std::set<std::string> all{"--entrypoint",
                                         "--env",
                                         "--gpus",
                                         "--health-cmd",
                                         "--health-interval",
                                         "--health-retries",
                                         "--health-start-period",
                                         "--health-timeout",
                                         "--name",
                                         "--publish",
                                         "--volume"};
  return all;
}

const auto& long_names() {
  static const std::map<std::string, std::string> all{{"-e", "--env"},     {"-h", "--hostname"},  {"-m", "--memory"},
                                                      {"-p", "--publish"}, {"-u", "--user"},      {"-v", "--volume"},
                                                      {"-w", "--workdir"}, {"--net", "--network"}};
  return all;
}

// The registry is matched by itself, or `*.example.org/*` would let in `other.org/a.example.org/b`.
bool matches_image(const std::string& pattern, const std::string& name) {
  const auto matches = [](const std::string& part, const std::string& text) {
    return ::fnmatch(part.c_str(), text.c_str(), 0) == 0;
  };
  const auto cut = pattern.find('/');
  if (cut == std::string::npos) return matches(pattern, name);
  const auto slash = name.find('/');
  return matches(pattern.substr(0, cut), name.substr(0, slash)) && matches(pattern.substr(cut), name.substr(slash));
}

// Naming the registry keeps Podman from guessing one, and from reading `dir:x` as a folder of the host.
Result<std::string> full_image_name(std::string_view written, const Orders& orders) {
  if (written.starts_with("docker://")) written.remove_prefix(std::string_view{"docker://"}.size());
  static const RE2 pattern{R"((?:(localhost(?::\d+)?|[a-zA-Z\d][\w-]*(?:(?:\.[\w-]+)+(?::\d+)?|:\d+))/)?)"
                           R"(([a-z\d][a-z\d_.-]*(?:/[a-z\d][a-z\d_.-]*)*)((?::\w[\w.-]*)?(?:@sha256:[a-f\d]{64})?))"};
  std::string registry;
  std::string path;
  std::string version;
  if (written.size() > 1000 || !RE2::FullMatch(written, pattern, &registry, &path, &version))
    return fail("{} is not the name of an image", quote(written));
  if (registry.empty()) registry = "docker.io";
  if (registry == "docker.io" && !path.contains('/')) path.insert(0, "library/");
  std::string name = fmt::format("{}/{}{}", registry, path, version.empty() ? ":latest" : version);
  const auto matches = [&](const std::string& allowed) { return matches_image(allowed, name); };
  if (!orders.settings.images.empty() && std::ranges::none_of(orders.settings.images, matches))
    return fail("the image {} is not among the runner file's `containers.images`", name);
  return name;
}

Result<Duration> read_duration(const std::string& option, const std::string& text) {
  static const std::map<std::string, double> units{{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}};
  re2::StringPiece rest{text};
  double total = 0;
  double count = 0;
  for (std::string unit; RE2::Consume(&rest, R"((\d{1,6}(?:\.\d+)?)(ms|s|m|h))", &count, &unit);)
    total += count * units.at(unit);
  if (!rest.empty() && text != "0") return fail("{} must be a time such as 10s, not {}", option, quote(text));
  return Duration{static_cast<std::int64_t>(std::min(total, 1e10))};
}

bool is_within_any(const fs::path& path, const std::vector<fs::path>& folders) {
  return std::ranges::any_of(folders, [&](const fs::path& folder) { return is_within(path, folder); });
}

class Granter {
 public:
  Granter(const Orders& orders, const KeeperFolder& folder) : orders_(orders), folder_(folder) {}

  Result<> add_options(const Strings& words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const auto equals = words[i].find('=');
      const bool has_value = equals != std::string::npos;
      std::string name = words[i].substr(0, equals);
      if (long_names().contains(name)) name = long_names().at(name);
      const std::string value = has_value ? words[i].substr(equals + 1) : i + 1 < words.size() ? words[i + 1] : "";
      const std::string whole = fmt::format("{}={}", name, value);
      if (!has_value && (name == "--init" || name == "--read-only" || is_listed(name))) {
        granted.options.push_back(name);
      } else if (!has_value && name == "--no-healthcheck") {
        granted.health.is_off = true;
      } else if (name != "--rm") {
        if (is_listed(whole)) {
          granted.options.push_back(whole);
        } else {
          TRY(add_option(name, value));
        }
        if (!has_value) ++i;
      }
    }
    return {};
  }

  Result<> add_port(const std::string& port) {
    static const RE2 pattern{
        R"((?:(?:127\.0\.0\.1:|0\.0\.0\.0:)?(\d{1,5}(?:-\d{1,5})?)?:)?(\d{1,5}(?:-\d{1,5})?(?:/tcp|/udp)?))"};
    std::string outside;
    std::string inside;
    if (!RE2::FullMatch(port, pattern, &outside, &inside))
      return fail("the port {} must be like 80, 8080:80 or 53/udp; it opens on 127.0.0.1 only", quote(port));
    if (orders_.fork && !outside.empty() && std::stoi(outside) < 1024)
      return fail("a fork's job cannot have the host's port {}; use one from 1024 up", outside);
    granted.options.push_back(fmt::format("--publish=127.0.0.1:{}:{}", outside, inside));
    return {};
  }

  Result<> add_volume(const std::string& volume) {
    std::string source;
    std::string written_target;
    std::string mode;
    if (!RE2::FullMatch(volume, R"((?:(\w[\w.-]*|/[^:\x00-\x1f]*):)?(/[^:,"\x00-\x1f]*)(?::(ro|rw))?)", &source,
                        &written_target, &mode))
      return fail("the volume {} must be like NAME:/path or /folder:/path, perhaps with :ro", quote(volume));
    // Splitting also trims, which could make ".." of a name, so it comes first.
    fs::path target = fs::path{"/" + join(split(written_target, "/"), "/")}.lexically_normal();
    if (!target.has_filename()) target = target.parent_path();
    // NVIDIA's runtime can take a mount's name for a request for cards.
    if (target == "/" || is_within(target, own_folder) || is_within(target, "/proc") || is_within(target, "/sys") ||
        target.string().contains("nvidia-container-devices"))
      return fail("a volume cannot be mounted at {}", target.string());
    if (source.starts_with('/')) return add_folder(source, target, mode == "ro");
    if (!source.empty()) granted.named_volumes.push_back(fmt::format("{}-{}", orders_.name(), source));
    granted.options.push_back(fmt::format("--mount=type=volume,{}target={}{}",
                                          source.empty() ? "" : "source=" + granted.named_volumes.back() + ",",
                                          target.string(), mode == "ro" ? ",readonly" : ""));
    return {};
  }

  Granted granted;

 private:
  bool is_listed(const std::string& option) const {
    return !orders_.fork && std::ranges::count(orders_.settings.options, option) > 0;
  }

  Result<> add_option(const std::string& name, const std::string& value) {
    if (const auto known = harmless_options().find(name); known != harmless_options().end()) {
      if (!RE2::FullMatch(value, known->second)) return fail("the option {} cannot be {}", name, quote(value));
      granted.options.push_back(fmt::format("{}={}", name, value));
      return {};
    }
    if (!own_options().contains(name)) {
      return fail("the option {} is not allowed{}", quote(name),
                  orders_.fork ? " in a fork's job" : "; the runner file's `containers.options` can allow it");
    }
    if (value.empty() && name != "--entrypoint") return fail("the option {} needs a value", name);
    if (name == "--volume") return add_volume(value);
    if (name == "--publish") return add_port(value);
    if (name == "--name") return add_option("--network-alias", value);
    if (name.starts_with("--health-")) return set_health(name, value);
    if (name == "--entrypoint") granted.entrypoint = value;
    // A bare name would ask for the runner's own value.
    if (const auto equals = value.find('='); name == "--env" && equals != std::string::npos)
      granted.environment[value.substr(0, equals)] = value.substr(equals + 1);
    return {};  // Whatever --gpus says, the lease decides.
  }

  Result<> set_health(const std::string& name, const std::string& value) {
    Health& health = granted.health;
    if (name == "--health-cmd") {
      health.command = {"/bin/sh", "-c", value};
    } else if (name == "--health-retries") {
      if (!RE2::FullMatch(value, R"((\d{1,6}))", &health.retries.emplace()))
        return fail("{} must be a whole number, not {}", name, quote(value));
    } else {
      auto& time = name == "--health-interval"  ? health.interval
                   : name == "--health-timeout" ? health.timeout
                                                : health.start_period;
      TRY_SET(time, read_duration(name, value));
    }
    return {};
  }

  Result<> add_folder(const std::string& written, const fs::path& target, bool read_only) {
    std::error_code missing;
    const fs::path source = fs::canonical(written, missing);
    const auto outside = fail("{} is not within the runner file's `folders`, so it cannot be a volume", quote(written));
    std::optional<fs::path> shared;  // The innermost.
    for (const auto& [folder, writable] : orders_.folders) {
      if (missing || !is_within(source, folder)) continue;
      // Any job could swap it for a link between this check and the mount.
      if (writable && source != folder)
        return fail("{} lies in the writable folder {}, which can only be mounted whole", quote(written), folder);
      shared = folder;
    }
    if (!shared || (!fs::is_directory(source) && !fs::is_regular_file(source))) return outside;
    const bool is_writable = orders_.folders.at(*shared) && !read_only && !orders_.fork;
    for (const auto& [folder, writable] : orders_.folders) {
      if (is_writable && !writable && is_within(folder, source))
        return fail("{} holds the read-only folder {}, so it can only be mounted with :ro", quote(written), folder);
    }
    granted.options.push_back(bind_option(source, target, is_writable));
    std::vector<fs::path> covered;
    for (const fs::path& hidden : std::set<fs::path>{orders_.private_folders.begin(), orders_.private_folders.end()}) {
      if (!is_within(hidden, *shared) || is_within_any(hidden, covered)) continue;
      if (is_within(source, hidden)) return outside;
      covered.push_back(hidden);
      if (is_within(hidden, source))
        granted.options.push_back(bind_option(folder_.empty(), target / hidden.lexically_relative(source)));
    }
    return is_writable ? Result<>{} : protect_mounts(source, target, covered);
  }

  // An engine's `readonly` stops at the first mount point, so each gets its own.
  Result<> protect_mounts(const fs::path& source, const fs::path& target, const std::vector<fs::path>& covered) {
    TRY_SET(const auto mounts, writable_mounts_below(source));
    for (const fs::path& mount : mounts) {
      if (is_within_any(mount, covered)) continue;
      for (const auto& [folder, writable] : orders_.folders) {
        // A job could swap a folder on the way for a link.
        if (writable && mount.parent_path() != folder && is_within(mount.parent_path(), folder))
          return fail("the mount {} lies too deep in a writable folder to be made read-only", mount.string());
      }
      granted.options.push_back(bind_option(mount, target / mount.lexically_relative(source)));
    }
    return {};
  }

  const Orders& orders_;
  const KeeperFolder& folder_;
};

}  // namespace

Result<Granted> grant(const Wanted& wanted, const Orders& orders, const KeeperFolder& folder) {
  const host::ContainerSettings& settings = orders.settings;
  if (orders.fork && settings.forks == "none")
    return fail("this runner gives a fork's job no containers; see `containers.forks` in its runner file");
  TRY_SET(const Strings words, split_words(wanted.options, "\"'"));
  if (std::max({words.size(), wanted.ports.size(), wanted.volumes.size()}) > max_items)
    return fail("a container may have {} each of options, ports and volumes", max_items);
  Granter granter{orders, folder};
  if (wanted.dockerfile.empty()) {
    TRY_SET(granter.granted.image, full_image_name(wanted.image, orders));
  } else if (orders.fork && settings.forks != "build") {
    return fail("this runner builds no Dockerfile for a fork's job; `containers.forks: build` in its file allows that");
  } else if (!settings.images.empty()) {
    return fail("this runner builds no Dockerfile, since its file lists the `containers.images` that may be used");
  }
  TRY(granter.add_options(words));
  for (const auto& port : wanted.ports) TRY(granter.add_port(port));
  for (const auto& volume : wanted.volumes) TRY(granter.add_volume(volume));
  if (!wanted.entrypoint.empty()) granter.granted.entrypoint = wanted.entrypoint;
  for (const auto& [name, value] : wanted.environment) granter.granted.environment[name] = value;
  return std::move(granter.granted);
}

}  // namespace paddock::containers

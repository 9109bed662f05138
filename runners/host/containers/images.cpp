#include "runners/host/containers/images.hpp"

#include <re2/re2.h>

#include "base/crypto.hpp"
#include "runners/host/containers/mounts.hpp"

namespace paddock::containers {
namespace {

constexpr Duration no_limit = 24h * 365;  // The step's own applies.

Strings strings_of(const Json& list) { return list.is_array() ? list.get<Strings>() : Strings{}; }

Health health_of(const Json& check) {
  Health health;
  const Strings test = strings_of(json_at(check, {"Test"}));
  if (test.size() > 1 && test.front() == "CMD-SHELL") health.command = {"/bin/sh", "-c"};
  if (test.size() > 1) append(health.command, {test.begin() + 1, test.end()});
  const auto time = [&](const char* key) -> std::optional<Duration> {
    const std::chrono::nanoseconds given{number_at(check, {key})};
    return given > 0ms ? std::optional{std::chrono::ceil<Duration>(given)} : std::nullopt;
  };
  health.interval = time("Interval");
  health.timeout = time("Timeout");
  health.start_period = time("StartPeriod");
  if (const auto retries = number_at(check, {"Retries"}); retries > 0) health.retries = static_cast<int>(retries);
  return health;
}

// Docker's older builder labels only the finished image, so a failed build and the earlier stages would be left.
Result<> label_stages(const fs::path& dockerfile, const std::string& label) {
  TRY_SET(std::string text, read_file(dockerfile));
  if (text.contains("<<")) return {};  // A here-document may hold any line, and only BuildKit reads those.
  RE2::GlobalReplace(&text,
                     R"((?i)((?:\A|[^\\\s])\s*(?m:^)[ \t]*FROM(?: +--\S+)* +[^\s\\]+(?: +AS +[^\s\\]+)?[ \t\r]*\n))",
                     "\\1LABEL " + label + "\n");
  fs::remove(dockerfile);  // It may be read-only.
  return write_file(dockerfile, text);
}

}  // namespace

Result<Image> Images::get(const Wanted& wanted, const std::string& name, const File& output) {
  const std::string key = wanted.dockerfile.empty() ? name : fmt::format(" {} {}", wanted.build_key, wanted.dockerfile);
  if (!known_.contains(key)) {
    TRY_SET(Image image, wanted.dockerfile.empty() ? pull(wanted, name) : build(wanted, output));
    known_[key] = std::move(image);
  }
  return known_[key];
}

// Pulling again also shows that this job may have an image which another job's credentials brought.
Result<Image> Images::pull(const Wanted& wanted, const std::string& name) {
  if (name.starts_with("localhost/")) return inspect(name);
  if (orders_.settings.pull == "missing") {
    if (auto image = inspect(name)) return image;
  }
  TRY_SET(const Environment login, sign_in(wanted, name));
  const auto pulled = engine_.run({{"pull", "--quiet", name}, no_limit, login, nullptr, is_unwanted_});
  TRY(remove_tree(folder_.scratch() / "login"));
  TRY(pulled);
  return inspect(name);
}

// Without the cache, no job's layers reach another's image.
Result<Image> Images::build(const Wanted& wanted, const File& output) {
  const fs::path context = folder_.scratch() / "context";
  const fs::path dockerfile = wanted.dockerfile;
  // Podman would run the host's preprocessor on it.
  if (dockerfile.extension() == ".in") return fail("a Dockerfile's name cannot end in .in");
  TRY(remove_tree(context));
  TRY(copy_context(orders_.job().writable(), dockerfile, context));
  if (!orders_.is_podman()) TRY(label_stages(context / dockerfile.filename(), orders_.label()));
  const std::string tag = fmt::format("localhost/{}:{}", orders_.name(), ++builds_);
  Strings command{"build", "--no-cache", "--force-rm", "--label=" + orders_.label(), "--tag=" + tag};
  if (orders_.is_podman()) append(command, {"--layers=false", "--http-proxy=false"});
  append(command, {"--file=" + (context / dockerfile.filename()).string(), context});
  TRY_SET(const Environment login, sign_in({}, tag));
  TRY(engine_.run({command, no_limit, login, &output, is_unwanted_}));
  return inspect(tag);
}

Result<Image> Images::inspect(const std::string& name) const {
  TRY_SET(const std::string text, engine_.run({{"image", "inspect", name}}));
  const Json list = parse_json(text).value_or(nullptr);
  if (!list.is_array() || list.empty() || text_at(list[0], {"Id"}).empty())
    return fail("{} does not describe the image {}", orders_.engine, name);
  const Json& config = json_at(list[0], {"Config"});
  for (const auto& variable : strings_of(json_at(config, {"Env"}))) {
    // Podman would take its value from the runner's environment, and all of that for `*`.
    if (!variable.contains('=')) return fail("the image {} has the variable {} with no value", name, quote(variable));
  }
  return Image{text_at(list[0], {"Id"}), strings_of(json_at(config, {"Entrypoint"})),
               strings_of(json_at(config, {"Cmd"})),
               health_of(json_at(config.contains("Healthcheck") ? config : list[0], {"Healthcheck"}))};
}

// A login of the job's own, for one command. A job that gives none has the host's, unless it is a fork's.
Result<Environment> Images::sign_in(const Wanted& wanted, const std::string& name) const {
  if (wanted.password.empty() && !orders_.fork) return Environment{};
  // With no entry at all, Docker would turn to the host's credential store.
  Json logins{{"none.invalid", Json::object()}};
  // Podman would turn to the host's other files, unless it finds an entry. It takes one with no user for anonymous.
  const std::string login = wanted.password.empty() ? ":none" : wanted.username + ":" + wanted.password;
  if (!wanted.password.empty() || orders_.is_podman()) {
    const std::string registry = name.substr(0, name.find('/'));
    logins[registry == "docker.io" ? "https://index.docker.io/v1/" : registry] = {{"auth", base64(login)}};
  }
  const fs::path folder = folder_.scratch() / "login";
  TRY(make_private_folder(folder));
  TRY(write_file(folder / "config.json", dump_json({{"auths", logins}})));
  return Environment{{"DOCKER_CONFIG", folder}, {"REGISTRY_AUTH_FILE", folder / "config.json"}};
}

}  // namespace paddock::containers

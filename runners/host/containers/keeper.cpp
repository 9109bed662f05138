#include "runners/host/containers/keeper.hpp"

#include <poll.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "runners/host/containers/images.hpp"
#include "runners/host/containers/link.hpp"
#include "runners/host/containers/mounts.hpp"

namespace paddock::containers {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t max_services = 32;

enum class Role { job, service, action };

struct Container {
  std::string name;
  std::string id;
  Health health;
  Clock::time_point started;
};

// Docker's defaults.
Health settle(const Health& asked, const Health& image) {
  const auto first = [](auto one, auto other, auto otherwise) {
    return one.value_or(decltype(otherwise){}) > decltype(otherwise){} ? *one : other.value_or(otherwise);
  };
  return {asked.is_off            ? Strings{}
          : asked.command.empty() ? image.command
                                  : asked.command,
          first(asked.interval, image.interval, Duration{30s}), first(asked.timeout, image.timeout, Duration{30s}),
          first(asked.start_period, image.start_period, Duration{0}), first(asked.retries, image.retries, 3)};
}

// Drives the engine for one job, a request at a time.
class Keeper {
 public:
  Keeper(Orders orders, KeeperFolder folder) : orders_(std::move(orders)), folder_(std::move(folder)) {}

  void serve() {
    const File listener{listener_descriptor};
    for (;;) {
      std::array<pollfd, 2> sources{{{lifeline_.descriptor(), POLLIN}, {listener.descriptor(), POLLIN}}};
      if (::poll(sources.data(), sources.size(), -1) <= 0) continue;
      if (sources[0].revents != 0) return;
      client_ = accept_from(listener).value_or(File{});
      const auto result = answer();
      std::ignore = send_parcel(client_, result ? Json{{"result", *result}} : Json{{"error", result.error().message}});
      client_ = {};
    }
  }

 private:
  bool is_unwanted() const { return is_readable(lifeline_) || is_readable(client_); }

  Result<Json> answer() try {
    TRY_SET(const Parcel parcel, receive_parcel(client_));
    if (parcel.files.size() != 1) return fail("the request has no output");
    const File& output = parcel.files.front();
    const auto [operation, service, wanted] = parcel.body.get<Request>();
    if (operation == "check") {
      TRY(grant(wanted, orders_, folder_));
      return Json{};
    }
    if (operation == "start") return start(service, wanted, output);
    if (operation == "act") return act(wanted, output);
    if (!running_.contains(service)) return fail("it was not started");
    const Container& container = running_.at(service);
    if (operation == "await") return await_health(container);
    if (operation == "probe") return probe(container);
    TRY(engine_.run({{"logs", "--tail=200", container.name}, 1min, {}, &output, unwanted_}));
    return Json{};
  } catch (const std::exception& error) {
    return fail("{}", error.what());
  }

  Result<> prepare() {
    if (self_) return {};
    // An engine that does not answer has made nothing, so there will be nothing to clear up.
    TRY(engine_.run({{"version"}}));
    fs::create_directories(folder_.empty());
    TRY_SET(Loan self, lend(fs::read_symlink("/proc/self/exe"), "paddock"));
    Strings command{"network", "create", "--label=" + orders_.label(), orders_.name()};
    // Docker keeps its networks apart unasked.
    if (orders_.is_podman()) command.insert(command.end() - 1, "--opt=isolate=true");
    TRY(engine_.run({command}));
    self_ = std::move(self);
    return {};
  }

  // Gives the option that mounts the program's file.
  Result<std::string> show(const Program& program, const std::string& container, const std::string& name) const {
    const fs::path file = folder_.scratch() / fmt::format("{}.{}", container, name);
    TRY(write_file(file, dump_json(program)));
    return bind_option(file, fs::path{own_folder} / name);
  }

  Strings launcher(const std::string& name) const {
    Strings command = self_->command;
    append(command, {launch_argument, fs::path{own_folder} / name});
    return command;
  }

  // The job's folder and cards, for a container that runs its steps.
  Result<> add_job(Role role, const Image& image, Strings& command, Program& program) const {
    if (!orders_.card_problem.empty()) return fail("{}", orders_.card_problem);
    TRY(write_file(folder_.last_image(), image.id));
    const fs::path files = orders_.job().writable();
    append(command, job_folder_options(orders_, folder_));
    append(command, orders_.card_options);
    if (std::ranges::any_of(command, [](const auto& option) { return option.starts_with("--gpus="); }))
      std::erase(command, "--env=NVIDIA_VISIBLE_DEVICES=void");
    program.environment.insert(orders_.card_variables.begin(), orders_.card_variables.end());
    program.environment.try_emplace("HOME", home_inside);
    if (role == Role::action) {
      command.push_back("--workdir=" + (files / "_work" / orders_.repository / orders_.repository).string());
      return {};
    }
    program.job_folder = files;
    const auto node = find_program("node", environment_variable("PATH"));
    if (const auto loan = node ? lend(fs::canonical(*node), "node") : fail("none")) {
      append(command, loan->options);
      program.node = loan->command;
    }
    return {};
  }

  Result<Container> create(Role role, const std::string& service, const Wanted& wanted, const File& output) {
    TRY_SET(const Granted granted, grant(wanted, orders_, folder_));
    TRY(prepare());
    TRY_SET(const Image image, images_.get(wanted, granted.image, output));
    for (const auto& volume : granted.named_volumes) {
      if (volumes_.insert(volume).second)
        TRY(engine_.run({{"volume", "create", "--label=" + orders_.label(), volume}}));
    }
    Container container{.name = fmt::format("{}-{}", orders_.name(), ++made_)};
    Strings command = common_options(orders_, "create");
    command.push_back("--name=" + container.name);
    // The runner file may allow another, such as the host's.
    if (std::ranges::none_of(granted.options, [](const auto& option) { return option.starts_with("--network="); })) {
      command.push_back("--network=" + orders_.name());
      if (role == Role::service) command.push_back("--network-alias=" + service);
    }
    Program program{.environment = granted.environment};
    if (role != Role::job) {
      program.arguments = granted.entrypoint.empty() ? image.entrypoint : Strings{granted.entrypoint};
      append(program.arguments,
             wanted.arguments.empty() && granted.entrypoint.empty() ? image.command : wanted.arguments);
      if (program.arguments.empty()) return fail("the image has no command, and none was given");
    }
    if (role == Role::service) {
      container.health = settle(granted.health, image.health);
      TRY_SET(const auto health, show({container.health.command, granted.environment}, container.name, "health.json"));
      command.push_back(health);
    } else {
      TRY(add_job(role, image, command, program));
    }
    append(command, granted.options);
    append(command, self_->options);
    TRY_SET(const auto shown, show(program, container.name, "program.json"));
    Strings inside = launcher("program.json");
    append(command, {shown, "--entrypoint=" + inside.front()});
    inside.front() = image.id;
    append(command, inside);
    TRY_SET(container.id, engine_.run({command}));
    return container;
  }

  Result<Json> start(const std::string& service, const Wanted& wanted, const File& output) {
    if (!RE2::FullMatch(service, R"((\w[\w.-]*)?)")) return fail("{} cannot be a host's name", quote(service));
    if (running_.contains(service)) return fail("it runs already");
    if (!service.empty() && running_.size() >= max_services) return fail("a job may have {} services", max_services);
    TRY_SET(Container container, create(service.empty() ? Role::job : Role::service, service, wanted, output));
    container.started = Clock::now();
    running_[service] = container;
    TRY(engine_.run({{"start", container.name}}));
    Json context{{"id", container.id}, {"network", orders_.name()}};
    if (service.empty()) return context;
    context["ports"] = Json::object();
    // This fails for one that has ended already, which `await` reports.
    for (const auto& line : split(engine_.run({{"port", container.name}}).value_or(""), "\n")) {
      std::string inside;
      std::string outside;
      if (RE2::FullMatch(line, R"((\d+)/\w+ -> .*:(\d+))", &inside, &outside)) context["ports"][inside] = outside;
    }
    return context;
  }

  Result<Json> probe(const Container& container) const {
    TRY_SET(const std::string state,
            engine_.run({{"container", "inspect", "--format={{.State.Running}} {{.State.ExitCode}}", container.name}}));
    if (state.starts_with("true")) return Json{};
    return fail("its container ended with code {}", state.substr(state.find(' ') + 1));
  }

  // Podman runs its own checks only under systemd, and either engine would want the command among its arguments.
  Result<Json> await_health(const Container& container) const {
    const Health& health = container.health;
    if (health.command.empty()) return Json{};
    Strings check{"exec", container.name};
    append(check, launcher("health.json"));
    int failures = 0;
    for (auto due = container.started + *health.interval;; due = Clock::now() + *health.interval) {
      for (; Clock::now() < due; std::this_thread::sleep_for(20ms)) {
        if (is_unwanted()) return fail("it was stopped");
      }
      const auto reply = engine_.attempt({check, *health.timeout, {}, nullptr, unwanted_});
      if (reply && reply->code == 0) return Json{};
      TRY(probe(container));
      if (Clock::now() < container.started + *health.start_period || ++failures < *health.retries) continue;
      return fail("it is unhealthy after {} checks: {}", failures,
                  reply ? fmt::format("exit code {} {}", reply->code, utf8_tail(reply->output + reply->errors, 1000))
                        : reply.error().message);
    }
  }

  Result<Json> act(const Wanted& wanted, const File& output) {
    TRY_SET(const Container container, create(Role::action, "", wanted, output));
    const auto reply = engine_.attempt({{"start", "--attach", container.name}, 24h * 365, {}, &output, unwanted_});
    TRY(engine_.run({{"rm", "--force", "--volumes", container.name}}));
    TRY(reply);
    if (reply->code != 0) return fail("exit code {}", reply->code);
    return Json{};
  }

  const Orders orders_;
  const KeeperFolder folder_;
  const File lifeline_{lifeline_descriptor};
  File client_;
  const std::function<bool()> unwanted_ = [this] { return is_unwanted(); };
  const Engine engine_{orders_.engine, folder_.root};
  Images images_{engine_, orders_, folder_, unwanted_};
  std::optional<Loan> self_;
  std::map<std::string, Container> running_;  // By service.
  std::set<std::string> volumes_;
  int made_ = 0;
};

}  // namespace

int run_keeper(const fs::path& folder) {
  // A service manager stops all of a runner's processes at once, and this one has work to do then.
  std::signal(SIGTERM, SIG_IGN);
  ::umask(022);  // Any user in a container reads what is mounted from the keeper's folder, which is closed itself.
  const KeeperFolder own{folder};
  Keeper{read_orders(own).value(), own}.serve();
  return clear_up(own) ? 0 : 1;
}

}  // namespace paddock::containers

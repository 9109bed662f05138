#include "runners/host/worker/containers.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text/shell.hpp"
#include "runners/host/containers/link.hpp"
#include "runners/host/containers/rules.hpp"
#include "runners/host/worker/control.hpp"
#include "workflows/expression/coercion.hpp"

namespace paddock::host {
namespace {

using containers::Request;
using containers::Wanted;
using workflows::to_text;
using Clock = JobState::Clock;

constexpr Duration time_to_stop = 30s;

Result<Json> ask(JobState& job, const Request& request) {
  TRY_SET(const std::string socket, job.call(containers::FindKeeper{}));
  TRY_SET(const File keeper, containers::connect_to(socket));
  Supervisor& supervisor = job.supervisor();
  TRY(containers::send_parcel(keeper, request, {supervisor.steps_output()}));
  if (auto waited = supervisor.await_readable(keeper, job.deadline, request.operation == "act"); !waited) {
    ::shutdown(keeper.descriptor(), SHUT_WR);
    std::ignore = supervisor.await_readable(keeper, Clock::now() + time_to_stop, false);
    return std::unexpected{waited.error()};
  }
  const auto reply = containers::receive_parcel(keeper);
  if (!reply) return fail("the runner's keeper of containers has gone");
  if (reply->body.contains("error")) return fail("{}", trim(text_at(reply->body, {"error"})));
  return json_at(reply->body, {"result"});
}

Result<Strings> list_of(const Json& container, const char* key) {
  const Json& list = json_at(container, {key});
  if (!list.is_array() && !to_text(list).empty()) return fail("{} must be a list", key);
  Strings items;
  for (const Json& item : list.is_array() ? list : Json::array()) {
    if (!to_text(item).empty()) items.push_back(to_text(item));
  }
  return items;
}

Result<Wanted> read_container(JobState& job, const Json& value) {
  if (!value.is_structured()) return Wanted{.image = std::string{trim(to_text(value))}};
  if (!value.is_object()) return fail("it must be an image or a mapping");
  const auto text = [&](JsonPath path) { return to_text(json_at(value, path)); };
  Wanted wanted{.image = std::string{trim(text({"image"}))},
                .username = text({"credentials", "username"}),
                .password = text({"credentials", "password"}),
                .options = text({"options"}),
                .entrypoint = text({"entrypoint"})};
  job.log.add_mask(wanted.password);
  TRY_SET(wanted.ports, list_of(value, "ports"));
  TRY_SET(wanted.volumes, list_of(value, "volumes"));
  TRY_SET(wanted.arguments, split_words(text({"command"}), "\"'"));
  const Json& variables = json_at(value, {"env"});
  if (!variables.is_object() && !to_text(variables).empty()) return fail("env must be a mapping");
  if (variables.is_object()) {
    for (const auto& [name, given] : variables.items()) wanted.environment[name] = to_text(given);
  }
  wanted.environment.insert({{"CI", "true"}, {"GITHUB_ACTIONS", "true"}});
  return wanted;
}

std::string title_of(const std::string& service) {
  return service.empty() ? "the container" : "the service " + service;
}

template <class T>
Result<T> about(const std::string& service, Result<T> result) {
  if (!result) return fail("{}: {}", title_of(service), result.error().message);
  return result;
}

// As on GitHub, one whose image is empty is left out. The job's own comes last.
Result<std::vector<Request>> read_containers(JobState& job, const Json& written) {
  TRY_SET(const Json values, interpolate_tree(written, job.scope()));
  std::vector<Request> requests;
  const auto add = [&](const std::string& service, const Json& value) -> Result<> {
    TRY_SET(Wanted wanted, about(service, read_container(job, value)));
    if (wanted.image.empty()) return {};
    TRY(about(service, ask(job, {"check", service, wanted})));
    requests.push_back({"start", service, std::move(wanted)});
    return {};
  };
  if (const Json& services = json_at(values, {"services"}); services.is_object()) {
    for (const auto& [name, value] : services.items())
      TRY(name.empty() ? fail("a service has no name") : add(name, value));
  } else if (!to_text(services).empty()) {
    return fail("services must be a mapping");
  }
  TRY(add("", json_at(values, {"container"})));
  return requests;
}

void log_container(JobState& job, const std::string& service) {
  job.log.say("##[group]The log of " + title_of(service));
  const auto shown = ask(job, {"logs", service});
  job.log.flush();
  if (!shown) job.log.say(shown.error().message);
  job.log.say("##[endgroup]");
}

Result<File> start_job_container(JobState& job, const Request& request) {
  // Its worker makes the folders anew, as whichever user the image has.
  const fs::path folder = job.temp.parent_path().parent_path();
  TRY(remove_tree(job.temp.parent_path()));
  fs::permissions(folder, fs::perms::all);
  TRY_SET(const File listener, containers::listen_at(folder / containers::hand_over_socket));
  TRY_SET(job.contexts["job"]["container"], ask(job, request));
  const auto stop_due = [&] { return job.supervisor().has_heard_cancel() || Clock::now() >= job.deadline; };
  while (!stop_due() && !job.supervisor().await_readable(listener, Clock::now() + 1s, false)) {
    if (const auto running = ask(job, {"probe"}); !running) {
      log_container(job, "");
      return std::unexpected{running.error()};
    }
  }
  if (stop_due()) return fail("it was stopped");
  fs::remove(folder / containers::hand_over_socket);
  return containers::accept_from(listener);
}

Result<Wanted> describe_action(JobState& job, const LoadedAction& action, const Json& inputs) {
  const workflows::Action& definition = action.definition;
  const auto input = [&](const char* name) {
    const Json* given = workflows::find_member(inputs, name);
    return given == nullptr ? "" : to_text(*given);
  };
  Wanted wanted{.entrypoint = input("entrypoint")};
  if (definition.image.starts_with("docker://")) {
    wanted.image = definition.image;
  } else {
    wanted.dockerfile =
        (action.folder / definition.image).lexically_normal().lexically_relative(job.temp.parent_path().parent_path());
  }
  wanted.environment = job.own_variables();
  const Scoped own_inputs{job.frame.inputs, inputs};
  TRY_SET(const Json variables, job.evaluate_variables(definition.env));
  for (const auto& [name, value] : variables.items()) wanted.environment.try_emplace(name, to_text(value));
  if (definition.arguments) {
    for (const auto& argument : *definition.arguments) {
      TRY_SET(wanted.arguments.emplace_back(), interpolate(argument, job.scope()));
    }
  } else {
    TRY_SET(wanted.arguments, split_words(input("args"), "\""));
  }
  return wanted;
}

}  // namespace

Result<std::optional<File>> start_containers(JobState& job, const Json& written) {
  TRY_SET(const auto requests, read_containers(job, written));
  for (const Request& request : requests) {
    if (request.service.empty()) continue;
    job.log.say(fmt::format("Starting {} from {}", title_of(request.service), request.wanted.image));
    TRY_SET(const Json started, about(request.service, ask(job, request)));
    job.contexts["job"]["services"][request.service] = started;
    job.contexts["job"]["container"]["network"] = text_at(started, {"network"});
  }
  for (const Request& request : requests) {
    if (!request.service.empty()) {
      TRY(about(request.service, ask(job, {"await", request.service})));
      continue;
    }
    job.log.say("Starting the container from " + request.wanted.image);
    TRY_SET(File link, about("", start_job_container(job, request)));
    return std::optional{std::move(link)};
  }
  return std::nullopt;
}

Result<> hand_over(JobState& job, const File& link, const protocol::Assign& assignment) {
  const Json orders{{"assignment", assignment},
                    {"minutes", std::chrono::duration<double, std::ratio<60>>{job.deadline - Clock::now()}.count()},
                    {"job", job.contexts["job"]}};
  TRY(containers::send_parcel(link, orders, {STDOUT_FILENO, control_descriptor}));
  while (!containers::is_readable(link, -1)) {
  }
  if (containers::receive_parcel(link)) return {};
  const auto running = ask(job, {"probe"});
  return fail("the container: {}", running ? "its worker has gone" : running.error().message);
}

int take_over(const containers::Program& program,
              const std::function<void(protocol::Assign, const JobContainer&)>& run_job) {
  // Keeps the place that the line to the runner will have.
  ::dup2(STDERR_FILENO, control_descriptor);
  const auto link = containers::connect_to(fs::path{program.job_folder} / containers::hand_over_socket);
  const auto orders = link ? containers::receive_parcel(*link) : std::unexpected{link.error()};
  if (!orders || orders->files.size() != 2) {
    fmt::print(stderr, "cannot take the job over: {}\n", orders ? "no log came" : orders.error().message);
    return 1;
  }
  ::dup2(orders->files[0].descriptor(), STDOUT_FILENO);
  ::dup2(orders->files[0].descriptor(), STDERR_FILENO);
  ::dup2(orders->files[1].descriptor(), control_descriptor);
  auto assignment = orders->body.at("assignment").get<protocol::Assign>();
  assignment.timeout_minutes = orders->body.at("minutes").get<double>();
  fs::create_directories(fs::path{text_at(assignment.contexts, {"runner", "temp"})} / containers::home_in_temp);
  run_job(std::move(assignment), {orders->body.at("job"), program.node});
  return containers::send_parcel(*link, "done") ? 0 : 1;
}

void log_services(JobState& job) {
  const Json services = json_at(job.contexts, {"job", "services"});
  const Scoped deadline{job.deadline, Clock::now() + 1min};
  for (const auto& service : services.items()) log_container(job, service.key());
}

Result<> run_docker_action(JobState& job, const LoadedAction& action, const std::string& entrypoint, const Json& inputs,
                           const std::string& place, StepResult& result) {
  TRY_SET(Wanted wanted, describe_action(job, action, inputs));
  for (auto& [name, value] : action_variables(action, inputs, result)) wanted.environment[name] = std::move(value);
  if (!entrypoint.empty()) wanted.entrypoint = entrypoint;
  // A step may have changed a local action since another step used it.
  if (action.ref.kind == workflows::ActionRef::Kind::local) wanted.build_key = place;
  return job.with_command_files(result, [&]() -> Result<> {
    // The image may have any user.
    std::error_code ignored;
    fs::create_directory(job.temp / containers::home_in_temp, ignored);
    fs::permissions(job.temp / containers::home_in_temp, fs::perms::all, ignored);
    for (const auto& file : fs::directory_iterator{job.temp / "_runner_file_commands"})
      fs::permissions(file, fs::perms::others_write | fs::perms::group_write, fs::perm_options::add, ignored);
    TRY(ask(job, {"act", "", wanted}));
    return {};
  });
}

}  // namespace paddock::host

#include <grp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "runners/host/worker/containers.hpp"
#include "runners/host/worker/control.hpp"
#include "runners/host/worker/steps.hpp"

namespace paddock::host {
namespace {

constexpr std::size_t max_output_bytes = 1 << 20;

Result<> set_up(JobState& job, const protocol::Assign& assignment) {
  const Json written{assignment.workflow_env, assignment.job_env, assignment.outputs, assignment.steps,
                     assignment.containers};
  TRY(job.get_credentials(protocol::mentions_token(dump_json(written))));
  for (const Json* variables : {&assignment.workflow_env, &assignment.job_env}) {
    TRY_SET(const Json values, job.evaluate_variables(*variables));
    job.env.update(values);
  }
  return {};
}

Result<> collect_outputs(JobState& job, const Json& written, protocol::Finish& finish) {
  TRY_SET(const Json outputs, job.evaluate_variables(written));
  if (dump_json(outputs).size() > max_output_bytes) return fail("the job's outputs are over 1 MiB");
  for (const auto& [name, value] : outputs.items()) {
    if (const auto text = value.get<std::string>(); job.log.masked(text) == text) {
      finish.outputs[name] = text;
    } else {
      job.log.say(fmt::format("##[warning]The output {} is left out, as it holds a secret.", quote(name)));
    }
  }
  return {};
}

// Null if a worker in the job's container has run the job, and sent the result.
std::optional<protocol::Finish> run_job(protocol::Assign assignment, const std::optional<JobContainer>& container,
                                        Supervisor& supervisor, Log& log) {
  const bool starts_containers = !container && !assignment.containers.is_null();
  supervisor.limit_silence(Duration{assignment.seat.silence_milliseconds});
  JobState job{starts_containers ? assignment.contexts : std::move(assignment.contexts), assignment.git_needs_token,
               assignment.seat, supervisor, log};
  job.container = container;
  if (container) job.contexts["job"] = container->context;
  Steps steps{job, assignment.timeout_minutes};
  protocol::Finish finish;
  auto state = set_up(job, assignment);
  std::optional<File> link;
  const auto start = [&]() -> Result<> {
    TRY_SET(link, start_containers(job, assignment.containers));
    return {};
  };
  const bool is_ready = state && (!starts_containers || steps.prepare("Start containers", start));
  if (is_ready && link) {
    state = hand_over(job, *link, assignment);
    if (state) return std::nullopt;
  } else if (is_ready) {
    steps.run(assignment.steps);
    state = collect_outputs(job, assignment.outputs, finish);
  }
  if (!state) steps.fail_job(state.error().message);
  supervisor.end_job();
  log_services(job);
  finish.succeeded = job.status.success;
  finish.timed_out = steps.timed_out();
  finish.detail = log.masked(steps.first_failure());
  finish.report = std::move(job.report);
  return finish;
}

// A sandbox holds only the nodes that its job may use, and Ascend's are open to one group alone.
std::vector<gid_t> groups_of_device_nodes() {
  std::vector<gid_t> groups;
  std::error_code ignored;
  for (const auto& entry :
       fs::recursive_directory_iterator{"/dev", fs::directory_options::skip_permission_denied, ignored}) {
    struct stat node{};
    if (::lstat(entry.path().c_str(), &node) != 0 || !S_ISCHR(node.st_mode) || node.st_gid == 0) continue;
    const bool group_may_do_more = ((node.st_mode >> 3) & ~node.st_mode & (S_IROTH | S_IWOTH)) != 0;
    if (group_may_do_more && std::ranges::count(groups, node.st_gid) == 0) groups.push_back(node.st_gid);
  }
  return groups;
}

bool become(int user) {
  const auto groups = groups_of_device_nodes();
  return ::setgroups(groups.size(), groups.data()) == 0 && ::setresgid(user, user, user) == 0 &&
         ::setresuid(user, user, user) == 0;
}

// Does what a sandbox's first process would: should the worker be killed, its job's processes come here to end.
int clear_up_after(pid_t worker) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::close(control_descriptor);
  const int code = wait_for_exit(worker);
  kill_descendants();
  return code;
}

int become_program(Strings arguments) {
  std::vector<char*> pointers;
  for (auto& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  ::execvp(pointers.front(), pointers.data());
  fmt::print(stderr, "{}\n", system_failure("start " + arguments.front()).error().message);
  return 127;
}

}  // namespace

int run_worker(bool in_sandbox) {
  const File output{STDOUT_FILENO};
  Log log{[&](std::string_view bytes) { std::ignore = output.write(bytes); }};
  if (in_sandbox && ::geteuid() == 0 && !become(nobody)) {
    log.say(system_failure("give up root").error().message);
    return 1;
  }
  if (const pid_t worker = in_sandbox ? 0 : ::fork(); worker > 0) return clear_up_after(worker);
  Supervisor supervisor{log};
  if (const auto finish = run_job(supervisor.await_assignment(), std::nullopt, supervisor, log))
    supervisor.send(*finish);
  return 0;
}

int run_in_container(const char* program_file) {
  auto program = parse_json(read_file(program_file).value()).value().get<containers::Program>();
  for (const auto& [name, value] : program.environment) ::setenv(name.c_str(), value.c_str(), 1);
  if (!program.arguments.empty()) return become_program(std::move(program.arguments));
  return take_over(program, [](protocol::Assign assignment, const JobContainer& container) {
    const File output{::dup(STDOUT_FILENO)};
    Log log{[&](std::string_view bytes) { std::ignore = output.write(bytes); }};
    Supervisor supervisor{log};
    supervisor.send(run_job(std::move(assignment), container, supervisor, log).value());
  });
}

}  // namespace paddock::host

#include <grp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runners/host/worker/control.hpp"
#include "runners/host/worker/steps.hpp"

namespace paddock::host {
namespace {

constexpr std::size_t max_output_bytes = 1 << 20;

Result<> set_up(JobState& job, const protocol::Assign& assignment) {
  const Json written{assignment.workflow_env, assignment.job_env, assignment.outputs, assignment.steps};
  TRY(job.get_credentials(protocol::mentions_token(dump_json(written))));
  for (const Json* variables : {&assignment.workflow_env, &assignment.job_env}) {
    TRY_SET(const Json values, job.evaluate_variables(*variables));
    job.env.update(values);
  }
  return {};
}

Result<> collect_outputs(JobState& job, const Json& written, protocol::Finish& finish) {
  TRY_SET(const Json outputs, job.evaluate_variables(written));
  if (dump_json(outputs).size() > max_output_bytes) return fail("the job's outputs are over 1 MB");
  for (const auto& [name, value] : outputs.items()) {
    if (const auto text = value.get<std::string>(); job.log.masked(text) == text) {
      finish.outputs[name] = text;
    } else {
      job.log.say(fmt::format("##[warning]The output {} is left out, as it holds a secret.", quote(name)));
    }
  }
  return {};
}

protocol::Finish run_job(protocol::Assign assignment, Supervisor& supervisor, Log& log) {
  supervisor.limit_silence(Duration{assignment.seat.silence_milliseconds});
  JobState job{std::move(assignment.contexts), assignment.git_needs_token, assignment.seat, supervisor, log};
  Steps steps{job, assignment.timeout_minutes};
  protocol::Finish finish;
  auto state = set_up(job, assignment);
  if (state) {
    steps.run(assignment.steps);
    state = collect_outputs(job, assignment.outputs, finish);
  }
  if (!state) steps.fail_job(state.error().message);
  supervisor.end_job();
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
  supervisor.send(run_job(supervisor.await_assignment(), supervisor, log));
  return 0;
}

}  // namespace paddock::host

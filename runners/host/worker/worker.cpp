#include <grp.h>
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

bool become(int user) {
  return ::setgroups(0, nullptr) == 0 && ::setresgid(user, user, user) == 0 && ::setresuid(user, user, user) == 0;
}

}  // namespace

int run_worker(bool in_sandbox) {
  const File output{STDOUT_FILENO};
  Log log{[&](std::string_view bytes) { std::ignore = output.write(bytes); }};
  if (in_sandbox && ::geteuid() == 0 && !become(nobody)) {
    log.say(system_failure("give up root").error().message);
    return 1;
  }
  Supervisor supervisor{log};
  supervisor.send(run_job(supervisor.await_assignment(), supervisor, log));
  return 0;
}

}  // namespace paddock::host

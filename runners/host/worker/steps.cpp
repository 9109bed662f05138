#include "runners/host/worker/steps.hpp"

#include <algorithm>
#include <cmath>

#include "runners/host/builtin/builtin.hpp"
#include "runners/host/worker/containers.hpp"
#include "runners/host/worker/shell.hpp"
#include "workflows/expression/coercion.hpp"

namespace paddock::host {
namespace {

using Clock = JobState::Clock;
using workflows::ActionRef;
using workflows::Step;

// As on GitHub: the time that always() steps get once a job is stopped, and how deep composite actions may go.
constexpr double minutes_to_clean_up = 5;
constexpr int max_depth = 10;

Clock::time_point in_minutes(double minutes) {
  const std::chrono::duration<double, std::ratio<60>> span{std::min(minutes, 1e6)};
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(span);
}

Frame frame_within(const JobState& job, const LoadedAction& action, Json inputs) {
  return {.inputs = std::move(inputs),
          .env = job.frame.env,
          .action_path = action.folder,
          .action_repository = action.ref.repository,
          .action_ref = action.ref.ref};
}

// GitHub's: __run, __run_2, __actions_checkout.
std::string made_up_id(const Step& step, std::map<std::string, int>& used) {
  std::string name = step.uses.empty()            ? "run"
                     : step.uses.starts_with('.') ? "self"
                                                  : step.uses.substr(0, step.uses.find('@'));
  std::ranges::replace(name, '/', '_');
  const int count = ++used[name];
  return count == 1 ? "__" + name : fmt::format("__{}_{}", name, count);
}

std::unexpected<Error> too_deep() { return fail("composite actions are nested more than {} deep", max_depth); }

}  // namespace

Steps::Steps(JobState& job, double timeout_minutes) : job_(job), job_deadline_(in_minutes(timeout_minutes)) {
  job_.deadline = job_deadline_;
}

void Steps::run(std::span<const Step> steps) {
  if (const auto prepared = run_pre_steps(steps, ""); prepared) {
    run_steps(steps, "");
  } else {
    fail_job(prepared.error().message);
  }
  for (; !posts_.empty(); posts_.pop_back()) {
    const Post post = posts_.back();
    const Scoped frame{job_.frame, post.frame};
    run_step(post.step, post.work);
  }
}

bool Steps::prepare(std::string name, const std::function<Result<>()>& work) {
  run_step({.name = std::move(name)}, [&](StepResult&) { return work(); });
  stop_if_due();
  return job_.status.success;
}

void Steps::fail_job(const std::string& error) {
  const std::string why = job_.log.masked_error(error);
  job_.log.say("Error: " + why);
  if (first_failure_.empty()) first_failure_ = why;
  if (job_.status.cancelled) return;
  job_.status = {.success = false, .failure = true};
  if (depth_ == 0) job_.contexts["job"]["status"] = "failure";
}

void Steps::stop_if_due() {
  const bool is_late = Clock::now() >= job_deadline_;
  if (stopped_ || (!is_late && !job_.is_cancelled())) return;
  stopped_ = true;
  timed_out_ = is_late;
  if (is_late) fail_job("the job ran past its timeout-minutes");
  job_.status = {.success = false, .cancelled = true};
  job_.contexts["job"]["status"] = "cancelled";
  job_.deadline = job_deadline_ = in_minutes(minutes_to_clean_up);
}

// This also fetches the remote actions, so that a wrong name fails the job before it has spent any time on a card.
Result<> Steps::run_pre_steps(std::span<const Step> steps, const std::string& outer_place) {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    const auto ref = workflows::parse_action_ref(step.uses);
    if (step.uses.empty() || !ref || ref->kind != ActionRef::Kind::remote) continue;
    const std::string place = fmt::format("{}{}/", outer_place, i);
    const auto action = load_action(job_, *ref);
    if (!action) return fail("{}: {}", step.uses, action.error().message);
    if (action->definition.composite) {
      if (std::ranges::count(place, '/') > max_depth) return too_deep();
      // Inputs that lean on earlier steps have no value yet.
      const Json with = job_.evaluate_variables(step.with).value_or(Json::object());
      const Scoped frame{job_.frame, frame_within(job_, *action, action_inputs(job_, *action, with).value_or(with))};
      TRY(run_pre_steps(action->definition.steps, place));
    } else if (!action->definition.pre.empty()) {
      const Step pre{.name = "Pre " + step.name,
                     .condition = action->definition.pre_if,
                     .env = step.env,
                     .continue_on_error = step.continue_on_error};
      run_step(pre,
               [&](StepResult& result) { return run_phase(step, *action, action->definition.pre, place, result); });
    }
  }
  return {};
}

void Steps::run_steps(std::span<const Step> steps, const std::string& outer_place) {
  std::map<std::string, int> names_used;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    if (depth_ == 0) job_.contexts["github"]["action"] = step.id.empty() ? made_up_id(step, names_used) : step.id;
    run_step(step, [&](StepResult& result) {
      return step.uses.empty() ? run_script(step, result)
                               : run_action(step, fmt::format("{}{}/", outer_place, i), result);
    });
  }
}

void Steps::run_step(const Step& step, const Work& work) {
  stop_if_due();
  const bool was_stopped = stopped_;
  if (depth_ == 0) job_.deadline = job_deadline_;
  StepResult result;
  std::string name = step.name;
  const auto ran = attempt(step, name, work, result);
  if (!ran) stop_if_due();

  const std::string outcome = ran ? (*ran ? "success" : "skipped") : stopped_ != was_stopped ? "cancelled" : "failure";
  std::string conclusion = outcome;
  if (outcome == "failure" && interpolate_tree(step.continue_on_error, job_.scope()).value_or(false) == true) {
    job_.log.say(fmt::format("Going on, although the step failed: {}", job_.log.masked_error(ran.error().message)));
    conclusion = "success";
  } else if (!ran) {
    fail_job(fmt::format("{}: {}", name, ran.error().message));
  }
  if (step.id.empty()) return;
  job_.frame.steps[step.id] = {
      {"outputs", std::move(result.outputs)}, {"outcome", outcome}, {"conclusion", conclusion}};
}

// False if its condition skips it.
Result<bool> Steps::attempt(const Step& step, std::string& name, const Work& work, StepResult& result) try {
  TRY(job_.get_credentials(false));
  // A skipped step's `env` may lean on outputs that were never set.
  const auto own_env = job_.evaluate_variables(step.env);
  const Scoped env{job_.frame.env, job_.frame.env};
  if (own_env) job_.frame.env.update(*own_env);
  const auto scope = job_.scope();
  TRY_SET(const bool wanted, evaluate_condition(step.condition, scope));
  if (!wanted) return false;
  TRY(own_env);
  name = interpolate(step.name, scope).value_or(step.name);
  name = job_.log.masked(name);
  name.resize(std::min(name.find('\n'), name.size()));
  job_.log.say("==> " + name);

  TRY_SET(const Json minutes, interpolate_tree(step.timeout_minutes, scope));
  const double limit = workflows::to_number(minutes);
  if (std::isnan(limit)) return fail("timeout-minutes must be a number");
  const Scoped deadline{job_.deadline, limit > 0 ? std::min(job_.deadline, in_minutes(limit)) : job_.deadline};
  const auto done = work(result);
  if (!done && limit > 0 && Clock::now() >= job_.deadline && job_.deadline < job_deadline_) {
    return fail("the step ran past its timeout-minutes");
  }
  TRY(done);
  return true;
} catch (const fs::filesystem_error& error) {
  return fail("{}", error.what());
}

Result<> Steps::run_script(const Step& step, StepResult& result) {
  const auto scope = job_.scope();
  TRY_SET(const std::string script, interpolate(step.run, scope));
  TRY_SET(const std::string shell, interpolate(step.shell, scope));
  TRY_SET(const std::string folder, interpolate(step.working_directory, scope));
  const fs::path stem = job_.temp / fmt::format("step-{}", ++scripts_);
  TRY_SET(Strings command,
          prepare_script(shell.empty() && job_.container ? "sh" : shell, script, stem, job_.search_path()));
  return job_.run_program(std::move(command), job_.workspace / folder, {}, result);
}

Result<> Steps::run_action(const Step& step, const std::string& place, StepResult& result) {
  TRY_SET(const ActionRef ref, workflows::parse_action_ref(step.uses));
  if (const Builtin builtin = find_builtin(ref.kind)) {
    TRY_SET(const Json with, job_.evaluate_variables(step.with));
    Invocation invocation{job_, ref.ref, place, with, result.outputs};
    TRY(builtin(invocation));
    if (invocation.post) add_post(step, place, "success()", [post = invocation.post](StepResult&) { return post(); });
    return {};
  }
  TRY_SET(const LoadedAction action, load_action(job_, ref));
  warn_of_inputs(job_.log, action, step.with);
  if (!action.definition.composite) {
    if (ref.kind == ActionRef::Kind::local && !action.definition.pre.empty()) {
      job_.log.say("##[warning]As on GitHub, a local action's pre script does not run.");
    }
    return run_phase(step, action, action.definition.main, place, result);
  }
  TRY_SET(const Json with, job_.evaluate_variables(step.with));
  TRY_SET(Json inputs, action_inputs(job_, action, with));
  return run_composite(action, std::move(inputs), place, result);
}

// Within it, success() and failure() are about its own steps.
Result<> Steps::run_composite(const LoadedAction& action, Json inputs, const std::string& place, StepResult& result) {
  if (depth_ == max_depth) return too_deep();
  const auto outer_status = std::exchange(job_.status, {});
  const bool was_stopped = stopped_;
  const Scoped depth{depth_, depth_ + 1};
  const Scoped failure{first_failure_, std::string{}};
  const Scoped frame{job_.frame, frame_within(job_, action, std::move(inputs))};
  run_steps(action.definition.steps, place);
  const bool succeeded = job_.status.success;
  if (stopped_ == was_stopped) job_.status = outer_status;
  const auto outputs = job_.evaluate_variables(action.definition.outputs);
  if (outputs) result.outputs = *outputs;
  if (!succeeded) return fail("{}", first_failure_.empty() ? "it was stopped" : first_failure_);
  TRY(outputs);
  return {};
}

// The post script is due once either of the others has run.
Result<> Steps::run_phase(const Step& step, const LoadedAction& action, const std::string& script,
                          const std::string& place, StepResult& result) {
  TRY_SET(const Json with, job_.evaluate_variables(step.with));
  TRY_SET(const Json inputs, action_inputs(job_, action, with));
  const auto run = [this, action, inputs, place](const std::string& file, StepResult& outcome) {
    outcome.state = saved_state_.try_emplace(place, Json::object()).first->second;
    auto ran = action.definition.image.empty() ? run_javascript(job_, action, file, inputs, outcome)
                                               : run_docker_action(job_, action, file, inputs, place, outcome);
    saved_state_[place] = outcome.state;
    return ran;
  };
  if (!action.definition.post.empty())
    add_post(step, place, action.definition.post_if, std::bind_front(run, action.definition.post));
  return run(script, result);
}

void Steps::add_post(const Step& step, const std::string& place, std::string condition, Work work) {
  Post post{
      place,
      {.name = "Post " + step.name, .condition = std::move(condition), .continue_on_error = step.continue_on_error},
      job_.frame,
      std::move(work)};
  const auto earlier = std::ranges::find(posts_, place, &Post::place);
  (earlier == posts_.end() ? posts_.emplace_back() : *earlier) = std::move(post);
}

}  // namespace paddock::host

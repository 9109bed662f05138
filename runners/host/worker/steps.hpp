#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "runners/host/worker/actions.hpp"

namespace paddock::host {

// Runs a job's steps in GitHub's order: actions' pre steps, the steps themselves, then post steps from last to first.
class Steps {
 public:
  Steps(JobState& job, double timeout_minutes);

  void run(std::span<const workflows::Step> steps);

  // A step of Paddock's own, before the others. False if it failed or the job was stopped.
  bool prepare(std::string name, const std::function<Result<>()>& work);

  // Logs a failure, and makes it the job's.
  void fail_job(const std::string& error);
  bool timed_out() const { return timed_out_; }
  const std::string& first_failure() const { return first_failure_; }

 private:
  using Work = std::function<Result<>(StepResult&)>;

  struct Post {
    std::string place;
    workflows::Step step;
    Frame frame;
    Work work;
  };

  // A step's place is its number, after those of the composite actions that it lies in.
  Result<> run_pre_steps(std::span<const workflows::Step> steps, const std::string& outer_place);
  void run_steps(std::span<const workflows::Step> steps, const std::string& outer_place);
  void run_step(const workflows::Step& step, const Work& work);
  Result<bool> attempt(const workflows::Step& step, std::string& name, const Work& work, StepResult& result);
  Result<> run_script(const workflows::Step& step, StepResult& result);
  Result<> run_action(const workflows::Step& step, const std::string& place, StepResult& result);
  Result<> run_composite(const LoadedAction& action, Json inputs, const std::string& place, StepResult& result);
  Result<> run_phase(const workflows::Step& step, const LoadedAction& action, const std::string& script,
                     const std::string& place, StepResult& result);
  void add_post(const workflows::Step& step, const std::string& place, std::string condition, Work work);
  void stop_if_due();

  JobState& job_;
  JobState::Clock::time_point job_deadline_;
  bool stopped_ = false;
  bool timed_out_ = false;
  int depth_ = 0;
  int scripts_ = 0;
  std::string first_failure_;
  std::vector<Post> posts_;
  std::map<std::string, Json> saved_state_;  // By place.
};

}  // namespace paddock::host

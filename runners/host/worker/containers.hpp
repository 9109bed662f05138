#pragma once

#include "runners/host/containers/requests.hpp"
#include "runners/host/worker/actions.hpp"

// The worker's side of containers. The keeper does the work.
namespace paddock::host {

// Starts the services and the job's container, and fills in their contexts. A job with a container is then run by a
// second worker in there, so that every kind of step sees the image's files and has its user. That one's connection
// is the result.
Result<std::optional<File>> start_containers(JobState& job, const Json& written);

// Gives the job to that worker, with the log and the line to the runner, and waits. It fails if no result was sent.
Result<> hand_over(JobState& job, const File& link, const protocol::Assign& assignment);

// The main function of that worker, less the steps.
int take_over(const containers::Program& program,
              const std::function<void(protocol::Assign, const JobContainer&)>& run_job);

void log_services(JobState& job);

// Runs one stage of a Docker action. An empty entrypoint is the step's, or else the image's.
Result<> run_docker_action(JobState& job, const LoadedAction& action, const std::string& entrypoint, const Json& inputs,
                           const std::string& place, StepResult& result);

}  // namespace paddock::host

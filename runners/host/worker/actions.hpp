#pragma once

#include "runners/host/worker/job_state.hpp"
#include "workflows/model/action.hpp"

namespace paddock::host {

struct LoadedAction {
  workflows::ActionRef ref;
  workflows::Action definition;
  fs::path folder;
};

// Fetches a remote action once for the job. A local one is read each time, as an earlier step may just have put it
// there.
Result<LoadedAction> load_action(JobState& job, const workflows::ActionRef& ref);

// Of those that the action does not have, or has deprecated.
void warn_of_inputs(Log& log, const LoadedAction& action, const Json& with);

// `with`, and the defaults of what it leaves out.
Result<Json> action_inputs(JobState& job, const LoadedAction& action, const Json& with);

// INPUT_*, STATE_* and the action's own name.
Environment action_variables(const LoadedAction& action, const Json& inputs, const StepResult& result);

// Runs one of a JavaScript action's scripts with the host's Node. `result` brings the state that earlier ones saved.
Result<> run_javascript(JobState& job, const LoadedAction& action, const std::string& script, const Json& inputs,
                        StepResult& result);

}  // namespace paddock::host

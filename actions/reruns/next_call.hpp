#pragma once

#include <optional>
#include <string>
#include <vector>

#include "actions/reruns/workflow_run.hpp"
#include "db/commands.hpp"

namespace paddock::actions {

// A call whose answer was never seen may have worked, and reads lag. It is not sent again sooner than this.
inline constexpr Duration time_to_show = 3s;

struct RunCall {
  enum class Kind { rerun_job, rerun_failed, rerun_all, cancel };

  Kind kind = Kind::rerun_job;
  std::string path;
  std::vector<std::size_t> certain;   // The wishes that it grants, by their place in the list.
  std::vector<std::size_t> doubtful;  // And those that it may: rerun-failed-jobs does not always take cancelled jobs.
};

// Decides what to send now for one run, given all the wishes ever made of it. It grants the waiting wishes that the run
// shows to have come true, drops those that never can, and adds the failures that an all-failed request takes in.
// GitHub takes one rerun a run at a time, so this picks the call that leaves the fewest to follow.
std::optional<RunCall> next_call(const WorkflowRun& run, std::vector<db::Wish>& wishes, Time time);

// Whether the run shows that what was wished for has happened, by our call or another's.
bool has_come_true(const WorkflowRun& run, const db::Wish& wish);

// Whether a rerun that GitHub accepted has yet to show in the run.
bool rerun_is_unseen(const WorkflowRun& run, const std::vector<db::Wish>& wishes);

}  // namespace paddock::actions

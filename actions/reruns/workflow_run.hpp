#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "db/database.hpp"

// A run in GitHub Actions, as read at one moment.
namespace paddock::actions {

struct WorkflowJob {
  db::Id id = 0;
  std::string name;
  int attempt = 0;
  bool completed = false;
  std::string conclusion;
  std::string started_at;
  std::string failed_step;

  bool failed() const { return conclusion == "failure" || conclusion == "cancelled" || conclusion == "timed_out"; }
};

struct WorkflowRun {
  db::Id id = 0;
  std::string name;
  std::string event;
  int attempt = 1;
  bool completed = false;
  std::string conclusion;
  std::string started_at;
  bool superseded = false;       // Its workflow has a newer run, which a rerun of this one could cancel.
  bool may_be_anothers = false;  // Another pull request has the same branch, and this one's author did not start it.
  std::vector<WorkflowJob> jobs;

  // Rerunning such a run could bypass the approval.
  bool awaits_approval() const { return conclusion == "action_required"; }

  // Reads lag, so a run can be over while its list of jobs is empty or old.
  bool has_final_jobs() const {
    return completed && std::ranges::all_of(jobs, &WorkflowJob::completed) &&
           std::ranges::count(jobs, attempt, &WorkflowJob::attempt) > 0;
  }
};

}  // namespace paddock::actions

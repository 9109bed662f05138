#pragma once

#include <functional>

#include "runners/host/worker/job_state.hpp"
#include "workflows/model/action.hpp"

// The actions that Paddock does itself, since GitHub's own talk to services that only GitHub has.
namespace paddock::host {

struct Invocation {
  JobState& job;
  std::string version;  // What follows the @.
  std::string place;    // The step's number, after those of the composite actions that it lies in.
  Json inputs;
  Json& outputs;
  std::function<Result<>()> post;  // If set, it runs at the end of a job that has succeeded.

  std::string text(std::string_view name, std::string otherwise = {}) const;
  Result<bool> flag(std::string_view name, bool otherwise) const;
  Result<int> number(std::string_view name, int otherwise) const;  // 0 or more.
  Result<double> decimal(std::string_view name, double otherwise, std::pair<double, double> range) const;
};

using Builtin = Result<> (*)(Invocation&);

// Null for a local or remote action.
Builtin find_builtin(workflows::ActionRef::Kind kind);

Result<> checkout(Invocation& step);
Result<> upload_artifact(Invocation& step);
Result<> download_artifact(Invocation& step);
Result<> restore_cache(Invocation& step);
Result<> save_cache(Invocation& step);
Result<> restore_and_save_cache(Invocation& step);
Result<> run_tests(Invocation& step);
Result<> read_results(Invocation& step);
Result<> report_coverage(Invocation& step);
Result<> run_benchmarks(Invocation& step);

// Checks a commit out in the folder, which is emptied first unless it is a clone whose untracked files are to be kept.
Result<protocol::GetCommit::Reply> fetch_into(JobState& job, const protocol::GetCommit& wanted, const fs::path& folder,
                                              bool keep_untracked = false);

}  // namespace paddock::host

#pragma once

#include <vector>

#include "runners/host/worker/supervisor.hpp"
#include "runners/host/worker/workflow_commands.hpp"
#include "workflows/expression/expression.hpp"

namespace paddock::host {

// Restores a variable when it goes out of scope.
template <class T>
class Scoped {
 public:
  Scoped(T& variable, T value) : variable_(variable), saved_(std::exchange(variable, std::move(value))) {}
  Scoped(const Scoped&) = delete;
  ~Scoped() { variable_ = std::move(saved_); }

 private:
  T& variable_;
  T saved_;
};

// What belongs to the steps of the job itself, or to those of one composite action.
struct Frame {
  Json inputs;
  Json steps = Json::object();
  Json env = Json::object();  // That of the steps in hand, over the job's.
  std::string action_path;
  std::string action_repository;
  std::string action_ref;
};

// What a worker in a job's container is told of it.
struct JobContainer {
  Json context;  // The `job` context.
  Strings node;  // The command for the host's Node, if it is lent.
};

// What a job's steps share: contexts, variables, folders and the means to run a program.
class JobState {
 public:
  using Clock = Supervisor::Clock;

  JobState(Json given, bool git_needs_token, protocol::Seat seat, Supervisor& supervisor, Log& log);

  // Valid until the frame or the variables next change.
  workflows::Scope scope();
  Result<Json> evaluate_variables(const Json& mapping);  // As strings by name.
  const Json& github() const { return json_at(contexts, {"github"}); }

  // Fetches the job's secrets, and a token if one is wanted and it has none that will last.
  Result<> get_credentials(bool with_token);

  // Signs later steps' git commands in to a repository: with this token, or else the job's if they need it. It goes in
  // their environment, so that no file of the workspace holds it.
  Result<> sign_git_in(const std::string& repository, const std::string& token);

  Result<> run_program(Strings arguments, const fs::path& folder, const Environment& extra, StepResult& result);
  // Gives the work's processes empty files for GITHUB_OUTPUT and the like, and reads them afterwards.
  Result<> with_command_files(StepResult& result, const std::function<Result<>()>& work);
  Environment environment();
  Environment own_variables();  // Without what this process inherited: for another container.
  std::string search_path();
  Supervisor& supervisor() { return supervisor_; }

  template <class Request>
  Result<typename Request::Reply> call(const Request& request, std::string bytes = {}) {
    TRY_SET(const auto answer, supervisor_.call(protocol::make_call(request, std::move(bytes)), deadline));
    return protocol::reply_of<Request>(answer);
  }
  Result<std::string> read_chunk(const protocol::ReadBlob& request);
  bool is_cancelled() { return supervisor_.cancelled(); }

  Log& log;
  const protocol::Seat seat;
  Json contexts;
  const fs::path temp;
  const fs::path workspace;
  std::optional<JobContainer> container;  // The one that this worker runs in.
  Frame frame;
  Json env = Json::object();  // The workflow's, the job's and GITHUB_ENV's.
  workflows::Status status;
  Clock::time_point deadline;
  protocol::Report report;
  std::set<std::string> benchmark_series;  // Two steps of one would overwrite each other's baseline.

 private:
  void add_git_credentials(Environment& variables);
  fs::path command_file(std::string_view name) const;
  Result<> read_command_files(StepResult& result);

  Supervisor& supervisor_;
  WorkflowCommands commands_;
  Environment inherited_ = current_environment();
  std::string added_path_;
  bool git_needs_token_;
  std::map<std::string, std::string> git_tokens_;  // By repository; empty for the job's own.
  bool has_secrets_ = false;
  std::optional<Clock::time_point> token_time_;
};

}  // namespace paddock::host

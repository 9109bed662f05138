#pragma once

#include <expected>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/text/diagnostic.hpp"
#include "base/text/text.hpp"

// A workflow as written: strings and Json trees still hold their ${{ }}.
namespace paddock::workflows {

struct Step {
  std::string id;
  std::string name;  // As GitHub shows it where none is given: "Run ...".
  std::string condition;
  std::string run;    // A step has either `run` or `uses`.
  std::string shell;  // This and the next have the job's and the workflow's defaults filled in.
  std::string working_directory;
  std::string uses;  // As written.
  Json with = Json::object();
  Json env = Json::object();  // Every env, and a job's outputs, may be one ${{ }} that gives the object.
  Json continue_on_error = false;
  Json timeout_minutes;

  PADDOCK_JSON(Step, id, name, condition, run, shell, working_directory, uses, with, env, continue_on_error,
               timeout_minutes)
};

struct Concurrency {
  std::string group;  // Empty where there is none.
  Json cancel_in_progress = false;
};

// The folders that hold workflows, in the order in which they are searched.
inline constexpr std::string_view paddock_folder = ".paddock/workflows";
inline constexpr std::string_view github_folder = ".github/workflows";

// What a job's `uses` names.
struct WorkflowRef {
  std::string repository;  // owner/name. This and `ref` are empty for ./PATH.
  std::string path;
  std::string ref;
};

std::optional<WorkflowRef> parse_workflow_ref(std::string_view uses);

// A job's `uses`, `with` and `secrets`.
struct Call {
  std::string uses;
  Json with = Json::object();
  Json secrets = Json::object();
  bool inherits_secrets = false;
  WorkflowRef target;
  Position at;                                                  // Of `uses`.
  std::map<std::string, Position> input_places, secret_places;  // Of the keys in `with` and `secrets`.
};

struct Job {
  std::string id;
  std::string name;  // Empty where none is given.
  Strings needs;     // Spelled as those jobs' ids are.
  std::string condition;
  Json runs_on;
  Json strategy;
  Json env = Json::object();
  Json outputs = Json::object();
  Json timeout_minutes = 360;
  std::vector<Step> steps;
  std::optional<Call> call;  // In place of runs_on and steps.
  Concurrency concurrency;
  Json permissions;  // Null where not given; else "read", "write" or "none" by scope, with "*" for read-all and
                     // write-all.
  Json continue_on_error = false;
  std::size_t known_legs = 1;  // Those of its matrix, where that holds no expression.
  Position at;                 // Of its id.
  Json containers;             // Its `container` and `services` under those keys; null with neither.
};

struct Input {
  std::string name;
  std::string type = "string";  // Or boolean or number; for workflow_dispatch also choice or environment.
  bool required = false;        // And without a default.
  Json default_value;           // Null where there is none. A call's may hold ${{ }}.
  Strings options;
};

struct Secret {
  std::string name;
  bool required = false;
};

struct Trigger {
  std::string event;
  Strings types;
  Strings branches, branches_ignore;
  Strings tags, tags_ignore;
  Strings paths, paths_ignore;
  Strings crons;
  std::vector<Input> inputs;    // Of workflow_dispatch and workflow_call.
  std::vector<Secret> secrets;  // This and the next are workflow_call's.
  Json outputs = Json::object();
};

constexpr bool is_pull_request_event(std::string_view event) {
  return event == "pull_request" || event == "pull_request_target";
}

struct Workflow {
  std::string path;
  std::string name;  // The path where none is given.
  std::vector<Trigger> triggers;
  Json env = Json::object();
  Concurrency concurrency;
  Json permissions;       // As a job's.
  std::vector<Job> jobs;  // In the file's order.
  // Valid syntax that Paddock cannot run. It must be refused when the workflow is triggered, never ignored.
  Diagnostics unsupported;
  Diagnostics warnings;  // What runs, but hardly as its author meant.
  std::string run_name;

  const Trigger* trigger(std::string_view event) const;  // Null if it has none for that event.
};

// As much of a file as could be read. With errors, the workflow is fit only for finding more of them.
struct WorkflowReading {
  Workflow workflow;
  Diagnostics errors;
};

WorkflowReading read_workflow(const SourceFile& source);

// Reports every mistake in one pass.
std::expected<Workflow, Diagnostics> parse_workflow(const SourceFile& source);

}  // namespace paddock::workflows

#pragma once

#include <vector>

#include "workflows/model/reader.hpp"
#include "workflows/model/workflow.hpp"

// The readers of a workflow's parts. Each takes a node that may be null.
namespace paddock::workflows {

struct RunDefaults {
  std::string shell;
  std::string working_directory;
};

std::vector<Trigger> read_triggers(WorkflowReader& reader, const yaml::Node* node);
std::vector<Job> read_jobs(WorkflowReader& reader, const yaml::Node* node, const RunDefaults& defaults);
std::vector<Step> read_steps(WorkflowReader& reader, const yaml::Node* node, const RunDefaults& defaults);
std::vector<Step> read_composite_steps(WorkflowReader& reader, const yaml::Node* node);

// Fills in the `uses` and `with` of a step; `node` is its mapping.
void read_action_use(WorkflowReader& reader, const yaml::Node& node, const Place& place, Step& step);

// The `uses`, `with` and `secrets` of a job.
Call read_call(WorkflowReader& reader, const yaml::Node& job);

// Fills in the inputs of workflow_dispatch, or the inputs, secrets and outputs of workflow_call.
void read_interface(WorkflowReader& reader, const yaml::Node* node, Trigger& trigger);

// Fills in each job's needs; `node` is the mapping that the jobs were read from.
void link_needs(WorkflowReader& reader, const yaml::Node& node, std::vector<Job>& jobs);

// Both a workflow and a job may have these.
RunDefaults read_defaults(WorkflowReader& reader, const yaml::Node* node, const Place& place, const RunDefaults& outer);
Json read_permissions(WorkflowReader& reader, const yaml::Node* node);
Concurrency read_concurrency(WorkflowReader& reader, const yaml::Node* node, const Place& place);

// The `shell` and `working-directory` of a mapping, or else the outer ones.
RunDefaults read_run_settings(WorkflowReader& reader, const yaml::Node* node, const Place& place,
                              const RunDefaults& outer);

// A job's `container` and `services`, as Job::containers holds them.
Json read_containers(WorkflowReader& reader, const yaml::Node& job);

inline bool is_empty(const yaml::Node* node) {
  return node == nullptr || node->kind == yaml::Node::Kind::null || (node->text.empty() && node->items.empty());
}

// Environments and the like are checked as GitHub would, and then refused.
void refuse_job_features(WorkflowReader& reader, const yaml::Node& job);

}  // namespace paddock::workflows

#include "workflows/expression/expression.hpp"
#include "workflows/model/sections.hpp"
#include "workflows/plan/matrix.hpp"
#include "workflows/plan/runs_on.hpp"

namespace paddock::workflows {
namespace {

using yaml::child;
using yaml::Node;

constexpr std::size_t max_jobs = 1000;
constexpr std::size_t max_matrix_effort = 20'000'000;  // For a whole file: aliases can repeat a costly matrix.

Json read_runs_on(WorkflowReader& reader, const Node* node) {
  if (node == nullptr) return nullptr;
  Json runs_on = reader.tree(node, places::job);
  if (is_fixed(runs_on)) {
    if (const auto requirement = read_requirement(runs_on); !requirement) {
      reader.error(*node, requirement.error().message);
    } else if (requirement->is_for_another_system()) {
      reader.warning(*node, "Paddock's runners are Linux, so this job will fail on a server",
                     "keep it in .github/workflows");
    }
  } else if (node->kind == Node::Kind::mapping) {
    reader.mapping(node, {"group", "labels"});
  }
  return runs_on;
}

void check_matrix(WorkflowReader& reader, const Node* node) {
  if (is_computed(node) || reader.named_items(node) == nullptr) return;
  for (std::size_t i = 0; i < node->keys.size(); ++i) {
    const Node& values = node->items[i];
    if (is_computed(&values)) continue;
    const bool adjusts = node->keys[i].text == "include" || node->keys[i].text == "exclude";
    if (values.kind != Node::Kind::sequence || (values.items.empty() && !adjusts)) {
      reader.error(values, "expected a list of values",
                   adjusts ? "write one such as [{os: linux}]" : "write one such as [a, b]");
    } else if (adjusts) {
      for (const auto& entry : values.items) {
        if (!is_computed(&entry)) reader.mapping(&entry);
      }
    }
  }
}

// Expanding a matrix that holds no expression finds its mistakes before a run does.
std::size_t count_legs(WorkflowReader& reader, const Node& node, const Json& matrix, std::size_t& effort) {
  if (effort > max_matrix_effort || !is_fixed(matrix)) return 1;
  effort += matrix_effort(matrix);
  if (effort > max_matrix_effort) {
    reader.error(node, "the workflow's matrices have too many combinations to compare with their include and exclude",
                 "list the wanted combinations under include instead");
    return 1;
  }
  const auto combinations = expand_matrix(matrix);
  if (!combinations) reader.error(node, combinations.error().message);
  return combinations ? combinations->size() : 1;
}

Json read_strategy(WorkflowReader& reader, const Node* node, std::size_t& known_legs, std::size_t& effort) {
  if (is_computed(node)) return reader.tree(node, places::strategy);
  Json strategy;
  reader.mapping(node, {"matrix", "fail-fast", "max-parallel"});
  if (const Node* matrix = child(node, "matrix")) {
    const auto reported = reader.diagnostics().size();
    check_matrix(reader, matrix);
    const bool well_formed = reader.diagnostics().size() == reported && !reader.saturated();
    strategy["matrix"] = reader.tree(matrix, places::strategy);
    if (well_formed) known_legs = count_legs(reader, *matrix, strategy["matrix"], effort);
  }
  if (const Node* fail_fast = child(node, "fail-fast"))
    strategy["fail-fast"] = reader.flag(fail_fast, places::strategy);
  if (const Node* limit = child(node, "max-parallel"))
    strategy["max-parallel"] = reader.positive_number(limit, places::strategy);
  return strategy;
}

void read_own_work(WorkflowReader& reader, const Node& node, const RunDefaults& defaults, Job& job) {
  reader.mapping(&node, {"name", "needs", "if", "runs-on", "strategy", "env", "outputs", "timeout-minutes", "defaults",
                         "steps", "permissions", "concurrency", "container", "services", "environment",
                         "continue-on-error", "cancel-timeout-minutes", "snapshot"});
  job.runs_on = read_runs_on(reader, reader.required(&node, "runs-on", "runs-on: cpu"));
  job.env = reader.variables(node.find("env"), places::job_env);
  job.outputs = reader.variables(node.find("outputs"), places::job_outputs);
  if (const Node* timeout = node.find("timeout-minutes"))
    job.timeout_minutes = reader.positive_number(timeout, places::job);
  job.steps = read_steps(reader, reader.required(&node, "steps", "steps: [{run: make test}]"),
                         read_defaults(reader, node.find("defaults"), places::job_defaults, defaults));
  job.continue_on_error = reader.flag(node.find("continue-on-error"), places::job);
  job.containers = read_containers(reader, node);
  refuse_job_features(reader, node);
}

Job read_job(WorkflowReader& reader, const Node& id, const Node& node, const RunDefaults& defaults,
             std::size_t& effort) {
  Job job{.at = id.at};
  if (reader.check_id(id)) job.id = id.text;
  if (reader.mapping(&node) == nullptr) return job;
  job.name = reader.text(node.find("name"), places::job);
  job.condition = reader.condition(node.find("if"), places::job_if);
  job.strategy = read_strategy(reader, node.find("strategy"), job.known_legs, effort);
  job.permissions = read_permissions(reader, node.find("permissions"));
  job.concurrency = read_concurrency(reader, node.find("concurrency"), places::job);
  if (node.find("uses") != nullptr && node.find("runs-on") == nullptr) {
    job.call = read_call(reader, node);
  } else {
    read_own_work(reader, node, defaults, job);
  }
  return job;
}

}  // namespace

std::vector<Job> read_jobs(WorkflowReader& reader, const Node* node, const RunDefaults& defaults) {
  std::vector<Job> jobs;
  if (reader.named_items(node) == nullptr) return jobs;
  if (node->keys.empty()) reader.error(*node, "the workflow has no jobs", "add one, with runs-on and steps");
  if (node->keys.size() > max_jobs) {
    reader.error(node->keys[max_jobs], fmt::format("the workflow has more than {} jobs", max_jobs),
                 "split it, or use a matrix");
    return jobs;
  }
  std::size_t effort = 0;
  for (std::size_t i = 0; i < node->keys.size(); ++i)
    jobs.push_back(read_job(reader, node->keys[i], node->items[i], defaults, effort));
  link_needs(reader, *node, jobs);
  return jobs;
}

}  // namespace paddock::workflows

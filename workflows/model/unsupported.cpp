#include "workflows/model/sections.hpp"

namespace paddock::workflows {
namespace {

using yaml::child;
using yaml::Node;

void refuse_environment(WorkflowReader& reader, const Node* node) {
  if (is_empty(node)) return;
  if (node->is_scalar()) {
    reader.text(node, places::job);
  } else {
    const Node* environment = reader.mapping(node, {"name", "url", "deployment"});
    reader.text(reader.required(environment, "name", "name: staging"), places::job);
    reader.text(child(environment, "url"), places::job_outputs);
    reader.flag(child(environment, "deployment"), places::job);
  }
  reader.refuse(*node, quote("environment"), "keep jobs that deploy in .github/workflows");
}

}  // namespace

void refuse_job_features(WorkflowReader& reader, const Node& job) {
  refuse_environment(reader, job.find("environment"));
  for (const std::string_view key : {"cancel-timeout-minutes", "snapshot"}) {
    if (const Node* node = job.find(key)) reader.refuse(*node, quote(key), "remove it");
  }
}

}  // namespace paddock::workflows

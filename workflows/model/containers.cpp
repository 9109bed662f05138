#include "workflows/model/sections.hpp"

// What a runner allows of these is its own to say.
namespace paddock::workflows {
namespace {

using yaml::child;
using yaml::Node;

void check_list(WorkflowReader& reader, const Node* node, const char* example) {
  if (is_empty(node) || is_computed(node)) return;
  if (node->kind != Node::Kind::sequence)
    return reader.error(*node, "expected a list", fmt::format("write one such as [{}]", example));
  for (const auto& item : node->items) reader.string(&item);
}

Json read_container(WorkflowReader& reader, const Node& node, bool is_service) {
  Json written = reader.tree(&node, places::job_outputs);
  if (node.is_scalar()) return written;
  const Node* container =
      is_service ? reader.mapping(
                       &node, {"image", "options", "env", "ports", "volumes", "credentials", "command", "entrypoint"})
                 : reader.mapping(&node, {"image", "options", "env", "ports", "volumes", "credentials"});
  reader.string(reader.required(container, "image", "image: debian:12"));
  for (const char* key : {"options", "command", "entrypoint"}) reader.text(child(container, key), places::job_outputs);
  reader.variables(child(container, "env"), places::job_outputs);
  check_list(reader, child(container, "ports"), "\"8080:80\"");
  check_list(reader, child(container, "volumes"), "\"data:/data\"");
  if (const Node* credentials = child(container, "credentials"); !is_computed(credentials))
    reader.mapping(credentials, {"username", "password"});
  return written;
}

}  // namespace

Json read_containers(WorkflowReader& reader, const Node& job) {
  Json written;
  if (const Node* container = job.find("container"); !is_empty(container))
    written["container"] = read_container(reader, *container, false);
  const Node* services = job.find("services");
  if (is_computed(services)) {
    written["services"] = reader.tree(services, places::job);
  } else if (!is_empty(services) && reader.named_items(services) != nullptr) {
    for (std::size_t i = 0; i < services->keys.size(); ++i)
      written["services"][services->keys[i].text] = read_container(reader, services->items[i], true);
  }
  return written;
}

}  // namespace paddock::workflows

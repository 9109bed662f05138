#include "workflows/model/action.hpp"

#include <algorithm>

#include "workflows/model/sections.hpp"

// GitHub's runner passes over keys that it does not know, at the top and in an input, and published actions have many.
namespace paddock::workflows {
namespace {

using yaml::child;
using yaml::Node;

std::vector<Action::Input> read_inputs(WorkflowReader& reader, const Node* node) {
  std::vector<Action::Input> inputs;
  if (reader.named_items(node) == nullptr) return inputs;
  for (std::size_t i = 0; i < node->keys.size(); ++i) {
    auto& input = inputs.emplace_back(node->keys[i].text);
    const Node* settings = reader.mapping(&node->items[i]);
    for (std::size_t k = 0; settings != nullptr && k < settings->keys.size(); ++k) {
      const auto key = ascii_lower(settings->keys[k].text);
      const Node& value = settings->items[k];
      if (key == "default") input.default_value = reader.text(&value, places::action);
      if (key == "required") input.required = equals_ignoring_case(value.text, "true");
      if (key == "deprecationmessage") input.deprecation = value.text;
    }
  }
  return inputs;
}

Json read_outputs(WorkflowReader& reader, const Node* node) {
  Json::object_t outputs;  // Filled as a vector, since inserting would search all the keys.
  if (reader.named_items(node) == nullptr) return outputs;
  for (std::size_t i = 0; i < node->keys.size(); ++i)
    outputs.emplace_back(node->keys[i].text,
                         reader.text(child(reader.mapping(&node->items[i]), "value"), places::action));
  return outputs;
}

std::string read_script(WorkflowReader& reader, const Node* node) {
  auto path = reader.nonempty_text(node, places::fixed);
  if (path.starts_with('/')) reader.refuse(*node, "a script with an absolute path", "start from the action's folder");
  return path;
}

void read_scripts(WorkflowReader& reader, const Node& runs, Action& action) {
  reader.mapping(&runs, {"using", "main", "pre", "pre-if", "post", "post-if"});
  action.main = read_script(reader, reader.required(&runs, "main", "main: index.js"));
  action.pre = read_script(reader, runs.find("pre"));
  action.post = read_script(reader, runs.find("post"));
}

void read_docker(WorkflowReader& reader, const Node& runs, Action& action) {
  reader.mapping(
      &runs, {"using", "image", "entrypoint", "args", "env", "pre-entrypoint", "pre-if", "post-entrypoint", "post-if"});
  action.image = read_script(reader, reader.required(&runs, "image", "image: Dockerfile"));
  action.main = reader.text(runs.find("entrypoint"), places::fixed);
  action.pre = reader.text(runs.find("pre-entrypoint"), places::fixed);
  action.post = reader.text(runs.find("post-entrypoint"), places::fixed);
  action.env = reader.variables(runs.find("env"), places::action);
  if (const Node* arguments = runs.find("args"); arguments != nullptr && arguments->kind != Node::Kind::null) {
    action.arguments.emplace();
    for (const Node* item : reader.list(arguments)) action.arguments->push_back(reader.text(item, places::action));
  }
}

void read_conditions(WorkflowReader& reader, const Node& runs, Action& action) {
  if (auto given = reader.condition(runs.find("pre-if"), places::step_if); !given.empty())
    action.pre_if = std::move(given);
  if (auto given = reader.condition(runs.find("post-if"), places::step_if); !given.empty())
    action.post_if = std::move(given);
}

Action read_action(WorkflowReader& reader) {
  const Node* root = reader.mapping(reader.root());
  Action action{.inputs = read_inputs(reader, child(root, "inputs"))};
  const Node* runs = reader.mapping(reader.required(root, "runs", "runs: {using: node24, main: index.js}"));
  const Node* written = reader.required(runs, "using", "using: composite");
  const auto kind = reader.choice(written, {"composite", "node12", "node16", "node20", "node24", "docker"});
  if (kind == "docker") {
    read_docker(reader, *runs, action);
    read_conditions(reader, *runs, action);
  } else if (kind == "composite") {
    reader.mapping(runs, {"using", "steps"});
    action.composite = true;
    action.outputs = read_outputs(reader, child(root, "outputs"));
    action.steps = read_composite_steps(reader, reader.required(runs, "steps", "steps: [{run: make, shell: bash}]"));
  } else if (kind) {
    action.node_version = std::stoi(kind->substr(std::string_view{"node"}.size()));
    read_scripts(reader, *runs, action);
    read_conditions(reader, *runs, action);
  }
  return action;
}

}  // namespace

Diagnostics check_action(const SourceFile& source) {
  WorkflowReader reader{source};
  read_action(reader);
  auto all = with_severity(reader.unsupported(), Diagnostic::Severity::warning);
  std::ranges::copy(reader.diagnostics(), std::back_inserter(all));
  return in_order(std::move(all));
}

Result<Action> parse_action(const SourceFile& source) {
  WorkflowReader reader{source};
  auto action = read_action(reader);
  auto errors = reader.found(Diagnostic::Severity::error);
  if (errors.empty()) errors = reader.unsupported();
  if (!errors.empty()) return fail("{}", render(errors, source));
  return action;
}

}  // namespace paddock::workflows

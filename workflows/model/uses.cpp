#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "base/text/unicode.hpp"
#include "workflows/model/references.hpp"
#include "workflows/model/sections.hpp"
#include "workflows/tensor/cases.hpp"

// The `uses` of a step or a job, with what is passed to it.
namespace paddock::workflows {
namespace {

using yaml::Node;

// A built-in action's inputs, in lower case.
struct BuiltInInputs {
  Strings taken;
  Strings required;
  Strings refused;
};

BuiltInInputs inputs(std::string_view taken, std::string_view required, std::string_view refused) {
  return {split(taken, " "), split(required, " "), split(refused, " ")};
}

const BuiltInInputs* built_in_inputs(ActionRef::Kind kind) {
  using Kind = ActionRef::Kind;
  static const std::map<Kind, BuiltInInputs> all{
      {Kind::checkout,
       inputs("repository ref token path fetch-depth fetch-tags submodules clean persist-credentials show-progress "
              "set-safe-directory",
              "",
              "lfs ssh-key ssh-known-hosts ssh-strict ssh-user filter sparse-checkout sparse-checkout-cone-mode "
              "github-server-url")},
      {Kind::upload_artifact,
       inputs("name path if-no-files-found retention-days compression-level overwrite include-hidden-files", "path",
              "archive")},
      {Kind::download_artifact, inputs("name path pattern merge-multiple", "",
                                       "artifact-ids github-token repository run-id skip-decompress digest-mismatch")},
      {Kind::cache,
       inputs("path key restore-keys fail-on-cache-miss lookup-only enablecrossosarchive upload-chunk-size", "path key",
              "save-always")},
      {Kind::cache_restore,
       inputs("path key restore-keys fail-on-cache-miss lookup-only enablecrossosarchive", "path key", "")},
      {Kind::cache_save, inputs("path key enablecrossosarchive upload-chunk-size", "path key", "")},
      {Kind::test, inputs("framework run working-directory workers case-timeout suite cases derive reference mapping",
                          "framework run", "")},
      {Kind::results, inputs("files", "files", "")},
      {Kind::coverage, inputs("files min-patch name exclude", "files", "")},
      {Kind::benchmark, inputs("run max-slowdown file name working-directory", "run", "")}};
  const auto found = all.find(kind);
  return found == all.end() ? nullptr : &found->second;
}

bool has(const Strings& names, const std::string& name) { return std::ranges::find(names, name) != names.end(); }

Json read_built_in_inputs(WorkflowReader& reader, const Node& uses, const Node* with, const BuiltInInputs& known) {
  const auto action = abbreviate(ascii_lower(uses.text.substr(0, uses.text.find('@'))));
  Json given = Json::object();
  for (std::size_t i = 0; with != nullptr && i < with->keys.size(); ++i) {
    const Node& key = with->keys[i];
    const auto name = ascii_lower(key.text);
    const auto shown = quote(abbreviate(key.text));
    if (has(known.taken, name)) {
      given[name] = with->items[i].to_json();
    } else if (!has(known.refused, name) && !is_computed(&key)) {
      reader.warning(key, fmt::format("{} has no input {}", action, shown), yaml::suggest(name, known.taken));
    } else if (name != "lfs" || !equals_ignoring_case(with->items[i].text, "false")) {
      reader.refuse(key, fmt::format("the input {} of {}", shown, action), "remove it, or do this in a run step");
    }
  }
  for (const auto& name : known.required) {
    if (json_at(given, {name}).is_null())
      reader.error(uses, fmt::format("{} needs the input {}", action, quote(name)), "add it under \"with\"");
  }
  return given;
}

// What is computed is checked when the step runs.
void check_test_inputs(WorkflowReader& reader, const Node& uses, const Node& with) {
  std::map<std::string, const Node*> given;
  for (std::size_t i = 0; i < with.keys.size(); ++i) {
    if (!trim(with.items[i].text).empty()) given[ascii_lower(with.keys[i].text)] = &with.items[i];
  }
  const auto fixed = [&](const char* name) {
    return given.contains(name) && !is_computed(given[name]) ? given[name] : nullptr;
  };
  for (const auto& [name, most] : {std::pair{"workers", max_test_workers}, {"case-timeout", 1'000'000}}) {
    const Node* node = fixed(name);
    const std::string_view text = node == nullptr ? "1" : trim(node->text);
    int value = 0;
    if (std::from_chars(text.begin(), text.end(), value).ptr != text.end() || value < 1 || value > most)
      reader.error(*node, fmt::format("{} must be a whole number from 1 to {}", name, most));
  }
  reader.choice(fixed("reference"), {"cpu", "torch", "numpy", "none"});
  if (const Node* derive = fixed("derive")) {
    if (const auto variants = tensor::parse_variants(derive->text); !variants)
      reader.error(*derive, variants.error().message);
  }
  const auto framework = reader.choice(fixed("framework"), {"pytest", "gtest", "ctest", "tensor"});
  if (framework == "tensor" && !given.contains("cases"))
    reader.error(uses, R"(the framework tensor needs the input "cases")", "add a line such as \"cases: cases/*.txt\"");
  for (const char* name : {"cases", "derive", "reference", "mapping"}) {
    if (framework && framework != "tensor" && given.contains(name))
      reader.error(*given[name], fmt::format("the input {} is only for the framework tensor", quote(name)),
                   "remove it");
  }
}

void check_range(WorkflowReader& reader, const Node* node, double least, double most) {
  double value = least;
  if (node == nullptr || is_computed(node)) return;
  const std::string_view text = trim(node->text);
  if (std::from_chars(text.begin(), text.end(), value).ptr != text.end() || std::isnan(value) || value < least ||
      value > most)
    reader.error(*node, fmt::format("this must be a plain number from {} to {}", least, most));
}

std::map<std::string, Position> places_of_keys(const Node* node) {
  std::map<std::string, Position> places;
  if (node == nullptr) return places;
  for (const auto& key : node->keys) places.emplace(key.text, key.at);
  return places;
}

}  // namespace

void read_action_use(WorkflowReader& reader, const Node& node, const Place& place, Step& step) {
  const Node& uses = *node.find("uses");
  const Node* with = node.find("with");
  step.uses = reader.nonempty_text(&uses, places::fixed);
  step.with = reader.arguments(with, place);
  if (step.uses.empty() || is_computed(&uses)) return;
  const auto action = read_action_ref(step.uses);
  const auto shown = quote(abbreviate(step.uses));
  if (action) {
    if (const auto* known = built_in_inputs(action->kind); known != nullptr && !is_computed(with))
      step.with = read_built_in_inputs(reader, uses, with, *known);
    if (action->kind == ActionRef::Kind::test && with != nullptr) check_test_inputs(reader, uses, *with);
    if (action->kind == ActionRef::Kind::coverage) check_range(reader, yaml::child(with, "min-patch"), 0, 100);
    if (action->kind == ActionRef::Kind::benchmark) check_range(reader, yaml::child(with, "max-slowdown"), 1, 1000);
  } else if (action.error().malformed) {
    reader.error(uses, fmt::format("{} does not name an action", shown), action.error().hint);
  } else {
    reader.refuse(uses, fmt::format("the action {}", shown), action.error().hint);
  }
}

Call read_call(WorkflowReader& reader, const Node& job) {
  reader.mapping(&job, {"name", "needs", "if", "uses", "with", "secrets", "strategy", "permissions", "concurrency"});
  const Node& uses = *job.find("uses");
  const Node* secrets = job.find("secrets");
  Call call{.uses = reader.nonempty_text(&uses, places::fixed),
            .with = reader.arguments(job.find("with"), places::job),
            .inherits_secrets = secrets != nullptr && secrets->text == "inherit",
            .at = uses.at,
            .input_places = places_of_keys(job.find("with")),
            .secret_places = places_of_keys(secrets)};
  if (!call.inherits_secrets) call.secrets = reader.arguments(secrets, places::job_env);
  if (call.uses.empty() || is_computed(&uses)) return call;
  if (auto target = parse_workflow_ref(call.uses)) {
    call.target = std::move(*target);
  } else {
    reader.error(uses, fmt::format("{} does not name a reusable workflow", quote(abbreviate(call.uses))),
                 fmt::format("write ./{}/NAME.yml or owner/repository/{}/NAME.yml@ref", paddock_folder, github_folder));
  }
  return call;
}

}  // namespace paddock::workflows

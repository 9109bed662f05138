#include "runners/host/worker/actions.hpp"

#include <algorithm>

#include "runners/host/builtin/builtin.hpp"
#include "runners/host/worker/file_search.hpp"
#include "workflows/expression/coercion.hpp"

namespace paddock::host {
namespace {

Result<fs::path> fetch_action(JobState& job, const workflows::ActionRef& ref) {
  const fs::path actions = job.temp.parent_path() / "_actions";
  fs::path folder = (actions / ref.repository / ref.ref).lexically_normal();
  if (!is_within(folder, actions)) return fail("{} is no ref", quote(ref.ref));
  if (!fs::exists(folder / ".git/index")) {
    job.log.say(fmt::format("Getting the action {}@{}", ref.repository, ref.ref));
    TRY(fetch_into(job, {.repository = ref.repository, .ref = ref.ref, .is_action = true}, folder));
  }
  return folder;
}

}  // namespace

Result<LoadedAction> load_action(JobState& job, const workflows::ActionRef& ref) {
  if (ref.kind == workflows::ActionRef::Kind::image)
    return LoadedAction{.ref = {.kind = ref.kind}, .definition = {.image = ref.ref}};
  const bool is_local = ref.kind == workflows::ActionRef::Kind::local;
  TRY_SET(const fs::path root, is_local ? job.workspace : fetch_action(job, ref));
  LoadedAction action{.ref = ref, .folder = ref.path.empty() ? root : input_path(root, ref.path)};
  for (const char* name : {"action.yml", "action.yaml"}) {
    if (!fs::exists(action.folder / name)) continue;
    TRY_SET(std::string text, read_file(action.folder / name));
    TRY(job.get_credentials(protocol::mentions_token(text)));
    TRY_SET(action.definition,
            workflows::parse_action({(fs::path{ref.repository} / ref.path / name).string(), std::move(text)}));
    return action;
  }
  return fail("there is no action.yml in {}{}", action.folder.string(),
              is_local ? "; does actions/checkout come first?" : "");
}

void warn_of_inputs(Log& log, const LoadedAction& action, const Json& with) {
  const auto& known = action.definition.inputs;
  if (action.ref.kind == workflows::ActionRef::Kind::image) return;
  for (const auto& given : with.items()) {
    if (!action.definition.image.empty() && (given.key() == "args" || given.key() == "entrypoint")) continue;
    const auto input =
        std::ranges::find_if(known, [&](const auto& one) { return equals_ignoring_case(one.name, given.key()); });
    if (input == known.end()) {
      log.say(fmt::format("##[warning]The action has no input {}.", quote(given.key())));
    } else if (!input->deprecation.empty()) {
      log.say(fmt::format("##[warning]The input {} is deprecated: {}", quote(input->name), input->deprecation));
    }
  }
}

Result<Json> action_inputs(JobState& job, const LoadedAction& action, const Json& with) {
  Json inputs = with;
  for (const auto& input : action.definition.inputs) {
    if (workflows::find_member(with, input.name) == nullptr) {
      TRY_SET(inputs[input.name], interpolate(input.default_value, job.scope()));
    }
  }
  return inputs;
}

Environment action_variables(const LoadedAction& action, const Json& inputs, const StepResult& result) {
  Environment variables{{"GITHUB_ACTION_REPOSITORY", action.ref.repository}, {"GITHUB_ACTION_REF", action.ref.ref}};
  for (const auto& [name, value] : inputs.items()) {
    std::string variable = "INPUT_" + ascii_upper(name);
    std::ranges::replace(variable, ' ', '_');
    variables[variable] = workflows::to_text(value);
  }
  for (const auto& [name, value] : result.state.items()) variables["STATE_" + name] = workflows::to_text(value);
  return variables;
}

Result<> run_javascript(JobState& job, const LoadedAction& action, const std::string& script, const Json& inputs,
                        StepResult& result) {
  Strings command = job.container ? job.container->node : Strings{};
  if (const auto node = find_program("node", job.search_path()); node && command.empty()) command = {*node};
  if (command.empty()) {
    return fail("this is a JavaScript action, and the runner has no `node` in its PATH; install Node {} or later there",
                action.definition.node_version);
  }
  command.push_back(action.folder / script);
  return job.run_program(std::move(command), job.workspace, action_variables(action, inputs, result), result);
}

}  // namespace paddock::host

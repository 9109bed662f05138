#include "runners/host/worker/job_state.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>

#include "base/crypto.hpp"
#include "base/json_room.hpp"
#include "base/net/url.hpp"
#include "base/time.hpp"
#include "runners/host/settings.hpp"
#include "runners/host/worker/command_files.hpp"
#include "runners/host/worker/file_search.hpp"

namespace paddock::host {
namespace {

using workflows::to_text;

constexpr std::array command_files{"env", "output", "path", "state", "step_summary"};
constexpr std::size_t max_summary_bytes = 40'000;  // A check's summary holds 65,535.
constexpr Duration token_life = 40min;             // GitHub's last an hour.

fs::path workspace_of(const Json& contexts) {
  const fs::path name = fs::path{text_at(contexts, {"github", "repository"})}.filename();
  return fs::path{text_at(contexts, {"runner", "temp"})}.parent_path() / name / name;
}

// Most steps leave a command file so, and a look costs less than emptying it.
bool is_blank(const fs::path& file) {
  struct stat status{};
  return ::lstat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0 &&
         status.st_uid == ::geteuid() && (status.st_mode & S_IWUSR) != 0;
}

// Programs often print a secret encoded.
void mask_secret(Log& log, const std::string& secret) {
  log.add_mask(secret);
  constexpr std::size_t shortest_to_encode = 4;
  if (secret.size() < shortest_to_encode) return;
  for (const bool as_ascii : {false, true}) {
    const std::string json = Json(secret).dump(-1, ' ', as_ascii, Json::error_handler_t::replace);
    log.add_mask(json.substr(1, json.size() - 2));
  }
  const std::string encoded = net::percent_encode(secret);
  log.add_mask(encoded);
  log.add_mask(boost::replace_all_copy(encoded, "%2F", "/"));  // As a path.
  log.add_mask(boost::replace_all_copy(encoded, "%20", "+"));  // As a form's field.
  // Within a longer text, its base64 depends on where it starts, and the characters at its ends on its neighbours.
  for (std::size_t skipped = 0; skipped < 3; ++skipped) {
    const std::size_t whole = (secret.size() - skipped) / 3 * 3;
    if (whole >= 6) log.add_mask(base64(secret.substr(skipped, whole)));
  }
  log.add_mask(base64(secret));
}

}  // namespace

JobState::JobState(Json given, bool git_needs_token, protocol::Seat seat, Supervisor& supervisor, Log& log)
    : log(log),
      seat(std::move(seat)),
      contexts(std::move(given)),
      temp(text_at(contexts, {"runner", "temp"})),
      workspace(workspace_of(contexts)),
      frame{.inputs = json_at(contexts, {"inputs"})},
      supervisor_(supervisor),
      commands_(log, report, workspace),
      git_needs_token_(git_needs_token) {
  log.on_command([this](std::string_view line) { return commands_.handle(line); });
  const fs::path tools = temp.parent_path() / "_tool";
  const fs::path event = temp / "_github_workflow/event.json";
  for (const fs::path& folder : {workspace, tools, event.parent_path(), command_file("")})
    fs::create_directories(folder);
  std::ignore = write_file(event, dump_json(json_at(github(), {"event"}), 2));  // A full disk fails the first step too.
  make_room(contexts, 8);
  make_room(contexts["github"], 16);
  contexts.update(
      {{"secrets", Json::object()}, {"job", {{"status", "success"}}}, {"env", nullptr}, {"steps", nullptr}});
  contexts["github"].update({{"workspace", workspace.string()}, {"event_path", event.string()}, {"token", ""}});
  for (const char* name : command_files) contexts["github"][name] = command_file(name).string();
  contexts["runner"].update({{"os", "Linux"},
                             {"arch", architecture},
                             {"environment", "self-hosted"},
                             {"workspace", workspace.parent_path().string()},
                             {"tool_cache", tools.string()}});
}

workflows::Scope JobState::scope() {
  contexts["env"] = env;
  contexts["env"].update(frame.env);
  contexts["inputs"] = frame.inputs;
  if (contexts["steps"] != frame.steps) contexts["steps"] = frame.steps;  // Comparing costs far less than copying.
  Json& github = contexts["github"];
  github["action_path"] = frame.action_path;
  github["action_repository"] = frame.action_repository;
  github["action_ref"] = frame.action_ref;
  return {contexts, status, [this](const Strings& patterns) { return hash_files(workspace, patterns); }};
}

Result<Json> JobState::evaluate_variables(const Json& mapping) {
  if (mapping.is_object() && mapping.empty()) return mapping;
  TRY_SET(Json values, interpolate_tree(mapping, scope()));
  if (!values.is_object()) return fail("{} does not give a mapping", to_text(mapping));
  for (Json& value : values) value = to_text(value);
  return values;
}

Result<> JobState::get_credentials(bool with_token) {
  const bool needs_token = (with_token && !token_time_) || (token_time_ && Clock::now() - *token_time_ > token_life);
  if (has_secrets_ && !needs_token) return {};
  TRY_SET(auto reply, call(protocol::GetCredentials{.with_token = needs_token}));
  if (!reply.notice.empty()) log.say(reply.notice);
  for (const auto& secret : reply.secrets) mask_secret(log, to_text(secret));
  if (needs_token || !reply.token.empty()) token_time_ = Clock::now();
  contexts["secrets"] = std::move(reply.secrets);
  contexts["github"]["token"] = reply.token;
  has_secrets_ = true;
  const auto asks_for_debug = [&](const char* context) {
    return text_at(contexts, {context, "ACTIONS_STEP_DEBUG"}) == "true";
  };
  commands_.shows_debug = asks_for_debug("secrets") || asks_for_debug("vars");
  if (commands_.shows_debug) contexts["runner"]["debug"] = "1";
  return {};
}

Result<std::string> JobState::read_chunk(const protocol::ReadBlob& request) {
  TRY_SET(auto answer, supervisor_.call(protocol::make_call(request), deadline));
  TRY(protocol::reply_of<protocol::ReadBlob>(answer));
  return std::move(answer.bytes);
}

Result<> JobState::sign_git_in(const std::string& repository, const std::string& token) {
  if (token.empty() && !git_needs_token_) return {};
  git_tokens_[repository] = token == text_at(github(), {"token"}) ? "" : token;
  return get_credentials(token.empty());
}

void JobState::add_git_credentials(Environment& variables) {
  int count = 0;
  for (const auto& [repository, given] : git_tokens_) {
    const std::string token = given.empty() ? text_at(github(), {"token"}) : given;
    if (token.empty()) continue;
    const std::string credentials = base64("x-access-token:" + token);
    log.add_mask(credentials);
    for (const char* suffix : {"", ".git"}) {
      variables[fmt::format("GIT_CONFIG_KEY_{}", count)] =
          fmt::format("http.{}/{}{}.extraheader", text_at(github(), {"server_url"}), repository, suffix);
      variables[fmt::format("GIT_CONFIG_VALUE_{}", count)] = "Authorization: Basic " + credentials;
      variables["GIT_CONFIG_COUNT"] = std::to_string(++count);
    }
  }
}

Environment JobState::environment() {
  Environment variables = own_variables();
  variables.insert(inherited_.begin(), inherited_.end());
  variables["PATH"] = search_path();
  return variables;
}

Environment JobState::own_variables() {
  Environment variables;
  variables["CI"] = "true";
  add_git_credentials(variables);
  const Json& visible = scope().contexts;
  for (const auto& [name, value] : json_at(visible, {"env"}).items()) variables[name] = to_text(value);
  for (const std::string_view context : {"github", "runner"}) {
    for (const auto& [key, value] : json_at(visible, {context}).items()) {
      if (value.is_structured() || key == "token" || key == "repositoryUrl" ||
          (to_text(value).empty() && key.starts_with("action_")))
        continue;
      variables[ascii_upper(fmt::format("{}_{}", context, key))] = to_text(value);
    }
  }
  variables["GITHUB_ACTIONS"] = "true";
  return variables;
}

std::string JobState::search_path() {
  const Json& own = json_at(frame.env.contains("PATH") ? frame.env : env, {"PATH"});
  return added_path_ + (own.is_null() ? inherited_["PATH"] : to_text(own));
}

fs::path JobState::command_file(std::string_view name) const { return temp / "_runner_file_commands" / name; }

Result<> JobState::run_program(Strings arguments, const fs::path& folder, const Environment& extra,
                               StepResult& result) {
  if (!fs::is_directory(folder)) return fail("there is no folder {}", folder.string());
  Launch launch{.arguments = std::move(arguments), .environment = environment(), .folder = folder};
  for (const auto& [name, value] : extra) launch.environment[name] = value;
  return with_command_files(result, [&] { return supervisor_.run(std::move(launch), deadline); });
}

Result<> JobState::with_command_files(StepResult& result, const std::function<Result<>()>& work) {
  for (const char* name : command_files) {
    if (is_blank(command_file(name))) continue;
    // A container may have left one that belongs to root.
    if (!write_file(command_file(name), "")) {
      fs::remove(command_file(name));
      TRY(write_file(command_file(name), ""));
    }
  }
  commands_.direct_to(&result);
  const auto ran = work();
  log.flush();
  commands_.direct_to(nullptr);
  auto read = read_command_files(result);
  TRY(ran);
  return read;
}

Result<> JobState::read_command_files(StepResult& result) {
  const auto text_of = [&](const char* name) {
    std::error_code missing;
    return fs::file_size(command_file(name), missing) == 0 || missing ? "" : read_file(command_file(name));
  };
  const auto assign = [&](const char* name, const char* variable, Json& to) -> Result<> {
    TRY_SET(const std::string text, text_of(name));
    const auto assignments = parse_assignments(text);
    if (!assignments) return fail("in {}, {}", variable, assignments.error().message);
    for (const auto& [key, value] : *assignments) to[key] = value;
    return {};
  };
  TRY_SET(const std::string summary, text_of("step_summary"));
  if (!trim(summary).empty() && report.summary.size() < max_summary_bytes) {
    report.summary += fmt::format("{}\n\n", utf8_head(log.masked(summary), max_summary_bytes - report.summary.size()));
    if (report.summary.size() >= max_summary_bytes) report.summary += "(The rest is cut off.)\n";
  }
  TRY_SET(const std::string folders, text_of("path"));
  for (const auto& folder : split(folders, "\n")) added_path_.insert(0, folder + ":");
  Json exported = Json::object();
  TRY(assign("env", "GITHUB_ENV", exported));
  if (exported.erase("NODE_OPTIONS") > 0) log.say("##[error]As on GitHub, GITHUB_ENV cannot set NODE_OPTIONS.");
  env.update(exported);
  TRY(assign("state", "GITHUB_STATE", result.state));
  return assign("output", "GITHUB_OUTPUT", result.outputs);
}

}  // namespace paddock::host

#include "bot/events/notice.hpp"

#include <algorithm>

#include "actions/comments.hpp"
#include "base/git/refs.hpp"
#include "bot/commands/commands.hpp"
#include "bot/context.hpp"
#include "bot/policy/watch.hpp"
#include "workflows/config.hpp"

namespace paddock::bot {
namespace {

struct Subscription {
  std::string_view event;
  std::string_view action;
  std::string_view kind;
};

constexpr std::string_view any_action = "*";

constexpr Subscription subscriptions[] = {
    {"issue_comment", "created", "comment"},
    {"issue_comment", "deleted", "comment deleted"},
    {"pull_request", any_action, "pull"},
    {"pull_request_review", "submitted", "review"},
    {"pull_request_review", "dismissed", "review"},
    {"push", "", "push"},
    {"merge_group", "checks_requested", "merge group"},
    {"merge_group", "destroyed", "merge group"},
    {"check_run", "rerequested", "button"},
    {"check_suite", "rerequested", "button"},
};

std::string_view kind_of(std::string_view event, std::string_view action) {
  const auto* found = std::ranges::find_if(subscriptions, [&](const auto& one) {
    return one.event == event && (one.action == action || one.action == any_action);
  });
  return found == std::end(subscriptions) ? "" : found->kind;
}

Json comment_fields(const Json& payload, db::Id own_app) {
  const Json& comment = json_at(payload, {"comment"});
  if (!json_at(payload, {"issue", "pull_request"}).is_object() ||
      number_at(comment, {"performed_via_github_app", "id"}) == own_app ||
      known_commands(text_at(comment, {"body"})).empty()) {
    return {};
  }
  return {{"pull", number_at(payload, {"issue", "number"})},
          {"id", number_at(comment, {"id"})},
          {"author", text_at(comment, {"user", "login"})},
          {"pull_author", text_at(payload, {"issue", "user", "login"})},
          {"body", text_at(comment, {"body"})},
          {"created_at", text_at(comment, {"created_at"})}};
}

Json deletion_fields(const Json& payload) {
  if (!text_at(payload, {"comment", "body"}).starts_with(actions::marker_start)) return {};
  return {{"pull", number_at(payload, {"issue", "number"})}, {"id", number_at(payload, {"comment", "id"})}};
}

// The event's lists of files can be cut off, so they decide only whether config.yml is read twice.
std::optional<db::Work> default_branch_work(db::Id repository, const Json& push) {
  if (text_at(push, {"ref"}) != git::branch_ref(text_at(push, {"repository", "default_branch"}))) return std::nullopt;
  const bool touches_config = std::ranges::any_of(json_at(push, {"commits"}), [](const Json& commit) {
    return std::ranges::any_of(std::array{"added", "modified", "removed"}, [&](const char* list) {
      return std::ranges::count(json_at(commit, {list}), Json(workflows::config_paths.front())) > 0;
    });
  });
  return db::Work{
      .lane = policy_lane(repository),
      .kind = "default branch",
      .payload = dump_json(
          {{"repository", repository}, {"sha", text_at(push, {"after"})}, {"touches_config", touches_config}})};
}

// The pull request and the repository are bulky, and are read again anyway.
Json pull_fields(const std::string& delivery, Json payload) {
  const Json& pull = json_at(payload, {"pull_request"});
  Json fields{{"pull", number_at(pull, {"number"})},    {"delivery", delivery},
              {"head", text_at(pull, {"head", "sha"})}, {"base", text_at(pull, {"base", "ref"})},
              {"state", text_at(pull, {"state"})},      {"updated_at", text_at(pull, {"updated_at"})}};
  for (const auto& [key, value] : payload.items()) {
    if (key != "pull_request" && key != "repository" && key != "installation") fields["event"][key] = std::move(value);
  }
  return fields;
}

Json button_fields(const std::string& event, const std::string& delivery, const Json& payload) {
  return {{"delivery", delivery},
          {"sender", text_at(payload, {"sender", "login"})},
          {"sha", text_at(payload, {event, "head_sha"})},
          {"check", text_at(payload, {"check_run", "name"})},
          {"check_run", number_at(payload, {"check_run", "id"})}};
}

}  // namespace

bool is_worth_recovering(std::string_view event, std::string_view action) { return !kind_of(event, action).empty(); }

const Json& members_read_of(std::string_view event) {
  static const Json all = true;
  static const Json few = *parse_json(R"({
    "action": true, "repository": {"id": true, "full_name": true}, "installation": {"id": true}, "sender": {"login": true},
    "workflow_job": {"run_id": true, "run_attempt": true, "head_sha": true, "conclusion": true},
    "workflow_run": {"id": true, "run_attempt": true, "head_sha": true, "conclusion": true},
    "check_run": {"id": true, "name": true, "head_sha": true}, "check_suite": {"head_sha": true},
    "issue": {"number": true, "pull_request": {}, "user": {"login": true}},
    "comment": {"id": true, "body": true, "created_at": true, "user": {"login": true},
                "performed_via_github_app": {"id": true}}})");
  // Workflows see these in `github.event`.
  return event == "push" || event == "merge_group" || event.starts_with("pull_request") ? all : few;
}

std::optional<Notice> read_event(const std::string& event, const std::string& delivery, Json payload, db::Id own_app) {
  Notice notice{.repository = {number_at(payload, {"repository", "id"}), text_at(payload, {"repository", "full_name"}),
                               number_at(payload, {"installation", "id"})}};
  const db::Id repository = notice.repository.id;
  if (repository <= 0) return std::nullopt;
  const std::string action = text_at(payload, {"action"});

  if (event == "workflow_run" || event == "workflow_job") {
    const Json& subject = json_at(payload, {event});
    const bool of_run = event == "workflow_run";
    const std::string conclusion = text_at(subject, {"conclusion"});
    notice.run = {text_at(subject, {"head_sha"}),
                  {number_at(subject, {of_run ? "id" : "run_id"}), number_at(subject, {"run_attempt"})},
                  of_run && action == "completed",
                  conclusion.ends_with("failure") || conclusion == "timed_out",
                  !of_run};
    return notice;
  }
  const std::string kind{kind_of(event, action)};
  Json fields;
  std::string lane;
  if (kind == "comment") {
    fields = comment_fields(payload, own_app);
  } else if (kind == "comment deleted") {
    fields = deletion_fields(payload);
  } else if (kind == "pull" || kind == "review") {
    fields = pull_fields(delivery, std::move(payload));
  } else if (kind == "button") {
    fields = button_fields(event, delivery, payload);
    lane = fmt::format("{}@{}", repository, text_at(fields, {"sha"}));
  } else if (kind == "push" || kind == "merge group") {
    lane = fmt::format("{} {}", repository,
                       kind == "push" ? text_at(payload, {"ref"}) : text_at(payload, {"merge_group", "head_ref"}));
    if (auto work = default_branch_work(repository, payload)) notice.work.push_back(std::move(*work));
    fields["event"] = std::move(payload);
  }
  if (fields.is_null()) return std::nullopt;
  if (lane.empty()) lane = pull_lane(repository, number_at(fields, {"pull"}));
  fields["repository"] = repository;
  notice.work.push_back({.lane = lane, .kind = kind, .payload = dump_json(fields)});
  return notice;
}

}  // namespace paddock::bot

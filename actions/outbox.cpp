#include "actions/outbox.hpp"

#include "actions/check_runs.hpp"
#include "actions/comments.hpp"
#include "base/net/url.hpp"
#include "base/text/text.hpp"
#include "db/policy.hpp"

namespace paddock::actions {
namespace {

constexpr std::size_t max_comment_bytes = 60'000;
// A call that the last process sent as it died may take this long to show.
constexpr Duration time_to_land = 2s;

Call reaction_call(const Json& payload) {
  return {.method = "POST",
          .path = fmt::format("/issues/comments/{}/reactions", number_at(payload, {"comment"})),
          .body = {{"content", payload["content"]}}};
}

Call label_removal(const Json& payload) {
  return {.method = "DELETE",
          .path = fmt::format("/issues/{}/labels/{}", number_at(payload, {"pull"}),
                              net::percent_encode(text_at(payload, {"label"})))};
}

}  // namespace

Outbox::Outbox(Api& api, db::Database& database, Duration deadline)
    : api_(api), database_(database), queue_(database, api.loop(), "outbox", deadline) {}

void Outbox::start() {
  started_at_ = now();
  queue_.start([this](const db::Work& work) { return send(work); });
}

void Outbox::react(const db::Comment& comment, const std::string& reaction) {
  queue_.add(
      {.lane = db::pull_lane(comment.repository, comment.pull),
       .kind = "reaction",
       .payload = dump_json({{"repository", comment.repository}, {"comment", comment.id}, {"content", reaction}})});
}

void Outbox::reply(const db::Comment& comment, const std::string& markdown) {
  queue_.add(
      {.lane = db::pull_lane(comment.repository, comment.pull),
       .kind = "reply",
       .payload = dump_json({{"repository", comment.repository},
                             {"pull", comment.pull},
                             {"marker", fmt::format("{}reply {} to {} -->", marker_start, comment.replies, comment.id)},
                             {"text", utf8_head(markdown, max_comment_bytes)}})});
}

void Outbox::set_check(db::Id repository, const std::string& sha, Json fields, int rank) {
  const std::string lane = fmt::format("{}@{}", repository, sha);
  const std::string key = fmt::format("check {} {}", lane, text_at(fields, {"name"}));
  queue_.add({.key = key,
              .lane = lane,
              .kind = "check",
              .payload = dump_json({{"repository", repository}, {"sha", sha}, {"fields", std::move(fields)}}),
              .rank = rank});
}

void Outbox::set_comment(db::PullKey pull, const std::string& topic, const std::string& markdown, Priority priority) {
  if (!has_comment(pull, topic)) database_.save(db::TopicComment{pull.repository, pull.pull, topic});
  const std::string lane = db::pull_lane(pull.repository, pull.pull);
  const std::string kind = "comment " + topic;
  queue_.add({.key = kind + " " + lane,
              .lane = lane,
              .kind = kind,
              .payload = dump_json({{"repository", pull.repository},
                                    {"pull", pull.pull},
                                    {"topic", topic},
                                    {"priority", priority},
                                    {"text", utf8_head(markdown, max_comment_bytes)}})});
}

bool Outbox::has_comment(db::PullKey pull, const std::string& topic) {
  return db::find_topic_comment(database_, pull, topic).has_value();
}

void Outbox::remove_label(db::PullKey pull, const std::string& label) {
  queue_.add({.lane = db::pull_lane(pull.repository, pull.pull),
              .kind = "label",
              .payload = dump_json({{"repository", pull.repository}, {"pull", pull.pull}, {"label", label}})});
}

void Outbox::revoke(const std::string& sealed_token) {
  queue_.add({.lane = "token " + random_token().substr(0, 8), .kind = "revocation", .payload = sealed_token});
}

Task<Result<>> Outbox::send(const db::Work& work) {
  if (work.kind == "revocation") co_return co_await api_.revoke(work.payload);
  Json payload = Json::parse(work.payload);
  const auto repository = db::find_repository(database_, number_at(payload, {"repository"})).value();
  if (work.kind == "reaction" || work.kind == "label") {
    const auto sent =
        co_await api_.call(repository, work.kind == "label" ? label_removal(payload) : reaction_call(payload));
    if (!sent && sent.error().status != 404)
      co_return std::unexpected(sent.error());  // The comment or label may be gone.
    co_return Result<>{};
  }
  if (work.is_repeat) co_await sleep_for(std::min<Duration>(started_at_ + time_to_land - now(), time_to_land));
  if (payload.contains("topic")) {
    co_return co_await post_topic_comment(api_, database_, repository, number_at(payload, {"pull"}),
                                          text_at(payload, {"topic"}), text_at(payload, {"text"}),
                                          payload["priority"].get<Priority>());
  }
  if (work.kind == "reply") co_return co_await send_reply(repository, std::move(payload), work);
  co_return co_await post_check(api_, database_, repository, text_at(payload, {"sha"}), std::move(payload["fields"]));
}

Task<Result<>> Outbox::send_reply(db::Repository repository, Json payload, const db::Work& work) {
  const std::string path = fmt::format("/issues/{}/comments", number_at(payload, {"pull"}));
  const std::string marker = text_at(payload, {"marker"});
  if (work.is_repeat) {
    CO_TRY_SET(const db::Id sent, co_await find_own_comment(api_, repository, number_at(payload, {"pull"}), marker,
                                                            work.created_at - 24h));
    if (sent != 0) co_return Result<>{};
  }
  const Call call{.method = "POST", .path = path, .body = {{"body", marker + "\n" + text_at(payload, {"text"})}}};
  CO_TRY(co_await api_.call(repository, call));
  co_return Result<>{};
}

}  // namespace paddock::actions

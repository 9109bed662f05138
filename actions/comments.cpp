#include "actions/comments.hpp"

#include "db/policy.hpp"

namespace paddock::actions {

Task<Result<db::Id>> find_own_comment(Api& api, db::Repository repository, db::Id pull, std::string marker,
                                      Time since) {
  const std::string path =
      fmt::format("/issues/{}/comments{}", pull, since == Time{} ? "" : "?since=" + format_iso_time(since));
  CO_TRY_SET(const Json comments, co_await api.list(repository, path));
  for (const Json& comment : comments) {
    if (number_at(comment, {"performed_via_github_app", "id"}) == api.app().id &&
        text_at(comment, {"body"}).starts_with(marker))
      co_return number_at(comment, {"id"});
  }
  co_return 0;
}

Task<Result<>> post_topic_comment(Api& api, db::Database& database, db::Repository repository, db::Id pull,
                                  std::string topic, std::string markdown, Priority priority) {
  const std::string marker = fmt::format("{}{} -->", marker_start, topic);
  const std::string digest = hex(sha256(markdown));
  auto posted = db::find_topic_comment(database, {repository.id, pull}, topic)
                    .value_or(db::TopicComment{repository.id, pull, topic});
  if (posted.digest == digest) co_return Result<>{};
  if (posted.comment == 0) {
    CO_TRY_SET(posted.comment, co_await find_own_comment(api, repository, pull, marker));
  }
  posted.digest.clear();
  database.save(posted);

  const bool is_new = posted.comment == 0;
  const Call call{
      .method = is_new ? "POST" : "PATCH",
      .path = is_new ? fmt::format("/issues/{}/comments", pull) : fmt::format("/issues/comments/{}", posted.comment),
      .body = {{"body", marker + "\n" + markdown}},
      .priority = priority};
  const auto answer = co_await api.call(repository, call);
  if (!answer && answer.error().status == 404 && !is_new) {
    db::forget_topic_comment(database, {repository.id, pull}, posted.comment);
    co_return fail_for_now("the comment {} is gone, so another will be made", posted.comment);
  }
  if (!answer) co_return std::unexpected(answer.error());
  posted.comment = number_at(*answer, {"id"});
  posted.digest = digest;
  database.save(posted);
  co_return Result<>{};
}

}  // namespace paddock::actions

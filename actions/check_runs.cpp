#include "actions/check_runs.hpp"

#include "base/net/url.hpp"
#include "base/text/text.hpp"
#include "db/group_commit.hpp"

namespace paddock::actions {
namespace {

constexpr std::size_t max_output_bytes = 65'535;

// Finds out whether a check run whose creation went unanswered exists.
Task<Result<>> find_created(Api& api, db::Repository repository, db::PostedCheck& posted) {
  const std::string path = fmt::format("/commits/{}/check-runs?check_name={}&filter=all&app_id={}", posted.sha,
                                       net::percent_encode(posted.name), api.app().id);
  CO_TRY_SET(const Json found, co_await api.list(repository, path, "check_runs"));
  for (const Json& check : found) {
    if (text_at(check, {"external_id"}) == posted.external_id) posted.check_run = number_at(check, {"id"});
  }
  co_return Result<>{};
}

// A result must get through even if GitHub rejects its text.
Task<Result<Json>> send_or_send_bare(Api& api, db::Repository repository, Call call) {
  auto answer = co_await api.call(repository, call);
  if (answer || answer.error().status != 422) co_return answer;
  for (const char* extra : {"output", "details_url", "started_at", "completed_at"}) call.body.erase(extra);
  co_return co_await api.call(repository, call);
}

}  // namespace

Task<Result<>> post_check(Api& api, db::Database& database, db::Repository repository, std::string sha, Json fields) {
  for (Json& text : fields["output"]) {
    if (text.is_string()) text = std::string{utf8_head(text.get<std::string>(), max_output_bytes)};
  }
  const std::string name = text_at(fields, {"name"});
  const std::string digest = hex(sha256(dump_json(fields)));
  const bool completes = fields.contains("conclusion");

  auto posted =
      db::find_posted_check(database, repository.id, sha, name).value_or(db::PostedCheck{repository.id, sha, name});
  if (posted.digest == digest) co_return Result<>{};
  if (posted.check_run == 0 && !posted.external_id.empty()) CO_TRY(co_await find_created(api, repository, posted));

  // Annotations are added to those that a check run has, so they go only to one that has none.
  const bool annotates = fields["output"].contains("annotations");
  if (annotates && posted.completed && posted.check_run != 0 && posted.digest.empty()) {
    const auto shown = co_await api.get(repository, fmt::format("/check-runs/{}", posted.check_run));
    if (!shown && shown.error().transient) co_return std::unexpected(shown.error());
    if (shown && number_at(*shown, {"output", "annotations_count"}) > 0) fields["output"].erase("annotations");
  }
  const bool shows_earlier_result = posted.completed && (!completes || (annotates && !posted.digest.empty()));
  Call call{.method = "PATCH",
            .path = fmt::format("/check-runs/{}", posted.check_run),
            .body = std::move(fields),
            .priority = Priority::check};
  // GitHub cannot reopen a check run, but shows the newest of a name.
  if (posted.check_run == 0 || shows_earlier_result) {
    if (posted.check_run != 0 || posted.external_id.empty()) posted.external_id = random_token();
    posted.check_run = 0;
    call.method = "POST";
    call.path = "/check-runs";
    call.body.update({{"head_sha", sha}, {"external_id", posted.external_id}});
  } else if (!completes && !api.has_quota(repository.installation, Priority::progress)) {
    co_return Result<>{};
  }
  posted.completed = completes;
  posted.digest.clear();
  database.save(posted);

  const auto answer = co_await send_or_send_bare(api, repository, call);
  if (!answer && answer.error().status == 404 && posted.check_run != 0) {
    database.save(db::PostedCheck{repository.id, sha, name});
    co_return fail_for_now("the check run {} is gone, so another will be made", posted.check_run);
  }
  if (!answer) co_return std::unexpected(answer.error());
  posted.check_run = number_at(*answer, {"id"});
  posted.digest = digest;
  // Should this be lost, so is the end of the work, which then finds the check run again.
  db::commit_without_waiting(database, [&] { database.save(posted); });
  co_return Result<>{};
}

}  // namespace paddock::actions

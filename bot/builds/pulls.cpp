#include "bot/builds/pulls.hpp"

#include "base/git/refs.hpp"
#include "bot/builds/builds.hpp"
#include "bot/commands/commands.hpp"
#include "bot/commands/comments.hpp"
#include "bot/policy.hpp"
#include "bot/policy/approvals.hpp"
#include "bot/policy/config_file.hpp"
#include "bot/policy/judge.hpp"
#include "bot/policy/picks.hpp"
#include "bot/policy/waivers.hpp"
#include "db/case_history.hpp"
#include "db/policy.hpp"
#include "db/reports.hpp"

namespace paddock::bot {
namespace {

using db::Run;

// An event can be ahead of what GitHub's reads show, as well as behind. This many tries tell which.
constexpr int tries_for_lag = 3;

bool brings_head(std::string_view action) {
  return action == "opened" || action == "reopened" || action == "synchronize";
}

// Asked first, so that a repository which uses only the bot is never mirrored.
Task<Result<bool>> has_workflows(Context& context, db::Repository repository, const actions::Pull& pull) {
  const std::string folder{workflows::paddock_folder};
  Future on_head{context.api.loop(), actions::has_folder(context.api, repository, folder, pull.head_sha)};
  CO_TRY_SET(const bool on_base, co_await actions::has_folder(context.api, repository, folder, pull.base_ref));
  if (on_base) co_return true;
  co_return co_await on_head.get();
}

// The event as GitHub would have sent it, with the pull request as it is now.
dispatch::Trigger trigger_for(Context& context, const db::Repository& repository, const actions::Pull& pull,
                              const Json& event, const std::string& action) {
  Json payload =
      text_at(event, {"action"}) == action ? event : Json{{"action", action}, {"sender", json_at(pull.json, {"user"})}};
  payload.update(
      {{"number", pull.number}, {"pull_request", pull.json}, {"repository", json_at(pull.json, {"base", "repo"})}});
  return make_trigger(context, repository, "pull_request", std::move(payload));
}

Run run_for(const db::Repository& repository, const actions::Pull& pull) {
  return {.repository = repository.id,
          .kind = Run::Kind::pull,
          .pull = pull.number,
          .ref = pull_ref(pull.number),
          .sha = pull.head_sha,
          .base_ref = pull.base_ref,
          .fork = pull.head_repository != repository.id};
}

// Workflows for `closed` run on what was merged, or else on a head that had leave to run.
void close(Context& context, const db::Repository& repository, const actions::Pull& pull, const Json& event) {
  Run run = run_for(repository, pull);
  const auto last = db::newest_run_in_slot(context.database, repository.id, run.ref);
  db::forget_head(context.database, repository.id, pull.number);
  db::outdate_report(context.database, {repository.id, pull.number});
  if (!last || last->state == Run::State::retired) return;
  context.runs.retire(repository.id, run.ref, "The pull request was closed.");

  Cause cause{trigger_for(context, repository, pull, event, "closed")};
  run.kind = Run::Kind::closed_pull;
  run.slot = run.ref + " closed";
  if (pull.merged()) {
    cause.commit = text_at(pull.json, {"merge_commit_sha"});
    cause.compare_with = text_at(pull.json, {"base", "sha"});
    run.ref = git::branch_ref(pull.base_ref);
  }
  const bool had_leave = last->sha == pull.head_sha && last->base_ref == pull.base_ref && !last->tested_commit.empty();
  if (!cause.commit.empty() || had_leave) open_run(context, run, cause);
}

// Reopening or editing a pull request must not buy more attempts, and what a job does with its token must start
// nothing.
Task<Result<bool>> may_start_jobs(Context& context, db::Repository repository, const actions::Pull& pull, Json sender) {
  CO_TRY_SET(const bool is_ours, co_await actions::is_our_bot(context.api, repository, sender));
  if (is_ours) co_return false;
  const std::string lineage = lineage_of(repository.id, pull_ref(pull.number), pull.head_sha);
  if (db::highest_attempt(context.database, lineage) < max_attempts) co_return true;
  co_return co_await actions::can_write(context.api, repository,
                                        sender.is_null() ? pull.author : text_at(sender, {"login"}));
}

Task<Result<bool>> may_run(Context& context, db::Repository repository, const actions::Pull& pull, db::Head head,
                           Json sender) {
  // A backport or a revert, which holds only what was merged, and which a writer asked for.
  const bool is_ours =
      pull.head_repository == repository.id && db::is_picked_head(context.database, repository.id, pull.head_sha);
  if (is_ours && db::count_runs(context.database, lineage_of(repository.id, pull_ref(pull.number), pull.head_sha)) == 0)
    co_return true;
  CO_TRY_SET(const bool may_start, co_await may_start_jobs(context, repository, pull, std::move(sender)));
  if (!may_start || db::is_approved(context.database, head)) co_return may_start;
  co_return co_await is_trusted(context, repository, pull);
}

// A label, an edit or the like, which some workflows listen for.
Task<Result<>> pass_event_on(Context& context, const Event& event, const actions::Pull& pull) {
  const Json& payload = json_at(event.fields, {"event"});
  const std::string action = text_at(payload, {"action"});
  if (action.empty() || brings_head(action) || action == "closed") co_return Result<>{};
  CO_TRY_SET(const bool may_start,
             co_await may_start_jobs(context, event.repository, pull, json_at(payload, {"sender"})));
  const auto run = db::newest_run_in_slot(context.database, event.repository.id, pull_ref(pull.number));
  if (!may_start || !run || run->state == Run::State::retired || run->sha != text_at(event.fields, {"head"}))
    co_return Result<>{};
  context.database.transaction([&] {
    if (!db::note_first_sight(context.database, "passed on " + text_at(event.fields, {"delivery"}))) return;
    context.runs.add_event(*run, trigger_for(context, event.repository, pull, payload, action));
  });
  co_return Result<>{};
}

db::Head record_head(Context& context, db::Id repository, const actions::Pull& pull,
                     const std::optional<db::Head>& earlier) {
  db::Head head{repository, pull.number, pull.head_sha, pull.base_ref, now(), earlier.has_value()};
  context.database.transaction([&] {
    context.database.save(head);
    db::move_report(context.database, {repository, pull.number}, head.sha,
                    !db::known_actions_runs(context.database, repository, head.sha).empty());
    if (earlier && earlier->base_ref != pull.base_ref)
      context.database.save(db::BaseChange{repository, pull.number, pull.base_ref, pull.updated_at});
    ask_to_judge(context, {repository, pull.number});
  });
  return head;
}

// The event says when it was, so that an approval which followed it at once still counts.
void note_base_change(db::Database& database, const Event& event, const actions::Pull& pull) {
  if (json_at(event.fields, {"event", "changes", "base"}).is_null() || text_at(event.fields, {"base"}) != pull.base_ref)
    return;
  const db::BaseChange change{event.repository.id, pull.number, pull.base_ref,
                              parse_iso_time(text_at(event.fields, {"updated_at"})), true};
  const auto known = db::find_base_change(database, {change.repository, change.pull});
  if (!known || !known->is_exact || known->at < change.at) database.save(db::BaseChange{change});
}

Task<Result<>> follow_reviews(Context& context, db::Repository repository, db::Id run, Strings approvers) {
  bool reviewed = false;
  for (auto approver = approvers.begin(); !reviewed && approver != approvers.end(); ++approver) {
    CO_TRY_SET(reviewed, co_await actions::can_write(context.api, repository, *approver));
  }
  Run current = db::find_run(context.database, run).value();
  if (std::exchange(current.reviewed, reviewed) != reviewed) context.runs.update(current);
  co_return Result<>{};
}

// Looking again is work of another kind, so that it holds up no later event.
Result<> look_again(Context& context, Event& event, const std::string& kind, std::string_view why) {
  if (event.fields.contains("again")) return event.failures < tries_for_lag ? fail_for_now("{}", why) : Result<>{};
  event.fields["again"] = true;
  const std::string lane = pull_lane(event.repository.id, number_at(event.fields, {"pull"}));
  context.inbox.add({.key = kind + " " + lane, .lane = lane, .kind = kind, .payload = dump_json(event.fields)});
  return {};
}

}  // namespace

Task<Result<>> follow_pull(Context& context, db::Repository repository, const actions::Pull& pull, Json event) {
  db::Database& database = context.database;
  if (!pull.open) {
    database.transaction([&] {
      const bool was_open = db::find_head(database, repository.id, pull.number) ||
                            db::find_judgement(database, {repository.id, pull.number});
      if (was_open) ask_to_judge(context, {repository.id, pull.number});
      if (pull.merged()) db::join_history(database, repository.id, pull.number, pull.base_ref);
      close(context, repository, pull, event);
      follow_picks(context, repository.id, pull);
    });
    co_return Result<>{};
  }
  auto head = db::find_head(database, repository.id, pull.number);
  if (!head || head->sha != pull.head_sha || head->base_ref != pull.base_ref) {
    head = record_head(context, repository.id, pull, head);
  }
  database.transaction([&] {
    follow_waiver_labels(context, repository.id, pull);
    follow_picks(context, repository.id, pull);
  });
  if (head->settled) co_return Result<>{};

  Run run = run_for(repository, pull);
  CO_TRY_SET(const bool runs_here, co_await has_workflows(context, repository, pull));
  if (runs_here) {
    CO_TRY_SET(const bool allowed, co_await may_run(context, repository, pull, *head, json_at(event, {"sender"})));
    run.state = allowed ? Run::State::preparing : Run::State::held;
  }
  database.transaction([&] {
    head->settled = true;
    database.save(*head);
    db::outdate_report(database, {repository.id, pull.number});
    std::string action = text_at(event, {"action"});
    if (!brings_head(action))
      action = db::newest_run_in_slot(database, repository.id, run.ref) ? "synchronize" : "opened";
    context.runs.retire(repository.id, run.ref, "The pull request has a new head or base.");
    if (runs_here) open_run(context, run, {trigger_for(context, repository, pull, event, action)});
  });
  co_return Result<>{};
}

Task<Result<>> on_pull_request(Context& context, Event event) {
  const db::Id number = number_at(event.fields, {"pull"});
  const std::string head = text_at(event.fields, {"head"});
  const std::string base = text_at(event.fields, {"base"});
  const bool is_open = text_at(event.fields, {"state"}) == "open";
  // Labels and the like cost no call where they can start nothing.
  const auto known = db::find_head(context.database, event.repository.id, number);
  const std::string action = text_at(event.fields, {"event", "action"});
  const bool is_judged_edit = action == "edited" && may_have_policy(context.database, event.repository.id);
  const bool concerns_policy = is_judged_edit || command_in_label(text_at(event.fields, {"event", "label", "name"}));
  const bool is_no_news = is_open && known && known->settled && known->sha == head && known->base_ref == base &&
                          !brings_head(action) && !concerns_policy;
  if (is_no_news && !db::newest_run_in_slot(context.database, event.repository.id, pull_ref(number)))
    co_return Result<>{};

  const auto pull = co_await actions::get_pull(context.api, event.repository, number);
  if (!pull && pull.error().status == 404)
    co_return look_again(context, event, "pull again", "GitHub does not show this pull request");
  const db::PullKey key{event.repository.id, number};
  if (is_judged_edit && !pull) ask_to_judge(context, key);  // Which fails closed.
  if (!pull) co_return std::unexpected(pull.error());
  if (action == "opened") context.database.transaction([&] { ask_to_welcome(context, key); });
  CO_TRY(co_await follow_pull(context, event.repository, *pull, json_at(event.fields, {"event"})));
  note_base_change(context.database, event, *pull);
  if (is_judged_edit) ask_to_judge(context, key);
  CO_TRY(co_await on_label(context, event));
  CO_TRY(co_await pass_event_on(context, event, *pull));
  if (!db::waiting_wishes(context.database, key).empty()) {
    ask_once(context.inbox, "wishes", event.repository.id, number);
  }
  const Time changed_at = parse_iso_time(text_at(event.fields, {"updated_at"}));
  const bool agrees = head == pull->head_sha && base == pull->base_ref && is_open == pull->open &&
                      (!concerns_policy || changed_at <= pull->updated_at);
  if (agrees || changed_at < pull->updated_at) co_return Result<>{};
  co_return look_again(context, event, "pull again", "GitHub may not show this change to the pull request yet");
}

Task<Result<>> on_unannounced_change(Context& context, Event event) {
  const db::Id number = number_at(event.fields, {"pull"});
  CO_TRY_SET(const auto pull, co_await actions::get_pull(context.api, event.repository, number));
  ask_to_judge(context, {event.repository.id, number});
  co_return co_await follow_pull(context, event.repository, pull);
}

Task<Result<>> on_adoption(Context& context, Event event) {
  const db::Id number = number_at(event.fields, {"pull"});
  CO_TRY_SET(const auto pull, co_await actions::get_pull(context.api, event.repository, number));
  const auto run = db::newest_run_in_slot(context.database, event.repository.id, pull_ref(number));
  if (auto head = db::find_head(context.database, event.repository.id, number);
      head && (!run || run->state == Run::State::retired)) {
    head->settled = false;
    context.database.save(*head);
  }
  co_return co_await follow_pull(context, event.repository, pull);
}

Task<Result<>> on_review(Context& context, Event event) {
  const db::Id number = number_at(event.fields, {"pull"});
  const auto run = db::newest_run_in_slot(context.database, event.repository.id, pull_ref(number));
  const bool holds_run = run && run->needs_review && run->state == Run::State::active;
  const bool is_judged = event.fields.contains("event") && may_have_policy(context.database, event.repository.id);
  if (is_judged) ask_to_judge(context, {event.repository.id, number});
  if (!holds_run && !is_judged) co_return Result<>{};
  const actions::Pull pull{
      .number = number, .head_sha = holds_run ? run->sha : "", .base_ref = holds_run ? run->base_ref : ""};
  CO_TRY_SET(const auto reviews, co_await read_standing_reviews(context, event.repository, pull));
  if (holds_run) CO_TRY(co_await follow_reviews(context, event.repository, run->id, reviews.approvers));

  const Json& review = json_at(event.fields, {"event", "review"});
  const auto shown = reviews.states.find(number_at(review, {"id"}));
  const bool is_dismissal = text_at(event.fields, {"event", "action"}) == "dismissed";
  if (review.is_null() || (shown != reviews.states.end() && (!is_dismissal || shown->second == "DISMISSED")))
    co_return Result<>{};
  co_return look_again(context, event, "review again", "GitHub does not show this review yet");
}

}  // namespace paddock::bot

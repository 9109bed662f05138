#include "bot/bot.hpp"

#include "bot/builds/builds.hpp"
#include "bot/builds/pulls.hpp"
#include "bot/builds/schedules.hpp"
#include "bot/commands/comments.hpp"
#include "bot/commands/waiting.hpp"
#include "bot/events/handlers.hpp"
#include "bot/events/recovery.hpp"
#include "bot/policy/judge.hpp"
#include "bot/policy/picks.hpp"
#include "bot/policy/watch.hpp"

namespace paddock::bot {
namespace {

constexpr Duration memory_of_deliveries = 24h * 30;  // Longer than GitHub can send one again.

Task<Result<>> on_wishes(Context& context, Event event) {
  return advance_wishes(context, event.repository, number_at(event.fields, {"pull"}));
}

Task<Result<>> handle(Context& context, const db::Work& work) {
  static const std::map<std::string, Task<Result<>> (*)(Context&, Event)> handlers{
      {"button", on_button},
      {"comment", on_comment},
      {"prepare", prepare_run},
      {"pull", on_pull_request},
      {"pull again", on_pull_request},
      {"adopt", on_adoption},
      {"review again", on_review},
      {"merge group", on_merge_group},
      {"start", on_start_request},
      {"push", on_push},
      {"review", on_review},
      {"wishes", on_wishes},
      {"pick", carry_out_pick},
      {"patrol", patrol},
      {"follow", on_unannounced_change},
      {"default branch", on_default_branch_push},
      {"comment deleted", on_comment_deletion}};
  if (work.lane == recovery_lane) co_return co_await ask_for_delivery(context, work);
  Event event{.fields = Json::parse(work.payload), .received_at = work.created_at, .failures = work.failures};
  event.repository = db::find_repository(context.database, number_at(event.fields, {"repository"})).value();
  if (event.repository.installation == 0) {
    co_return fail("the event from {} names no installation; the webhook must be the GitHub App's",
                   event.repository.full_name);
  }
  if (work.kind.starts_with(judging_kind)) co_return co_await judge_pull(context, std::move(event));
  co_return co_await handlers.at(work.kind)(context, std::move(event));
}

void look_for_reviews(Context& context) {
  for (const auto& run : db::runs_awaiting_review(context.database))
    ask_once(context.inbox, "review", run.repository, run.pull);
}

// No event announces these.
void look_for_starts(Context& context) {
  context.inbox.notice_additions();
  fire_schedules(context);
}

Task<> keep_house(Context& context) {
  db::forget_before(context.database, now() - memory_of_deliveries);
  // So that no command has to wait for a token. A failure here shows again when one is needed.
  for (const db::Id installation : db::active_installations(context.database, now() - 24h * 7)) {
    std::ignore = co_await context.api.token(installation, 15min);
  }
}

}  // namespace

void start(Context& context) {
  const Executor& loop = context.api.loop();
  context.outbox.start();
  context.inbox.start([&context](const db::Work& work) { return handle(context, work); });
  const auto every = [&](Duration pause, void (*work)(Context&)) {
    spawn_repeating(loop, pause, [&context, work] { return as_task([&context, work] { work(context); }); });
  };
  every(context.options.poll, wake_all_wishes);
  every(context.options.recover, look_for_reviews);
  every(context.options.recover, ask_to_patrol);
  every(1s, look_for_starts);
  spawn_repeating(loop, context.options.recover, [&context] { return find_missed_deliveries(context); });
  spawn_repeating(loop, 10min, [&context] { return keep_house(context); });
}

}  // namespace paddock::bot

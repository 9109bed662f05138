#include "bot/policy/watch.hpp"

#include "bot/policy.hpp"
#include "bot/policy/checks.hpp"
#include "bot/policy/config_file.hpp"
#include "bot/policy/judge.hpp"

namespace paddock::bot {
namespace {

// On each round, of the pull requests whose result rests on a team, and of those whose result rests on reviews alone.
constexpr int most_with_teams = 20;
constexpr int most_with_reviews = 10;

bool is_news(db::Database& database, const db::KnownPolicy& policy, const Json& pull) {
  const db::PullKey key{policy.repository, number_at(pull, {"number"})};
  if (const auto judged = db::find_judgement(database, key)) return judged->fingerprint != fingerprint_of(pull);
  if (db::find_head(database, key.repository, key.pull)) return true;
  // Those that have lain still since before the policy are left in peace.
  return text_at(pull, {"state"}) == "open" && parse_iso_time(text_at(pull, {"updated_at"})) > policy.since;
}

Task<Result<>> look_round(Context& context, db::Repository repository) {
  db::Database& database = context.database;
  CO_TRY(co_await read_config_file(context, repository));
  const auto policy = db::find_policy(database, repository.id).value();
  if (!policy.in_force) co_return Result<>{};
  // One short of a full page, which Api would not ask for by its ETag.
  CO_TRY_SET(const Json pulls,
             co_await context.api.get(repository, "/pulls?state=all&sort=updated&direction=desc&per_page=99"));
  database.transaction([&] {
    for (const Json& pull : pulls) {
      if (is_news(database, policy, pull))
        ask_once(context.inbox, "follow", repository.id, number_at(pull, {"number"}));
    }
    for (const auto& [read_teams, most] : {std::pair{true, most_with_teams}, {false, most_with_reviews}}) {
      for (const db::Id pull : db::oldest_judgements(database, repository.id, read_teams, most))
        ask_to_judge(context, {repository.id, pull}, Occasion::routine);
    }
  });
  co_return Result<>{};
}

}  // namespace

Task<Result<>> on_default_branch_push(Context& context, Event event) {
  const auto known = db::find_policy(context.database, event.repository.id);
  CO_TRY_SET(const ConfigFile file, co_await read_config_file(context, event.repository));
  if (!file.mistakes.empty()) {
    context.database.transaction([&] {
      record_check(context,
                   {.repository = event.repository.id,
                    .name = std::string{workflows::config_check},
                    .sha = text_at(event.fields, {"sha"})},
                   judge_default_config(file));
    });
  }
  // The event can be ahead of reads, so this gets one more look.
  const bool may_lag =
      json_at(event.fields, {"touches_config"}) == true && known && known->digest == file.digest && event.failures == 0;
  co_return may_lag ? std::unexpected(Error{"", true}) : Result<>{};
}

void ask_to_patrol(Context& context) {
  context.database.transaction([&] {
    for (const db::Id repository : db::repositories_to_watch(context.database)) {
      const std::string lane = policy_lane(repository);
      context.inbox.add({.key = "patrol " + lane,
                         .lane = lane,
                         .kind = "patrol",
                         .payload = dump_json({{"repository", repository}})});
    }
  });
}

// The next round makes up for one that fails.
Task<Result<>> patrol(Context& context, Event event) {
  const db::Repository& repository = event.repository;
  if (!is_served(context.options.owners, repository.full_name) ||
      !context.api.has_quota(repository.installation, actions::Priority::progress))
    co_return Result<>{};
  if (const auto looked = co_await look_round(context, repository); !looked)
    spdlog::warn("cannot look for policy changes in {}: {}", repository.full_name, looked.error().message);
  co_return Result<>{};
}

}  // namespace paddock::bot

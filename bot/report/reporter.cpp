#include "bot/report/reporter.hpp"

#include "bot/policy.hpp"
#include "db/policy.hpp"

namespace paddock::bot {
namespace {

constexpr const char* topic = "report";

constexpr Duration quiet_time = 3s;
constexpr Duration longest_burst = 30s;
constexpr Duration first_pause = 5s;  // Between edits while jobs run. It doubles with each.
constexpr Duration longest_pause = 5min;
constexpr Duration pause_after_failure = 30s;
constexpr Duration config_lifetime = 10min;
constexpr std::size_t max_updates_at_once = 4;

void look_again_by(db::Report& report, Time time) {
  report.look_again_at = report.look_again_at == Time{} ? time : std::min(report.look_again_at, time);
}

}  // namespace

Reporter::Reporter(Context& context, ReportSources sources) : context_(context), sources_(std::move(sources)) {
  spawn_repeating(context.api.loop(), 500ms, [this] { return as_task([this] { start_due(); }); });
}

void Reporter::start_due() {
  for (const db::PullKey pull : db::due_reports(context_.database, quiet_time, longest_burst)) {
    if (updating_.size() < max_updates_at_once && updating_.emplace(pull.repository, pull.pull).second)
      spawn(context_.api.loop(), update(pull));
  }
}

Task<> Reporter::update(db::PullKey pull) {
  const std::shared_ptr<void> turn{nullptr, [this, pull](void*) { updating_.erase({pull.repository, pull.pull}); }};
  db::Database& database = context_.database;
  db::Report report = db::find_report(database, pull).value();
  Result<std::optional<ReportFacts>> facts;
  try {
    facts = co_await gather(db::find_repository(database, pull.repository).value(), report);
  } catch (const std::exception& error) {
    facts = fail("{}", error.what());
  }
  database.transaction([&] {
    const db::Report latest = db::find_report(database, pull).value();
    if (latest.sha != report.sha) return;
    const bool is_current = latest.changes == report.changes;
    report.stale_since = is_current ? Time{} : latest.changed_at;
    report.changes = latest.changes;
    report.changed_at = latest.changed_at;
    report.actions_changes = latest.actions_changes;
    report.actions_failed = latest.actions_failed;
    if (!facts) {
      spdlog::log(facts.error().message.empty() ? spdlog::level::debug : spdlog::level::warn,
                  "the report for {} is put off: {}", pull_lane(pull.repository, pull.pull), facts.error().message);
      report.look_again_at = now() + std::max(facts.error().retry_after, pause_after_failure);
    } else if (*facts) {
      publish(report, **facts);
    }
    const bool is_over = facts && is_current && !db::find_head(database, pull.repository, pull.pull);
    is_over ? db::delete_report(database, pull) : database.save(report);
  });
  asio::post(context_.api.loop(), [this] { start_due(); });
}

// Nothing where the pull request is to have no report. Until it needs one, this asks GitHub nothing.
Task<Result<std::optional<ReportFacts>>> Reporter::gather(db::Repository repository, db::Report& report) {
  const bool was_put_off = std::exchange(report.look_again_at, Time{}) != Time{};
  const db::PullKey pull{report.repository, report.pull};
  const bool has_comment = context_.outbox.has_comment(pull, topic);
  ReportFacts facts = co_await stored_facts(context_, sources_, repository, report);
  if (!has_comment && (facts.closed || (!report.actions_failed && !is_news(facts)))) co_return std::nullopt;

  if (!context_.api.has_quota(repository.installation, actions::Priority::check)) co_return fail_for_now("");
  CO_TRY_SET(const auto config, co_await config_of(repository));
  if (config && !config->report) {
    if (has_comment) context_.outbox.set_comment(pull, topic, "This repository has turned reports off.\n");
    report.digest.clear();
    co_return std::nullopt;
  }

  auto jobs = Json::parse(report.actions).get<std::vector<ReportedJob>>();
  const auto is_going = [&] { return std::ranges::any_of(jobs, &ReportedJob::is_unfinished); };
  if (report.actions_changes != report.actions_changes_read || (was_put_off && is_going())) {
    auto read = co_await read_actions_jobs(context_, repository, report, jobs);
    if (!read && read.error().transient) co_return std::unexpected(read.error());
    if (read) report.actions_changes_read = report.actions_changes;
    if (!read) facts.actions_problem = read.error().message;
    jobs = std::move(read).value_or(std::vector<ReportedJob>{});
    report.actions = dump_json(jobs);
  }
  // The event that ends them may never come.
  if (is_going() && now() - report.changed_at < context_.options.wait)
    look_again_by(report, now() + context_.options.recover);
  std::ranges::move(jobs, std::back_inserter(facts.jobs));
  if (!has_comment && !is_news(facts)) co_return std::nullopt;
  if (config) add_commands(facts, config->rules);
  co_return facts;
}

Task<Result<std::shared_ptr<const workflows::Config>>> Reporter::config_of(db::Repository repository) {
  const std::string digest = db::find_policy(context_.database, repository.id).value_or(db::KnownPolicy{}).digest;
  if (const KnownConfig& known = configs_[repository.id];
      known.digest == digest && now() - known.read_at < config_lifetime)
    co_return known.config;
  auto config = co_await read_policy(context_, repository);
  if (!config && config.error().transient) co_return std::unexpected(config.error());
  KnownConfig& known = configs_[repository.id];
  known = {digest, now(), config ? std::make_shared<const workflows::Config>(std::move(*config)) : nullptr};
  co_return known.config;
}

void Reporter::publish(db::Report& report, const ReportFacts& facts) {
  const std::string text = render_report(facts);
  const std::string digest = hex(sha256(text));
  if (digest == report.digest) return;
  const std::string gist = hex(sha256(render_report(facts, WithProgress::no)));
  const bool is_running = facts.is_running() && !facts.closed;
  const bool is_only_progress = is_running && gist == report.gist;
  const Duration pause = is_only_progress ? longest_pause
                         : report.edits > 0
                             ? std::min(first_pause * (1 << std::min(report.edits - 1, 10)), longest_pause)
                             : Duration{};
  if (is_running && now() < report.edited_at + pause) return look_again_by(report, report.edited_at + pause);
  context_.outbox.set_comment({report.repository, report.pull}, topic, text,
                              is_only_progress ? actions::Priority::progress : actions::Priority::check);
  report.digest = digest;
  report.gist = gist;
  report.edited_at = now();
  report.edits = is_running ? report.edits + (is_only_progress ? 0 : 1) : 0;
}

}  // namespace paddock::bot

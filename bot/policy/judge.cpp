#include "bot/policy/judge.hpp"

#include <re2/re2.h>

#include "base/text/markdown.hpp"
#include "bot/policy.hpp"
#include "bot/policy/approvals.hpp"
#include "bot/policy/checks.hpp"
#include "bot/policy/config_file.hpp"
#include "bot/policy/mending.hpp"
#include "runners/dispatch/policy_checks.hpp"

namespace paddock::bot {

NLOHMANN_JSON_SERIALIZE_ENUM(Occasion, {{Occasion::change, "change"},
                                        {Occasion::request, "request"},
                                        {Occasion::new_policy, "new policy"},
                                        {Occasion::routine, "routine"}})

namespace {

using db::PolicyCheck;
using workflows::approval_check;
using workflows::config_check;
using workflows::template_check;
using workflows::Verdict;

// A passing hitch shows as pending, not as a failure.
constexpr int tries_before_failing = 3;

std::string opening_key(db::PullKey pull) { return "opened " + pull_lane(pull.repository, pull.pull); }

class Judge {
 public:
  Judge(Context& context, Event event)
      : context_(context),
        database_(context.database),
        event_(std::move(event)),
        key_{event_.repository.id, number_at(event_.fields, {"pull"})},
        occasion_(event_.fields.at("occasion").get<Occasion>()) {}

  Task<Result<>> run() {
    if (is_one_of_many() && !context_.api.has_quota(event_.repository.installation, actions::Priority::progress))
      co_return occasion_ == Occasion::routine ? Result<>{} : std::unexpected(Error{"", true, 1min});
    const auto judged = co_await judge();
    if (judged || judged.error().transient) co_return judged;
    // The check says why, and the timer tries again.
    spdlog::warn("cannot judge {}#{}: {}", event_.repository.full_name, key_.pull, judged.error().message);
    co_return Result<>{};
  }

 private:
  bool is_one_of_many() const { return occasion_ == Occasion::new_policy || occasion_ == Occasion::routine; }

  Task<Result<>> judge() {
    if (const auto read = co_await read_inputs(); !read) {
      for (const auto name : workflows::policy_checks) fail_unread(name, read.error());
      co_return read;
    }
    if (!pull_.open) {
      database_.transaction([&] { drop_policy_checks(context_, key_); });
      co_return Result<>{};
    }
    recall();
    const bool is_broken = !config_.mistakes.empty();
    if (!is_broken) {
      database_.transaction([&] {
        welcome();
        check_template();
      });
    }
    if (is_broken) suspend(template_check);
    is_broken || !config_.policy.approval_rules.empty() ? suspend(approval_check) : drop(approval_check);
    const auto config = co_await check_config();
    const auto approvals = co_await (is_broken ? check_without_rules() : check_approvals());

    judgement_.fingerprint = config && approvals ? fingerprint_of(pull_.json) : "";
    judgement_.judged_at = now();
    judgement_.findings = dump_json(findings_);
    database_.save(judgement_);
    co_return config || (!approvals && approvals.error().transient) ? approvals : config;
  }

  Task<Result<>> read_inputs() {
    CO_TRY_SET(config_, co_await read_config_file(context_, event_.repository, key_.pull));
    CO_TRY_SET(pull_, co_await actions::get_pull(context_.api, event_.repository, key_.pull));
    proposal_ = {pull_.number, pull_.author, pull_.base_ref, text_at(pull_.json, {"body"})};
    if (!pull_.open || config_.policy.checks().empty()) co_return Result<>{};
    has_leave_ = db::is_approved(database_, {key_.repository, key_.pull, pull_.head_sha, pull_.base_ref});
    if (!has_leave_) {
      CO_TRY_SET(has_leave_, co_await is_trusted(context_, event_.repository, pull_));
    }
    co_return Result<>{};
  }

  // What was found in the diff holds until the head, the base or the policy changes.
  void recall() {
    const std::string key = fmt::format("{} {} {} {}", pull_.head_sha, pull_.base_ref,
                                        text_at(pull_.json, {"base", "sha"}), config_.digest);
    const auto earlier = db::find_judgement(database_, key_);
    if (earlier && earlier->findings_key == key && occasion_ != Occasion::request)
      findings_ = Json::parse(earlier->findings);
    judgement_ = {.repository = key_.repository, .pull = key_.pull, .findings_key = key};
  }

  PolicyCheck blank(std::string_view name) const {
    return {.repository = key_.repository,
            .pull = key_.pull,
            .name = std::string{name},
            .sha = pull_.head_sha,
            .base_ref = pull_.base_ref,
            .has_leave = has_leave_};
  }

  void record(std::string_view name, const Verdict& verdict) {
    database_.transaction([&] { record_check(context_, blank(name), verdict); });
  }

  void fail_closed(PolicyCheck check, const Error& error) {
    const auto shown = db::find_policy_check(database_, key_, check.name);
    if (occasion_ == Occasion::routine && error.transient && shown && shown->sha == check.sha) return;
    check.state = error.transient && event_.failures < tries_before_failing ? PolicyCheck::State::pending
                                                                            : PolicyCheck::State::failed;
    check.title = "Cannot be judged";
    // The wording stays while it is pending, as each change would cost a call.
    check.summary = check.state == PolicyCheck::State::pending
                        ? "GitHub could not be read. Paddock tries again by itself.\n"
                        : markdown::code_block(utf8_head(error.message, 2000)) +
                              "\nPaddock tries again by itself; `/re-run` tries at once.\n";
    database_.transaction([&] { record_check(context_, std::move(check)); });
  }

  // The stored check may be of an earlier head or base, whose waivers must not cover this one, and the head may show
  // the result of another pull request.
  void fail_unread(std::string_view name, const Error& error) {
    auto check = db::find_policy_check(database_, key_, name);
    if (check && check->state == PolicyCheck::State::dropped) return;
    const auto head = db::find_head(database_, key_.repository, key_.pull);
    if (head && (check ? check->sha != head->sha || check->base_ref != head->base_ref : is_posted(head->sha, name))) {
      check = PolicyCheck{key_.repository, key_.pull, std::string{name}, head->sha, head->base_ref};
      check->has_leave = false;  // Which is not known, so it must not overrule another pull request.
    }
    if (check) fail_closed(std::move(*check), error);
  }

  bool is_posted(const std::string& sha, std::string_view name) const {
    return db::find_posted_check(database_, key_.repository, sha, name).has_value();
  }

  // A result for another base or pull request must not stand while the diff is fetched.
  void suspend(std::string_view name) {
    const auto shown = db::find_policy_check(database_, key_, name);
    const bool is_of_head = shown && shown->sha == pull_.head_sha;
    if (is_of_head ? shown->base_ref == pull_.base_ref : !is_posted(pull_.head_sha, name)) return;
    PolicyCheck check = blank(name);
    check.title = "Reading the diff";
    check.summary = "The earlier result on this commit was for another base or pull request.\n";
    database_.transaction([&] { record_check(context_, std::move(check)); });
  }

  void drop(std::string_view name) {
    const auto shown = db::find_policy_check(database_, key_, name);
    if (!shown) return;
    if (shown->sha != pull_.head_sha) return database_.transaction([&] { forget_check(context_, *shown); });
    PolicyCheck check = blank(name);
    check.state = PolicyCheck::State::dropped;
    check.title = "No longer applies";
    check.summary = "The default branch's `.paddock/config.yml` does not ask for this check.\n";
    database_.transaction([&] { record_check(context_, std::move(check)); });
  }

  // A broken file fails the checks that it had, or seems to have.
  void fail_if_wanted(std::string_view name, std::string_view key) {
    const auto shown = db::find_policy_check(database_, key_, name);
    const bool is_mentioned =
        RE2::PartialMatch(std::string{without_bom(config_.text.value_or(""))}, fmt::format(R"((?m)^["']?{}\b)", key));
    if (is_mentioned || (shown && shown->state != PolicyCheck::State::dropped))
      record(name, judge_default_config(config_));
  }

  void welcome() {
    if (!db::was_seen(database_, opening_key(key_))) return;
    const bool is_due = db::note_first_sight(database_, "welcomed " + pull_lane(key_.repository, key_.pull));
    if (is_due && !config_.policy.welcome.empty() && text_at(pull_.json, {"user", "type"}) != "Bot")
      context_.outbox.set_comment(key_, "welcome", config_.policy.welcome);
  }

  void check_template() {
    const std::string topic = "template";
    const bool has_comment = context_.outbox.has_comment(key_, topic);
    if (config_.policy.template_rules.empty()) {
      if (has_comment) context_.outbox.set_comment(key_, topic, "✅ This repository no longer checks descriptions.\n");
      return drop(template_check);
    }
    const Verdict verdict = workflows::judge_template(config_.policy, proposal_);
    record(template_check, verdict);
    const auto shown = dispatch::as_check(database_, db::find_policy_check(database_, key_, template_check).value());
    const bool passes = shown.state == dispatch::Check::State::success;
    // A new policy is no reason to tell every open pull request that all is well.
    if (passes && !has_comment && is_one_of_many()) return;
    context_.outbox.set_comment(key_, topic,
                                !passes          ? "❌ " + verdict.summary
                                : verdict.passed ? "✅ " + verdict.summary
                                                 : fmt::format("✅ The template: {}.\n", markdown::code(shown.title)));
  }

  Task<Result<>> check_config() {
    const bool is_always_shown = !config_.mistakes.empty() || !config_.policy.checks().empty();
    if (!findings_.contains("own_config")) {
      const auto own = co_await judge_own_config(context_, event_.repository, pull_, config_);
      if (!own && is_always_shown) fail_closed(blank(config_check), own.error());
      if (!own) co_return std::unexpected(own.error());
      findings_["own_config"] = *own ? Json(**own) : Json{};
    }
    if (const Json& own = findings_["own_config"]; !own.is_null()) {
      record(config_check, own.get<Verdict>());
    } else if (is_always_shown) {
      record(config_check, judge_default_config(config_));
    } else {
      drop(config_check);
    }
    co_return Result<>{};
  }

  Task<Result<Verdict>> weigh_approvals() {
    if (!findings_.contains("causes")) {
      CO_TRY_SET(const auto causes,
                 co_await read_causes(context_, event_.repository, pull_, config_.policy, is_one_of_many()));
      findings_["causes"] = causes;
    }
    const auto demands =
        workflows::find_demands(config_.policy, findings_["causes"].get<workflows::Causes>(), proposal_);
    CO_TRY_SET(const auto approvals, co_await read_approvals(context_, event_.repository, pull_, demands));
    judgement_.read_reviews = !demands.empty();
    judgement_.read_teams = !approvals.standing.empty() && !teams_in(demands).empty();
    co_return workflows::judge_approvals(demands, approvals, proposal_);
  }

  // The file is broken, so only a pull request that mends it can pass.
  Task<Result<>> check_without_rules() {
    Result<std::optional<Verdict>> mending = std::nullopt;
    if (json_at(findings_, {"own_config", "passed"}) == true)
      mending = co_await judge_mending(context_, event_.repository, pull_, is_one_of_many());
    judgement_.read_reviews = mending && *mending;
    for (const auto& [name, key] : {std::pair{template_check, "template"}, {approval_check, "approvals"}}) {
      if (!mending) {
        fail_closed(blank(name), mending.error());
      } else if (*mending) {
        record(name, **mending);
      } else {
        fail_if_wanted(name, key);
      }
    }
    if (!mending) co_return std::unexpected(mending.error());
    co_return Result<>{};
  }

  Task<Result<>> check_approvals() {
    if (config_.policy.approval_rules.empty()) co_return Result<>{};
    const auto verdict = co_await weigh_approvals();
    if (!verdict) {
      fail_closed(blank(approval_check), verdict.error());
      co_return std::unexpected(verdict.error());
    }
    record(approval_check, *verdict);
    co_return Result<>{};
  }

  Context& context_;
  db::Database& database_;
  Event event_;
  db::PullKey key_;
  Occasion occasion_;
  ConfigFile config_;
  actions::Pull pull_;
  workflows::Proposal proposal_;
  bool has_leave_ = true;
  db::Judgement judgement_;
  Json findings_ = Json::object();
};

}  // namespace

void ask_to_judge(Context& context, db::PullKey pull, Occasion occasion, Duration delay) {
  const std::string lane = "policy " + pull_lane(pull.repository, pull.pull);
  const std::string kind = std::string{judging_kind} + Json(occasion).get<std::string>();
  context.inbox.add(
      {.key = kind + " " + lane,
       .lane = lane,
       .kind = kind,
       .payload = dump_json({{"repository", pull.repository}, {"pull", pull.pull}, {"occasion", occasion}}),
       .not_before = delay > 0s ? now() + delay : Time{}});
}

void ask_to_welcome(Context& context, db::PullKey pull) {
  if (db::note_first_sight(context.database, opening_key(pull))) ask_to_judge(context, pull);
}

Task<Result<>> judge_pull(Context& context, Event event) {
  Judge judge{context, std::move(event)};
  co_return co_await judge.run();
}

std::string fingerprint_of(const Json& pull) {
  return hex(sha256(dump_json({json_at(pull, {"updated_at"}), json_at(pull, {"state"}), json_at(pull, {"head", "sha"}),
                               json_at(pull, {"base", "ref"}), json_at(pull, {"body"})})));
}

}  // namespace paddock::bot

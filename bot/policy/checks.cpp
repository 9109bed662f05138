#include "bot/policy/checks.hpp"

#include "bot/builds/check_fields.hpp"
#include "runners/dispatch/policy_checks.hpp"

namespace paddock::bot {
namespace {

using db::PolicyCheck;

void show(Context& context, const PolicyCheck& check) {
  context.runs.show_check(check.repository, check.sha, check.name);
}

}  // namespace

void record_check(Context& context, PolicyCheck check) {
  const auto earlier = db::find_policy_check(context.database, {check.repository, check.pull}, check.name);
  if (earlier && earlier->sha == check.sha) check.attempt = std::max(check.attempt, earlier->attempt);
  if (check == earlier) return;
  context.database.save(check);
  show(context, check);
  if (earlier && earlier->sha != check.sha) show(context, *earlier);
}

void record_check(Context& context, PolicyCheck check, const workflows::Verdict& verdict) {
  check.state = verdict.passed ? PolicyCheck::State::passed : PolicyCheck::State::failed;
  check.title = verdict.title;
  check.summary = verdict.summary;
  record_check(context, std::move(check));
}

void forget_check(Context& context, const PolicyCheck& check) {
  db::delete_policy_check(context.database, check);
  show(context, check);
}

void show_policy_checks(Context& context, db::PullKey pull) {
  for (const PolicyCheck& check : db::policy_checks_of(context.database, pull)) show(context, check);
}

void drop_policy_checks(Context& context, db::PullKey pull) {
  const auto checks = db::policy_checks_of(context.database, pull);
  db::forget_judgement(context.database, pull);
  for (const PolicyCheck& check : checks) show(context, check);
}

void copy_policy_checks(Context& context, db::PullKey pull, const std::string& sha) {
  for (const PolicyCheck& stored : db::policy_checks_of(context.database, pull)) {
    dispatch::Check check = dispatch::as_check(context.database, stored);
    check.sha = sha;
    // Nothing would end the copy of one that is pending.
    if (check.state == dispatch::Check::State::in_progress) check.state = dispatch::Check::State::failure;
    show_check(context.outbox, check);
  }
}

}  // namespace paddock::bot

#include "bot/commands/policy_checks.hpp"

#include "bot/commands/job_host.hpp"
#include "bot/policy/checks.hpp"
#include "bot/policy/judge.hpp"
#include "runners/dispatch/policy_checks.hpp"

namespace paddock::bot {
namespace {

using db::PolicyCheck;

bool has_failed(db::Database& database, const PolicyCheck& check) {
  return dispatch::as_check(database, check).state == dispatch::Check::State::failure;
}

void judge_again(Context& context, PolicyCheck check) {
  ++check.attempt;
  check.state = PolicyCheck::State::pending;
  check.title = "Being judged again";
  record_check(context, check);
  ask_to_judge(context, {check.repository, check.pull}, Occasion::request);
}

// With those that the policy asks for and that have no result yet.
std::vector<PolicyCheck> checks_of(const Request& request) {
  const actions::Pull& pull = request.pull;
  auto checks = db::policy_checks_of(request.context.database, {request.comment.repository, pull.number});
  std::erase_if(checks, [&](const PolicyCheck& check) {
    return check.sha != pull.head_sha || check.state == PolicyCheck::State::dropped;
  });
  for (auto& name : request.policy ? request.policy->policy.checks() : Strings{}) {
    if (std::ranges::count(checks, name, &PolicyCheck::name) == 0)
      checks.push_back({request.comment.repository, pull.number, std::move(name), pull.head_sha, pull.base_ref});
  }
  return checks;
}

void rerun(Request& request, const workflows::Selection& selection, Outcome& outcome) {
  for (const PolicyCheck& check : checks_of(request)) {
    const bool is_named = names(selection, check.name);
    if (!selection.all && !is_named && !(selection.all_failed && has_failed(request.context.database, check))) continue;
    if (check.state == PolicyCheck::State::pending) {
      ask_to_judge(request.context, {check.repository, check.pull}, Occasion::request);
      if (is_named) outcome.under_way.push_back(check.name);
    } else if (request.attempt_limit() > 0 && check.attempt >= request.attempt_limit()) {
      if (is_named) outcome.exhausted.push_back(check.name);
    } else {
      judge_again(request.context, check);
      outcome.acted = request.comment.started = true;
    }
  }
}

// Judging takes a moment, and stopping it could only leave a result that is out of date.
void cancel(Request& /*request*/, const workflows::Selection& /*selection*/, Outcome& /*outcome*/) {}

void waive(Request& request, const workflows::Selection& selection, Outcome& outcome) {
  for (const PolicyCheck& check : checks_of(request)) {
    if (!selection.all && !names(selection, check.name)) continue;
    if (!selection.all) request.waive(db::Waiver::Kind::job, check.name);
    outcome.acted = true;
  }
}

}  // namespace

const JobHost policy_checks{rerun, cancel, waive};

std::vector<workflows::KnownJob> known_policy_checks(const Request& request) {
  std::vector<workflows::KnownJob> known;
  for (const PolicyCheck& check : checks_of(request))
    known.push_back({check.name, has_failed(request.context.database, check)});
  return known;
}

void rerun_policy_checks(Context& context, db::Id repository, const std::string& sha, const std::string& name) {
  for (const PolicyCheck& check : db::policy_checks_on(context.database, repository, sha)) {
    if (check.pull != 0 && (name.empty() || name == check.name)) judge_again(context, check);
  }
}

}  // namespace paddock::bot

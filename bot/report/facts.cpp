#include "bot/report/facts.hpp"

#include "actions/reruns/run_reader.hpp"
#include "base/text/markdown.hpp"
#include "runners/dispatch/coverage/verdict.hpp"
#include "runners/dispatch/policy_checks.hpp"
#include "runners/dispatch/waivers.hpp"

namespace paddock::bot {
namespace {

using db::Job;
using db::Run;
using State = ReportedJob::State;

constexpr std::size_t max_annotated_jobs = 5;  // Each costs a call.
constexpr std::size_t max_command_bytes = 300;
constexpr Duration time_for_lag = 20s;

std::string page_of(const Context& context, const db::Repository& repository) {
  return fmt::format("{}/{}", context.api.app().git_url, repository.full_name);
}

State state_of(const Job& job) {
  switch (job.conclusion) {
    case Job::Conclusion::success: return State::passed;
    case Job::Conclusion::skipped: return State::skipped;
    case Job::Conclusion::cancelled: return State::cancelled;
    case Job::Conclusion::failure: return job.tolerated ? State::tolerated : State::failed;
    case Job::Conclusion::none: break;
  }
  if (job.status == Job::Status::running) return State::running;
  return job.status == Job::Status::queued ? State::queued : State::waiting;
}

std::string remark_on(const ReportSources& sources, const Run& run, const Job& job) {
  switch (job.status) {
    case Job::Status::waiting: return "Waiting for earlier jobs.";
    case Job::Status::pending: return "Waiting for a concurrency group or `max-parallel`.";
    case Job::Status::running: return "Running.";
    case Job::Status::queued: {
      const auto wait = sources.explain_wait(run, job);
      return fmt::format("{}. {}", wait.title, wait.summary.substr(0, wait.summary.find('\n')));
    }
    case Job::Status::done: break;
  }
  Strings parts;
  if (!job.runner.empty()) parts.push_back("on " + markdown::code(job.runner));
  if (!job.cards.empty()) parts.push_back("with " + markdown::code(job.cards));
  if (run.kind == Run::Kind::push) parts.push_back("for the push to " + markdown::code(run.ref));
  return join(parts, " ");
}

// Of a job whose cases do not explain its failure.
std::string excerpt_of(const ReportSources& sources, const Job& job) {
  const std::string tail = job.log_key.empty() ? "" : sources.logs.tail(job.id, max_excerpt_bytes);
  return tail.contains(job.detail) ? tail : tail + std::string{utf8_head(job.detail, max_excerpt_bytes / 2)};
}

Task<> add_jobs(Context& context, const ReportSources& sources, const db::Repository& repository, Run run,
                ReportFacts& facts) {
  db::Database& database = context.database;
  const dispatch::Waivers waivers{database, run};
  std::size_t failed = 0;
  for (const Job& job : db::latest_jobs(database, run.id)) {
    ReportedJob shown{.name = job.name,
                      .state = state_of(job),
                      .attempt = job.attempt,
                      .remark = remark_on(sources, run, job),
                      .setbacks = job.setbacks,
                      .can_rerun = !job.key.empty()};
    if (const db::Waiver* waiver = waivers.excusing(job)) {
      shown.state = State::waived;
      shown.remark = "waived by " + markdown::code(waiver->given_by);
    } else if (job.status == Job::Status::done) {
      shown.suites = dispatch::reports_of(database, job.id);
    }
    if (const auto check = db::find_posted_check(database, repository.id, run.sha, job.name);
        check && check->check_run != 0)
      shown.url = fmt::format("{}/runs/{}", page_of(context, repository), check->check_run);
    if (shown.state == State::failed && ++failed > max_detailed_jobs) {
      for (auto& suite : shown.suites)
        std::erase_if(suite.failures, [](const auto& failure) { return failure.quarantine.empty(); });
    } else if (shown.state == State::failed && dispatch::totals_of(shown.suites).failed == 0) {
      shown.excerpt = excerpt_of(sources, job);
    }
    const bool took_time = !shown.suites.empty() || facts.jobs.size() % 20 == 19;
    facts.jobs.push_back(std::move(shown));
    if (took_time) co_await sleep_for(1ms);
  }
}

State state_of(const actions::WorkflowJob& job) {
  if (!job.completed) return State::running;
  if (job.conclusion == "success" || job.conclusion == "neutral") return State::passed;
  if (job.conclusion == "skipped") return State::skipped;
  return job.conclusion == "cancelled" ? State::cancelled : State::failed;
}

bool hides_its_failure(const actions::WorkflowRun& run) {
  return !run.superseded && run.conclusion == "failure" &&
         std::ranges::none_of(run.jobs, &actions::WorkflowJob::failed);
}

void add_actions_run(const actions::WorkflowRun& run, const std::string& page, std::vector<ReportedJob>& jobs) {
  const std::string url = fmt::format("{}/actions/runs/{}", page, run.id);
  if (run.awaits_approval()) {
    return jobs.push_back({.name = run.name, .url = url, .remark = "Waiting for a maintainer's approval in GitHub."});
  }
  if (run.conclusion == "startup_failure" || (run.conclusion == "failure" && run.jobs.empty())) {
    return jobs.push_back({.name = run.name,
                           .state = State::failed,
                           .url = url,
                           .remark = "as GitHub Actions could not start it",
                           .can_rerun = false});
  }
  if (hides_its_failure(run))
    jobs.push_back({.name = run.name,
                    .state = State::failed,
                    .attempt = run.attempt,
                    .url = url,
                    .remark = "in a job that GitHub Actions does not list"});
  for (const auto& job : run.jobs) {
    std::string remark = job.completed ? "in GitHub Actions" : "Queued or running in GitHub Actions.";
    if (job.conclusion == "timed_out") remark += ", out of time";
    if (!job.failed_step.empty()) remark += ", at the step " + markdown::code(job.failed_step);
    // A later attempt lists copies of the jobs that it left alone.
    const bool is_passed_copy = !job.failed() && job.completed && job.started_at < run.started_at;
    jobs.push_back({.name = job.name,
                    .state = state_of(job),
                    .attempt = is_passed_copy ? 1 : job.attempt,
                    .url = fmt::format("{}/job/{}", url, job.id),
                    .remark = std::move(remark),
                    .actions_id = job.id});
  }
  // Its next jobs are not listed yet, and it must not seem to be over.
  if (!run.completed && std::ranges::all_of(run.jobs, &actions::WorkflowJob::completed))
    jobs.push_back({.name = run.name, .url = url, .remark = "Queued or running in GitHub Actions."});
}

// A job is also a check run. Its log is on another host, and can be of any size.
Task<std::string> read_errors(Context& context, db::Repository repository, db::Id job) {
  const actions::Call call{.path = fmt::format("/check-runs/{}/annotations", job),
                           .priority = actions::Priority::progress};
  const auto annotations = co_await context.api.call(repository, call);
  std::string text;
  for (const Json& one : annotations.value_or(Json::array())) {
    if (text_at(one, {"annotation_level"}) != "failure") continue;
    const std::string path = text_at(one, {"path"});
    if (!path.empty() && path != ".github") text += fmt::format("{}:{}: ", path, number_at(one, {"start_line"}));
    text += text_at(one, {"message"}) + "\n";
  }
  co_return std::string{utf8_head(text, max_excerpt_bytes / 2)};
}

bool means_only(const std::string& command, const std::string& job, const workflows::Rules& rules,
                std::span<const workflows::KnownJob> known) {
  const auto commands = workflows::find_commands(command);
  if (command.size() > max_command_bytes || command.contains('\n') || commands.size() != 1) return false;
  const auto selection = workflows::resolve_rerun(commands.front(), rules, known);
  return !selection.all && !selection.all_failed && !selection.help && selection.problems.empty() &&
         selection.jobs == Strings{job};
}

}  // namespace

Task<ReportFacts> stored_facts(Context& context, const ReportSources& sources, db::Repository repository,
                               db::Report report) {
  db::Database& database = context.database;
  const db::PullKey key{report.repository, report.pull};
  const auto head = db::find_head(database, key.repository, key.pull);
  ReportFacts facts{.sha = report.sha, .closed = !head, .preparing = head && !head->settled};
  for (const auto& check : db::policy_checks_of(database, key)) {
    if (check.sha == report.sha) facts.policy_checks.push_back(dispatch::as_check(database, check));
  }
  for (const db::Wish& wish : db::waiting_wishes(database, key)) {
    if (wish.sha == report.sha && wish.kind != db::Wish::Kind::cancel && !wish.was_accepted())
      facts.held_reruns.push_back(wish.subject);
  }

  const auto run = db::newest_run_in_slot(database, key.repository, pull_ref(key.pull));
  if (!run || run->sha != report.sha || (run->state == Run::State::retired && head)) co_return facts;
  facts.held = run->state == Run::State::held;
  facts.preparing = facts.preparing || (run->tested_commit.empty() && run->problem.empty() && !facts.held);
  facts.awaits_review = run->needs_review && !run->reviewed;
  facts.problem = run->problem;
  facts.problem_detail = run->problem_detail;
  facts.coverage = dispatch::coverage_check_of(database, *run);
  if (facts.coverage) facts.coverage->name = dispatch::coverage_check;
  co_await add_jobs(context, sources, repository, *run, facts);
  for (const Run& other : db::runs_on_commit(database, key.repository, report.sha)) {
    if (other.kind == Run::Kind::push && other.state == Run::State::active)
      co_await add_jobs(context, sources, repository, other, facts);
  }
  co_return facts;
}

Task<Result<std::vector<ReportedJob>>> read_actions_jobs(Context& context, db::Repository repository, db::Report report,
                                                         std::vector<ReportedJob> earlier) {
  CO_TRY_SET(auto pull, co_await actions::get_pull(context.api, repository, report.pull));
  pull.head_sha = report.sha;
  actions::RunReader reader{context.api, context.database, repository};
  CO_TRY_SET(const auto runs, co_await reader.read(pull));
  if (std::ranges::any_of(runs, hides_its_failure) && now() - report.changed_at < time_for_lag)
    co_return fail_for_now("GitHub does not list a failed run's jobs yet");
  std::vector<ReportedJob> jobs;
  for (const auto& run : runs) {
    if (!run.superseded) add_actions_run(run, page_of(context, repository), jobs);
  }
  std::size_t annotated = 0;
  for (ReportedJob& job : jobs) {
    if (job.state != State::failed || job.actions_id == 0 || ++annotated > max_annotated_jobs) continue;
    const auto known = std::ranges::find(earlier, job.actions_id, &ReportedJob::actions_id);
    if (known != earlier.end() && known->state == State::failed) {
      job.excerpt = known->excerpt;
    } else {
      job.excerpt = co_await read_errors(context, repository, job.actions_id);
    }
  }
  co_return jobs;
}

void add_commands(ReportFacts& facts, const workflows::Rules& rules) {
  std::vector<workflows::KnownJob> known;
  known.reserve(facts.jobs.size());
  for (const auto& job : facts.jobs) known.push_back({job.name, job.has_failed()});
  for (const auto& check : facts.policy_checks)
    known.push_back({check.name, check.state == dispatch::Check::State::failure});
  if (facts.coverage) known.push_back({facts.coverage->name, facts.coverage->state == dispatch::Check::State::failure});

  std::size_t tried = 0;
  for (ReportedJob& job : facts.jobs) {
    if (!job.has_failed() || !job.can_rerun || ++tried > max_detailed_jobs) continue;
    Strings candidates;
    for (const auto& rule : rules) {
      if (rule.job == job.name) candidates.push_back("/re-run " + join(rule.keywords, " "));
    }
    candidates.push_back("/re-run " + job.name);
    const auto found =
        std::ranges::find_if(candidates, [&](const auto& one) { return means_only(one, job.name, rules, known); });
    if (found != candidates.end()) job.command = *found;
  }
}

}  // namespace paddock::bot

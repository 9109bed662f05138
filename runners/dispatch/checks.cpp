#include "runners/dispatch/checks.hpp"

#include <algorithm>
#include <ranges>

#include "base/text/markdown.hpp"
#include "db/github.hpp"
#include "db/named_waivers.hpp"
#include "runners/dispatch/cases/render.hpp"
#include "runners/dispatch/coverage/verdict.hpp"
#include "runners/dispatch/policy_checks.hpp"
#include "runners/dispatch/waivers.hpp"
#include "workflows/rerun/job_names.hpp"

namespace paddock::dispatch {
namespace {

using db::Job;
using db::Run;
using State = Check::State;

constexpr std::size_t log_tail_bytes = 16 << 10;
constexpr std::size_t max_cases_bytes = 24 << 10;
constexpr std::size_t max_table_bytes = 12 << 10;
constexpr std::size_t max_listed_jobs = 100;
constexpr std::size_t max_listed_artifacts = 20;

State state_of(const Job& job) {
  if (job.status == Job::Status::running) return State::in_progress;
  switch (job.conclusion) {
    case Job::Conclusion::none: return State::queued;
    case Job::Conclusion::success: return State::success;
    case Job::Conclusion::skipped: return State::skipped;
    case Job::Conclusion::cancelled: return State::cancelled;
    case Job::Conclusion::failure: break;
  }
  return State::failure;
}

std::string title_of(const Job& job) {
  if (job.status == Job::Status::pending) return "Waiting for its concurrency group or max-parallel";
  if (job.conclusion == Job::Conclusion::failure && job.tolerated) return "Failed, which continue-on-error allows";
  switch (state_of(job)) {
    case State::queued:
      return job.status == Job::Status::waiting ? "Waiting for the jobs it needs" : "Waiting for a runner";
    case State::in_progress: return "Running";
    case State::success: return "Passed";
    case State::skipped: return "Skipped";
    case State::cancelled: return "Cancelled";
    case State::failure: break;
  }
  return "Failed";
}

std::string list_failures(const std::vector<Job>& jobs) {
  std::string list;
  std::size_t listed = 0;
  for (const Job& job : jobs) {
    if (!job.spoils_run()) continue;
    if (++listed > max_listed_jobs) return list + "- and more\n";
    list += fmt::format("- {}: {}\n", markdown::code(job.name), db::to_string(job.conclusion));
    if (job.key.empty()) list += "\n" + markdown::code_block(utf8_head(job.detail, 2000)) + "\n";
  }
  return list;
}

bool takes_comments(const Run& run, const Job& job) {
  return run.kind == Run::Kind::pull && run.state == Run::State::active && !job.key.empty();
}

std::string list_waived(const std::vector<Job>& jobs, const Waivers& waivers) {
  std::string list;
  std::size_t listed = 0;
  for (const Job& job : jobs) {
    const db::Waiver* waiver = waivers.excusing(job);
    if (waiver == nullptr) continue;
    if (++listed > max_listed_jobs) return list + "- and more are waived\n";
    list += fmt::format("- {}: waived by {}\n", markdown::code(job.name), markdown::code(waiver->given_by));
  }
  return list;
}

Check sum_up(const Run& run, const std::vector<Job>& jobs, const Waivers& waivers,
             const std::optional<Check>& coverage) {
  const auto finished = std::ranges::count(jobs, Job::Status::done, &Job::status);
  const auto failed = std::ranges::count_if(jobs, &Job::spoils_run);
  Check check{.summary = fmt::format("Testing {}.\n\n{}{}", run.tested_commit, list_failures(jobs),
                                     list_waived(jobs, waivers))};
  if (std::ranges::any_of(jobs, [&](const Job& job) { return job.spoils_run() && takes_comments(run, job); })) {
    check.summary += "\nComment `/re-run` to run what failed again.\n";
  }
  if (finished < std::ssize(jobs)) {
    check.state = State::in_progress;
    check.title = failed > 0 ? fmt::format("Running; {} failed so far", failed) : "Running";
  } else if (failed > 0) {
    const bool only_cancelled = std::ranges::count(jobs, Job::Conclusion::failure, &Job::conclusion) == 0;
    check.state = only_cancelled ? State::cancelled : State::failure;
    check.title = fmt::format("{} of {} jobs did not pass", failed, jobs.size());
  } else if (coverage && coverage->state > State::success) {
    check.state = State::failure;
    check.title = "Coverage did not pass";
    check.summary += markdown::code(coverage->title) + "\n";
  } else if (run.needs_review && !run.reviewed) {
    check.state = run.state == Run::State::retired ? State::cancelled : State::in_progress;
    check.title = "Waiting for an approving review";
    check.summary +=
        "This fork changes `.paddock/` or a workflow that it calls, so someone with write access must approve this "
        "head in a review.\n";
  } else {
    const auto skipped = std::ranges::count(jobs, Job::Conclusion::skipped, &Job::conclusion);
    check.state = State::success;
    const auto waived = std::ranges::count_if(jobs, [&](const Job& job) { return waivers.excusing(job) != nullptr; });
    check.title = jobs.empty() ? "No workflow applies"
                               : fmt::format("{} passed, {} skipped", finished - skipped - waived, skipped);
    if (waived > 0) check.title += fmt::format(", {} waived", waived);
  }
  return check;
}

// A closed or unapproved pull request shows only what no live run has a say in.
enum class Standing { never_started, past, held, live };

Standing standing(const Run& run) {
  if (run.state == Run::State::retired) return run.tested_commit.empty() ? Standing::never_started : Standing::past;
  if (run.kind == Run::Kind::closed_pull) return Standing::past;
  return run.state == Run::State::held ? Standing::held : Standing::live;
}

}  // namespace

std::string report_document(db::Id job) { return fmt::format("report {}", job); }

std::string artifact_url(const std::string& public_url, const db::Stash& artifact) {
  return public_url.empty() ? "" : fmt::format("{}/api/v1/artifacts/{}", public_url, artifact.blob);
}

Checks::Checks(db::Database& database, const db::Logs& logs, db::Stashes& stashes, std::string public_url,
               Publish publish)
    : database_(database),
      logs_(logs),
      stashes_(stashes),
      public_url_(std::move(public_url)),
      publish_(std::move(publish)) {}

void Checks::refresh(db::Id repository, const std::string& sha, const std::string& name) {
  auto runs = db::runs_on_commit(database_, repository, sha);
  std::ranges::sort(runs, std::greater{}, [](const Run& run) { return std::pair{standing(run), run.id}; });

  std::vector<Check> candidates;
  bool worth_showing = false;
  bool has_side_run = false;
  auto chosen = Standing::never_started;
  for (const Run& run : runs) {
    // Every live run counts; of past ones, and of those that a schedule repeats, only the newest.
    if (!candidates.empty() && (standing(run) < chosen || standing(run) < Standing::held)) break;
    if (has_side_run && !run.judges_commit()) continue;
    chosen = standing(run);
    auto more = contributions(run, name, worth_showing);
    has_side_run = has_side_run || (!run.judges_commit() && !more.empty());
    std::ranges::move(more, std::back_inserter(candidates));
  }
  if (auto of_policy = policy_contributions(database_, repository, sha, name); !of_policy.empty()) {
    if (chosen < Standing::held) candidates.clear();
    std::ranges::move(of_policy, std::back_inserter(candidates));
    worth_showing = true;
  }
  if (candidates.empty() && db::commit_had_job(database_, repository, sha, name)) {
    candidates.push_back(
        {.state = State::skipped, .title = "No longer planned", .summary = "This attempt has no job of this name."});
  } else if (!worth_showing) {
    return;
  }
  Check& worst = *std::ranges::max_element(candidates, {}, &Check::state);
  worst.repository = repository;
  worst.sha = sha;
  worst.name = name;
  publish_(worst);
}

std::vector<Check> Checks::contributions(const Run& run, const std::string& name, bool& worth_showing) {
  std::vector<Check> checks;
  if (auto summary = name == summary_check ? of_run(run) : std::nullopt) {
    if (!public_url_.empty()) summary->details_url = fmt::format("{}/runs/{}", public_url_, run.id);
    checks.push_back(std::move(*summary));
    worth_showing = true;
  }
  if (auto coverage = name == coverage_check ? coverage_check_of(database_, run) : std::nullopt) {
    checks.push_back(std::move(*coverage));
    worth_showing = true;
  }
  for (const Job& job : db::latest_jobs_named(database_, run.id, name)) {
    Check& check = checks.emplace_back(of_job(run, job));
    const Waivers waivers{db::waivers_naming(database_, run, workflows::forms_of(name))};
    if (const db::Waiver* waiver = waivers.excusing(job)) show_as_waived(check, *waiver);
    // As on GitHub, a job appears once it is ready, since until then its matrix may give it other names.
    worth_showing = worth_showing || job.status != Job::Status::waiting || job.attempt > 1 ||
                    waivers.of(name) != nullptr || db::find_posted_check(database_, run.repository, run.sha, name);
  }
  return checks;
}

Check Checks::of_job(const Run& run, const Job& job) const {
  Check check{.state = state_of(job),
              .title = title_of(job),
              .summary = fmt::format("Attempt {} of a job in {}", job.attempt, markdown::code(job.workflow)),
              .started_at = job.started_at,
              .completed_at = job.finished_at};
  if (!job.runner.empty()) check.summary += ", on " + markdown::code(job.runner);
  if (!job.cards.empty()) check.summary += " with " + markdown::code(job.cards);
  check.summary += ".\n\n";
  if (job.status == Job::Status::queued && explain_wait_) {
    const Check wait = explain_wait_(run, job);
    check.title = wait.title;
    check.summary += wait.summary + "\n";
  }
  if (!job.setbacks.empty())
    check.summary += "Our hardware let this job down, which is no fault of this change:\n\n" +
                     markdown::code_block(job.setbacks) + "\n";
  if (!job.detail.empty()) check.summary += markdown::code_block(utf8_head(job.detail, log_tail_bytes));
  const bool is_keyword = equals_ignoring_case(job.name, "all") || equals_ignoring_case(job.name, "help");
  if (job.failed() && takes_comments(run, job) && !ended_waived(job)) {
    check.summary +=
        "\nTo run it again, comment " + markdown::code(is_keyword ? "/re-run" : "/re-run " + job.name) + ".\n";
  }
  if (!public_url_.empty()) check.details_url = fmt::format("{}/jobs/{}", public_url_, job.id);
  if (job.log_key.empty()) return check;
  if (!public_url_.empty())
    check.summary += fmt::format("\n[Raw log]({}/api/v1/jobs/{}/log?key={})\n", public_url_, job.id, job.log_key);
  if (job.status == Job::Status::done) add_results(run, job, check);
  return check;
}

void Checks::add_results(const Run& run, const Job& job, Check& check) const {
  check.text = "The end of the log:\n\n" + markdown::code_block(logs_.tail(job.id, log_tail_bytes));
  Strings links;
  for (const auto& artifact : stashes_.artifacts(run.repository, std::to_string(job.root))) {
    if (artifact.job != job.id || public_url_.empty() || links.size() == max_listed_artifacts) continue;
    links.push_back(fmt::format("[{}]({})", markdown::code(artifact.name), artifact_url(public_url_, artifact)));
  }
  if (!links.empty()) check.summary += "\nArtifacts: " + join(links, ", ") + "\n";
  add_cases(job, check);

  const Json stored = db::run_document(database_, run.id, report_document(job.id));
  if (stored.is_null()) return;
  auto report = stored.get<protocol::Report>();
  check.summary +=
      "\n" + report.summary;  // The job's own Markdown, as on GitHub. It comes last, so it can hide nothing of ours.
  check.annotations = std::move(report.annotations);
  for (auto& annotation : check.annotations) {
    if (annotation.file.empty()) annotation = {annotation.level, annotation.message, annotation.title, job.workflow};
  }
}

void Checks::add_cases(const Job& job, Check& check) const {
  const auto reports = reports_of(database_, job.id);
  if (reports.empty()) return;
  for (const auto& report : reports) {
    check.summary += "\n" + to_markdown(report, max_cases_bytes / reports.size());
  }
  check.title += ": " + describe(totals_of(reports));
  if (std::ranges::count(reports, "tensor", &SuiteReport::framework) > 0)
    check.summary += operator_table(database_, db::latest_jobs(database_, job.run), max_table_bytes);
}

std::optional<Check> Checks::of_run(const Run& run) {
  if (!run.judges_commit()) return std::nullopt;
  if (!run.problem.empty()) return Check{.state = State::failure, .title = run.problem, .summary = run.problem_detail};
  const auto jobs = db::latest_jobs(database_, run.id);
  // A push that starts nothing must not show green on a head whose pull request has yet to run.
  if (run.kind == Run::Kind::push && jobs.empty()) return std::nullopt;
  if (!run.tested_commit.empty()) {
    Check check = sum_up(run, jobs, {database_, run}, coverage_check_of(database_, run));
    if (check.state != State::in_progress) check.summary += "\n" + operator_table(database_, jobs, max_table_bytes);
    return check;
  }
  if (run.state == Run::State::retired) {
    return Check{
        .state = State::cancelled, .title = "Never started", .summary = "The head moved, or the pull request closed."};
  }
  if (run.state == Run::State::preparing) {
    return Check{.title = "Fetching",
                 .summary = "Getting this head, as it is once merged into " + markdown::code(run.base_ref) + "."};
  }
  return Check{.title = "Waiting for /ok-to-test",
               .summary = fmt::format("This commit runs once someone with write access has read it and comments "
                                      "`/ok-to-test {}`.",
                                      run.sha)};
}

}  // namespace paddock::dispatch

#include "bot/builds/builds.hpp"
#include "bot/commands/job_host.hpp"
#include "runners/dispatch/coverage/verdict.hpp"
#include "runners/dispatch/selection.hpp"

namespace paddock::bot {
namespace {

using db::Job;
using db::Run;

void restart(Request& request, const Run& run, const std::vector<Job>& jobs, Outcome& outcome) {
  const bool nothing_finished = !jobs.empty() && std::ranges::none_of(jobs, [](const Job& job) {
    return job.status == Job::Status::done && job.conclusion != Job::Conclusion::skipped;
  });
  const auto tries = db::count_runs(request.context.database, run.lineage);
  const auto is_spent = [&](std::int64_t attempts) { return !request.is_writer && attempts >= max_attempts; };
  const std::string whole{dispatch::summary_check};
  if (nothing_finished && db::has_unfinished_jobs(request.context.database, run.id) && tries > 1) {
    outcome.under_way.push_back(whole);
  } else if (is_spent(tries) || std::ranges::any_of(jobs, is_spent, &Job::attempt)) {
    outcome.exhausted.push_back(whole);
  } else {
    start_afresh(request.context, run, request.pull.json);
    if (!run.problem.empty())
      request.note(fmt::format("{}: trying again. The check `Paddock` will say how that goes.", run.problem));
    outcome.acted = request.comment.started = true;
  }
}

void rerun_in(Request& request, const Run& run, const workflows::Selection& selection, Outcome& outcome) {
  const bool wants_whole = selection.all || selection.all_failed;
  if (run.state == Run::State::held) {
    if (!wants_whole && selection.problems.empty()) return;
    return request.refuse(
        fmt::format("Paddock's jobs wait until someone with write access comments `/ok-to-test {}`.", run.sha));
  }
  if (run.state == Run::State::preparing) {
    if (wants_whole) outcome.under_way.emplace_back(dispatch::summary_check);
    return;
  }
  const auto jobs = db::latest_jobs(request.context.database, run.id);
  if (selection.all || (selection.all_failed && !run.problem.empty())) return restart(request, run, jobs, outcome);

  const auto choice =
      dispatch::choose_reruns(with_coverage_jobs(request.context, run, selection), jobs, request.attempt_limit());
  if (selection.all_failed && std::ranges::none_of(jobs, &Job::spoils_run) && choice.restart.empty()) {
    const auto coverage = dispatch::coverage_check_of(request.context.database, run);
    if (coverage && coverage->state == dispatch::Check::State::failure) outcome.left_coverage = true;
  }
  if (!choice.restart.empty()) {
    request.context.runs.rerun(run, choice.restart);
    outcome.acted = request.comment.started = true;
  } else if (!choice.skipped.empty()) {
    request.refuse(
        fmt::format("{} would be skipped again, by its condition or because a job that it needs did not pass. "
                    "`/re-run` restarts those jobs, and what depends on them.",
                    list_names(choice.skipped)));
  }
  if (!choice.waived.empty())
    request.refuse(
        list_names(choice.waived) +
        " is waived for this head, so it does not run. A push ends the waiver, as does taking off its label.");
  if (!choice.refused_files.empty()) {
    request.refuse(
        fmt::format("{} cannot run as written; its check says why. Push a fix, or try `/re-run all` if it calls a "
                    "workflow that could not be fetched.",
                    list_names(choice.refused_files)));
  }
  std::ranges::copy(choice.unfinished, std::back_inserter(outcome.under_way));
  std::ranges::copy(choice.exhausted, std::back_inserter(outcome.exhausted));
  for (const Job& job : jobs) {
    if (selection.all_failed && job.status != Job::Status::done) outcome.unfinished.push_back(job.name);
  }
}

void cancel_in(Request& request, const Run& run, const workflows::Selection& selection, Outcome& outcome) {
  const std::string why = fmt::format("Cancelled by {}.", request.comment.author);
  if (run.state == Run::State::preparing && selection.all) {
    request.context.runs.fail(run, "Cancelled", "It was cancelled before it started. Comment `/re-run` to start it.");
    outcome.acted = request.comment.started = true;
  }
  std::set<db::Id> stopping;
  for (const Job& job : db::latest_jobs(request.context.database, run.id)) {
    if (job.status != Job::Status::done && (selection.all || names(selection, job.name))) stopping.insert(job.id);
  }
  if (stopping.empty()) return;
  selection.all ? request.context.runs.cancel_all(run, why, false) : request.context.runs.cancel(run, stopping, why);
  outcome.acted = request.comment.started = true;
}

void rerun(Request& request, const workflows::Selection& selection, Outcome& outcome) {
  for (const Run& run : request.own_runs()) rerun_in(request, run, selection, outcome);
}

void cancel(Request& request, const workflows::Selection& selection, Outcome& outcome) {
  for (const Run& run : request.own_runs()) cancel_in(request, run, selection, outcome);
}

void waive(Request& request, const workflows::Selection& selection, Outcome& outcome) {
  Strings of_push;
  const std::string coverage{dispatch::coverage_check};
  for (const Run& run : request.own_runs()) {
    if (run.kind == Run::Kind::pull && names(selection, coverage) &&
        db::find_coverage(request.context.database, run.id)) {
      request.waive(db::Waiver::Kind::job, coverage);
      outcome.acted = true;
    }
    for (const Job& job : db::latest_jobs(request.context.database, run.id)) {
      if (!selection.all && !names(selection, job.name)) continue;
      if (run.kind != Run::Kind::pull) {
        if (job.spoils_run() || job.status != Job::Status::done) of_push.push_back(job.name);
      } else if (!selection.all) {
        request.waive(db::Waiver::Kind::job, job.name);
        outcome.acted = true;
      }
    }
  }
  if (!of_push.empty())
    request.refuse(fmt::format(
        "A waiver covers only the pull request's run, and not {} in the run that the push to its branch started.",
        list_names(of_push)));
}

}  // namespace

const JobHost own_runners{rerun, cancel, waive};

}  // namespace paddock::bot

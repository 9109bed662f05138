#include <set>

#include "actions/reruns/next_call.hpp"
#include "base/text/markdown.hpp"
#include "bot/commands/job_host.hpp"

namespace paddock::bot {
namespace {

using actions::WorkflowJob;
using actions::WorkflowRun;
using db::Wish;

// What has been asked of one run so far.
class History {
 public:
  History(const Request& request, const WorkflowRun& run)
      : run_(run),
        wishes_(db::wishes_on_commit(request.context.database, request.comment.repository, request.pull.head_sha)) {
    std::erase_if(wishes_, [&](const Wish& wish) { return wish.run != run.id || wish.state == Wish::State::dropped; });
    // A call whose answer was lost leaves its wish waiting, though the job may have run and ended since.
    for (Wish& wish : wishes_) {
      if (wish.state == Wish::State::waiting && actions::has_come_true(run, wish)) wish.grant();
    }
  }

  std::vector<Wish>& wishes() { return wishes_; }

  bool is_being_cancelled() const {
    return any([&](const Wish& wish) { return wish.kind == Wish::Kind::cancel && wish.asked_attempt == run_.attempt; });
  }

  bool has_whole_rerun_coming() const {
    return any([&](const Wish& wish) { return wish.kind == Wish::Kind::whole_run && is_coming(wish, run_.attempt); });
  }

  bool has_rerun_coming(const WorkflowJob& job) const {
    return any([&](const Wish& wish) {
      const bool covers = wish.kind == Wish::Kind::job ? wish.subject == job.name : wish.kind == Wish::Kind::whole_run;
      return covers && is_coming(wish, job.attempt);
    });
  }

  // The run's own count would charge each job for its siblings' reruns.
  bool is_exhausted(const WorkflowJob& job, int limit) const {
    std::set<int> rerun_from;
    for (const Wish& wish : wishes_) {
      if (wish.kind == Wish::Kind::whole_run || (wish.kind == Wish::Kind::job && wish.subject == job.name)) {
        rerun_from.insert(wish.asked_attempt);
      }
    }
    return limit > 0 && 1 + std::ssize(rerun_from) >= limit;
  }

 private:
  // It waits, or was granted too lately for what we read to show it.
  static bool is_coming(const Wish& wish, int attempt_read) {
    return wish.state == Wish::State::waiting || wish.sent_attempt >= attempt_read;
  }

  bool any(auto&& test) const { return std::ranges::any_of(wishes_, test); }

  const WorkflowRun& run_;
  std::vector<Wish> wishes_;
};

void rerun_whole(Request& request, const WorkflowRun& run, const History& history, Outcome& outcome) {
  const auto has_ended = [&](const WorkflowJob& job) { return job.completed && job.attempt == run.attempt; };
  const bool just_begun = !run.completed && !history.is_being_cancelled() && std::ranges::none_of(run.jobs, has_ended);
  if (just_begun || history.has_whole_rerun_coming()) return outcome.under_way.push_back(run.name);
  if (std::ranges::any_of(run.jobs,
                          [&](const auto& job) { return history.is_exhausted(job, request.attempt_limit()); })) {
    return outcome.exhausted.push_back(run.name);
  }
  request.wish(run, {.kind = Wish::Kind::whole_run, .subject = run.name, .asked_attempt = run.attempt});
  request.note(
      "GitHub Actions cannot merge again, so its jobs replay the old merge. To test the present base there, push a "
      "commit.");
  outcome.acted = true;
}

void rerun_jobs(Request& request, const WorkflowRun& run, const History& history, const workflows::Selection& selection,
                Outcome& outcome) {
  const auto is_exhausted = [&](const WorkflowJob& job) { return history.is_exhausted(job, request.attempt_limit()); };
  const bool takes_all_failed = selection.all_failed && std::ranges::none_of(run.jobs, is_exhausted);
  for (const WorkflowJob& job : run.jobs) {
    const bool is_stopping = !job.completed && history.is_being_cancelled();
    const bool is_going = !job.completed && !is_stopping;
    const bool may_fail = job.failed() || !job.completed;
    if (!names(selection, job.name) && (!selection.all_failed || !may_fail)) continue;
    if (is_going && !names(selection, job.name)) {
      outcome.unfinished.push_back(job.name);
    } else if (is_going || history.has_rerun_coming(job)) {
      outcome.under_way.push_back(job.name);
    } else if (is_exhausted(job)) {
      outcome.exhausted.push_back(job.name);
    } else {
      request.wish(run, {.subject = job.name,
                         .asked_attempt = job.attempt,
                         .asked_start = job.started_at,
                         .takes_all_failed = takes_all_failed});
      outcome.acted = true;
    }
  }
}

void rerun(Request& request, const workflows::Selection& selection, Outcome& outcome) {
  for (const WorkflowRun& run : request.actions_runs) {
    const History history{request, run};
    const bool is_concerned = selection.all || selection.all_failed || !selection.problems.empty();
    if (run.awaits_approval()) {
      if (is_concerned)
        request.refuse(markdown::code(run.name) + " awaits a maintainer's approval in GitHub, so it is not run again.");
    } else if (run.conclusion == "startup_failure") {
      if (is_concerned)
        request.refuse(markdown::code(run.name) + " could not start, and GitHub cannot run it again. Push a commit.");
    } else if (selection.all) {
      rerun_whole(request, run, history, outcome);
    } else {
      rerun_jobs(request, run, history, selection, outcome);
    }
  }
}

void cancel_run(Request& request, const WorkflowRun& run, const workflows::Selection& selection, Outcome& outcome) {
  History history{request, run};
  for (Wish& wish : history.wishes()) {
    if (wish.state != Wish::State::waiting || wish.kind == Wish::Kind::cancel || wish.pull != request.pull.number)
      continue;
    // What is cancelled now must not come back as a later failure.
    if (std::exchange(wish.takes_all_failed, false)) request.context.database.save(wish);
    if (!selection.all && !names(selection, wish.subject)) continue;
    wish.drop("it was cancelled.");
    wish.told = true;
    request.context.database.save(wish);
    outcome.acted = request.comment.started = true;
  }
  Strings named;
  Strings others;
  for (const WorkflowJob& job : run.jobs) {
    if (!job.completed) (names(selection, job.name) ? named : others).push_back(job.name);
  }
  const bool is_restarting = actions::rerun_is_unseen(run, history.wishes());
  if ((run.completed && !is_restarting) || run.awaits_approval() || (!selection.all && named.empty())) return;
  if (!selection.all && !others.empty()) {
    return request.refuse(
        fmt::format("GitHub Actions can cancel only a whole run, and stopping {} would also stop {}. "
                    "Name those too, or comment `/cancel` to stop everything.",
                    list_names(named), list_names(others)));
  }
  request.wish(
      run, {.kind = Wish::Kind::cancel, .subject = run.name, .asked_attempt = run.attempt + (is_restarting ? 1 : 0)});
  outcome.acted = true;
}

void cancel(Request& request, const workflows::Selection& selection, Outcome& outcome) {
  for (const WorkflowRun& run : request.actions_runs) cancel_run(request, run, selection, outcome);
}

void waive(Request& request, const workflows::Selection& selection, Outcome& /*outcome*/) {
  Strings jobs;
  for (const WorkflowRun& run : request.actions_runs) {
    for (const WorkflowJob& job : run.jobs) {
      if (names(selection, job.name) || (selection.all && (job.failed() || !job.completed))) jobs.push_back(job.name);
    }
  }
  if (jobs.empty()) return;
  request.label.must_stay = true;
  request.refuse(
      fmt::format("GitHub Actions cannot waive a job, so this does nothing for {}. `/re-run` runs a job again, and "
                  "`/cancel` stops its run.",
                  list_names(jobs)));
}

}  // namespace

const JobHost github_actions{rerun, cancel, waive};

}  // namespace paddock::bot

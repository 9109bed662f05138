#include "actions/reruns/next_call.hpp"

#include <map>
#include <set>

namespace paddock::actions {
namespace {

using db::Wish;
using State = Wish::State;

constexpr int max_reruns = 50;

bool is_waiting(const Wish& wish) { return wish.state == State::waiting; }

// The job that the wish is about, if it has not run again. Names can collide, so `taken` jobs are passed over.
const WorkflowJob* find_job(const WorkflowRun& run, const Wish& wish, const std::set<db::Id>& taken = {}) {
  const WorkflowJob* found = nullptr;
  for (const auto& job : run.jobs) {
    if (job.name != wish.subject || !job.completed) continue;
    if (job.started_at != wish.asked_start && job.attempt > wish.asked_attempt) continue;
    const auto fit = [&](const WorkflowJob& one) {
      return std::pair{one.started_at == wish.asked_start, !taken.contains(one.id)};
    };
    if (found == nullptr || fit(job) > fit(*found)) found = &job;
  }
  return found;
}

std::string why_never(const WorkflowRun& run, const Wish& wish) {
  if (wish.kind == Wish::Kind::cancel) return "";
  if (run.superseded) return "a newer run of its workflow has taken that one's place.";
  if (run.awaits_approval()) return "its run awaits a maintainer's approval in GitHub.";
  if (run.attempt > max_reruns)
    return fmt::format("GitHub allows a run {} reruns. Push a commit to start a new one.", max_reruns);
  if (wish.kind == Wish::Kind::job && run.has_final_jobs() && find_job(run, wish) == nullptr) {
    return "its run no longer has a job of that name.";
  }
  return "";
}

void take_in_later_failures(const WorkflowRun& run, std::vector<Wish>& wishes) {
  const auto request = std::ranges::find_if(wishes, [&](const Wish& wish) {
    return is_waiting(wish) && wish.takes_all_failed && wish.asked_attempt == run.attempt && wish.sent_attempt == 0;
  });
  if (request == wishes.end()) return;
  Wish another = *request;
  another.id = 0;
  for (const auto& job : run.jobs) {
    const auto wants_it = [&](const Wish& wish) { return is_waiting(wish) && wish.subject == job.name; };
    if (!job.failed() || std::ranges::any_of(wishes, wants_it)) continue;
    another.subject = job.name;
    another.asked_start = job.started_at;
    wishes.push_back(another);
  }
}

RunCall for_run(RunCall::Kind kind, const WorkflowRun& run, std::string_view verb, std::vector<std::size_t> certain) {
  return {kind, fmt::format("/actions/runs/{}/{}", run.id, verb), std::move(certain)};
}

// A job starts after those that it needs, so going by start times lets dependents follow for free.
RunCall for_jobs(const WorkflowRun& run, std::vector<Wish>& wishes, const std::vector<std::size_t>& open) {
  std::map<const WorkflowJob*, std::vector<std::size_t>> wanted;
  std::set<db::Id> taken;
  for (const std::size_t index : open) {
    const WorkflowJob* job = find_job(run, wishes[index], taken);
    wishes[index].asked_start = job->started_at;  // A job that was being cancelled may have had none yet.
    taken.insert(job->id);
    wanted[job].push_back(index);
  }
  const WorkflowJob* first = nullptr;
  const WorkflowJob* first_passed = nullptr;
  const auto keep_earlier = [](const WorkflowJob*& kept, const WorkflowJob* job) {
    const auto order = [](const WorkflowJob* one) {
      return std::tuple{one->conclusion == "skipped", one->started_at, one->id};
    };
    if (kept == nullptr || order(job) < order(kept)) kept = job;
  };
  RunCall failed = for_run(RunCall::Kind::rerun_failed, run, "rerun-failed-jobs", {});
  std::ptrdiff_t failed_count = 0;
  std::string last_failed_start;
  bool asked_as_failed = false;
  bool was_tried = false;
  for (const auto& [job, indices] : wanted) {
    keep_earlier(first, job);
    if (job->conclusion == "success") keep_earlier(first_passed, job);
    if (!job->failed()) continue;
    ++failed_count;
    last_failed_start = std::max(last_failed_start, job->started_at);
    for (const std::size_t index : indices) {
      (job->conclusion == "failure" ? failed.certain : failed.doubtful).push_back(index);
      asked_as_failed = asked_as_failed || wishes[index].takes_all_failed;
      was_tried = was_tried || wishes[index].tried_with_failed;
    }
  }
  if (wanted.size() == run.jobs.size() && wanted.size() > 1 && first_passed != nullptr) {
    return for_run(RunCall::Kind::rerun_all, run, "rerun", open);
  }
  const bool is_every_failure = failed_count == std::ranges::count_if(run.jobs, &WorkflowJob::failed);
  if (is_every_failure && !was_tried && (failed_count > 1 || (asked_as_failed && !failed.certain.empty()))) {
    if (first_passed == nullptr || first_passed->started_at >= last_failed_start) return failed;
    first = first_passed;
  }
  return {RunCall::Kind::rerun_job, fmt::format("/actions/jobs/{}/rerun", first->id), wanted[first]};
}

}  // namespace

bool has_come_true(const WorkflowRun& run, const Wish& wish) {
  if (wish.kind == Wish::Kind::cancel)
    return run.attempt > wish.asked_attempt || (run.completed && run.attempt == wish.asked_attempt);
  const bool risen_since_sent = wish.sent_attempt > 0 && run.attempt > wish.sent_attempt;
  if (wish.kind == Wish::Kind::whole_run) return risen_since_sent;
  if (run.attempt <= wish.asked_attempt || std::ranges::count(run.jobs, wish.subject, &WorkflowJob::name) == 0)
    return false;
  const WorkflowJob* job = find_job(run, wish);
  return job == nullptr || (risen_since_sent && job->attempt == run.attempt && job->started_at >= run.started_at);
}

bool rerun_is_unseen(const WorkflowRun& run, const std::vector<Wish>& wishes) {
  return std::ranges::any_of(wishes, [&](const Wish& wish) {
    return wish.kind != Wish::Kind::cancel && wish.was_accepted() && wish.sent_attempt >= run.attempt;
  });
}

std::optional<RunCall> next_call(const WorkflowRun& run, std::vector<Wish>& wishes, Time time) {
  for (Wish& wish : wishes) {
    if (!is_waiting(wish)) continue;
    if (has_come_true(run, wish)) {
      wish.grant();
    } else if (auto reason = why_never(run, wish); !reason.empty()) {
      wish.drop(std::move(reason));
    }
  }
  const auto waiting = [&](auto&& test) {
    std::vector<std::size_t> indices;
    for (std::size_t i = 0; i < wishes.size(); ++i) {
      if (is_waiting(wishes[i]) && test(wishes[i])) indices.push_back(i);
    }
    return indices;
  };
  if (auto cancels = waiting([](const Wish& wish) { return wish.kind == Wish::Kind::cancel; }); !cancels.empty()) {
    return for_run(RunCall::Kind::cancel, run, "cancel", std::move(cancels));
  }
  if (!run.completed || rerun_is_unseen(run, wishes)) return std::nullopt;
  if (run.has_final_jobs()) take_in_later_failures(run, wishes);

  // While the fate of a call is unknown, only that call is sent, so that a rise in the attempt has one meaning.
  auto open = waiting([&](const Wish& wish) { return wish.sent_attempt >= run.attempt; });
  if (!open.empty() && time < wishes[open.front()].sent_at + time_to_show) return std::nullopt;
  if (open.empty()) open = waiting([](const Wish&) { return true; });
  if (std::ranges::any_of(open, [&](std::size_t index) { return wishes[index].kind == Wish::Kind::whole_run; })) {
    return for_run(RunCall::Kind::rerun_all, run, "rerun", std::move(open));
  }
  if (open.empty() || !run.has_final_jobs()) return std::nullopt;
  return for_jobs(run, wishes, open);
}

}  // namespace paddock::actions

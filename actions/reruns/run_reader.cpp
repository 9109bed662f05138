#include "actions/reruns/run_reader.hpp"

#include <set>

#include "base/net/url.hpp"

namespace paddock::actions {
namespace {

// Other branches, forks and events can have runs on the same commit.
bool belongs_to(const Json& run, const Pull& pull) {
  const std::string event = text_at(run, {"event"});
  const std::string branch = text_at(run, {"head_branch"});
  return (event.starts_with("pull_request") || event == "push") && (branch.empty() || branch == pull.head_ref) &&
         (pull.head_repository == 0 || number_at(run, {"head_repository", "id"}) == pull.head_repository);
}

// Anyone can open a pull request from a branch that is not theirs.
bool may_be_anothers(const Json& run, const Pull& pull) {
  if (equals_ignoring_case(pull.head_owner, pull.author) ||
      equals_ignoring_case(text_at(run, {"actor", "login"}), pull.author))
    return false;
  const bool is_fork =
      pull.head_repository != number_at(pull.json, {"base", "repo", "id"});  // Their runs list no pull requests.
  return (is_fork && pull.head_repository != 0) ||
         std::ranges::any_of(json_at(run, {"pull_requests"}),
                             [&](const Json& other) { return number_at(other, {"number"}) != pull.number; });
}

std::vector<WorkflowRun> runs_of(const Json& listing, const Pull& pull) {
  std::map<db::Id, const Json*, std::greater<>> newest_first;
  for (const Json& run : listing) {
    if (belongs_to(run, pull)) newest_first[number_at(run, {"id"})] = &run;
  }
  std::vector<WorkflowRun> runs;
  std::set<std::pair<db::Id, std::string>> workflows;
  for (const auto& [id, json] : newest_first) {
    const std::string status = text_at(*json, {"status"});
    WorkflowRun run{.id = id,
                    .name = text_at(*json, {"name"}),
                    .event = text_at(*json, {"event"}),
                    .attempt = std::max(static_cast<int>(number_at(*json, {"run_attempt"})), 1),
                    .completed = status == "completed",
                    .conclusion = status == "action_required" ? status : text_at(*json, {"conclusion"}),
                    .started_at = text_at(*json, {"run_started_at"})};
    run.superseded = !workflows.emplace(number_at(*json, {"workflow_id"}), run.event).second;
    run.may_be_anothers = may_be_anothers(*json, pull);
    runs.push_back(std::move(run));
  }
  return runs;
}

std::string failed_step_of(const Json& job) {
  for (const Json& step : json_at(job, {"steps"})) {
    if (text_at(step, {"conclusion"}) == "failure") return text_at(step, {"name"});
  }
  return {};
}

// Each name's last attempt.
std::vector<WorkflowJob> jobs_of(const Json& listing) {
  std::vector<WorkflowJob> jobs;
  std::map<std::string, int> last_attempt;
  for (const Json& json : listing) {
    const auto& job =
        jobs.emplace_back(WorkflowJob{.id = number_at(json, {"id"}),
                                      .name = text_at(json, {"name"}),
                                      .attempt = std::max(static_cast<int>(number_at(json, {"run_attempt"})), 1),
                                      .completed = text_at(json, {"status"}) == "completed",
                                      .conclusion = text_at(json, {"conclusion"}),
                                      .started_at = text_at(json, {"started_at"}),
                                      .failed_step = failed_step_of(json)});
    last_attempt[job.name] = std::max(last_attempt[job.name], job.attempt);
  }
  std::erase_if(jobs, [&](const WorkflowJob& job) { return job.attempt < last_attempt[job.name]; });
  return jobs;
}

}  // namespace

RunReader::RunReader(Api& api, db::Database& database, db::Repository repository, std::optional<Watched> only)
    : api_(api), database_(database), repository_(std::move(repository)), only_(std::move(only)) {}

void RunReader::guess(const std::string& head_sha) {
  if (head_sha == sha_) return;
  sha_ = head_sha;
  runs_.emplace(api_.loop(),
                api_.list(repository_, "/actions/runs?head_sha=" + net::percent_encode(sha_), "workflow_runs"));
  if (only_) return;
  for (const auto& hint : db::known_actions_runs(database_, repository_.id, sha_)) {
    ask_for_jobs(hint.run, "latest");
    if (hint.attempt > 1) ask_for_jobs(hint.run, "all");
  }
}

Task<Result<std::vector<WorkflowRun>>> RunReader::read(const Pull& pull) {
  guess(pull.head_sha);
  CO_TRY_SET(const Json listing, co_await runs_->get());
  auto runs = runs_of(listing, pull);
  const auto needs_jobs = [&](const WorkflowRun& run) {
    if (run.superseded || run.awaits_approval()) return false;
    return !only_ || (only_->contains(run.id) && (run.completed || run.attempt > only_->at(run.id)));
  };
  database_.transaction([&] {
    for (const auto& run : runs) {
      if (needs_jobs(run)) ask_for_jobs(run.id, "latest");
      if (run.superseded) {
        db::forget_actions_run(database_, repository_.id, sha_, run.id);
      } else {
        db::note_actions_run(database_, repository_.id, sha_, {run.id, run.attempt});
      }
    }
  });
  for (auto& run : runs) {
    if (needs_jobs(run)) CO_TRY(co_await read_jobs(run));
  }
  co_return runs;
}

RunReader::Listing& RunReader::ask_for_jobs(db::Id run, const std::string& filter) {
  const std::string path = fmt::format("/actions/runs/{}/jobs?filter={}", run, filter);
  return jobs_.try_emplace({run, filter}, api_.loop(), api_.list(repository_, path, "jobs")).first->second;
}

Task<Result<std::vector<WorkflowJob>>> RunReader::take_jobs(db::Id run, std::string filter) {
  const auto listing = co_await ask_for_jobs(run, filter).get();
  jobs_.erase({run, filter});
  if (!listing) co_return std::unexpected(listing.error());
  co_return jobs_of(*listing);
}

Task<Result<>> RunReader::read_jobs(WorkflowRun& run) {
  CO_TRY_SET(run.jobs, co_await take_jobs(run.id, "latest"));
  // They were read beside the run, and so perhaps a moment before it ended.
  if (run.completed && !run.jobs.empty() && !run.has_final_jobs()) {
    CO_TRY_SET(run.jobs, co_await take_jobs(run.id, "latest"));
  }
  // A later attempt lists copies of the jobs that it left out, but GitHub has been seen to drop them.
  const auto is_copy = [&](const WorkflowJob& job) { return job.completed && job.started_at < run.started_at; };
  if (run.attempt > 1 && std::ranges::none_of(run.jobs, is_copy)) {
    CO_TRY_SET(run.jobs, co_await take_jobs(run.id, "all"));
  }
  co_return Result<>{};
}

}  // namespace paddock::actions

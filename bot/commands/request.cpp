#include "bot/commands/request.hpp"

#include "base/git/refs.hpp"
#include "base/text/markdown.hpp"
#include "bot/commands/policy_checks.hpp"
#include "runners/dispatch/coverage/verdict.hpp"
#include "runners/dispatch/selection.hpp"

namespace paddock::bot {

namespace {

// A comment names no commit, and the author can push between a writer's reading and writing.
constexpr Duration time_to_have_seen = 1min;
// A comment that comes much later than this was missed, and may have meant an earlier head.
constexpr Duration delivery_time = 2s;

}  // namespace

std::vector<db::Run> Request::own_runs() const {
  if (only_run != 0) return {db::find_run(context.database, only_run).value()};
  auto runs = db::runs_on_commit(context.database, comment.repository, pull.head_sha);
  const bool reaches_push = is_writer && pull.head_repository == comment.repository;
  std::erase_if(runs, [&](const db::Run& run) {
    const bool is_ours =
        run.slot == pull_ref(pull.number) || (reaches_push && run.slot == git::branch_ref(pull.head_ref));
    return !is_ours || run.state == db::Run::State::retired;
  });
  return runs;
}

std::vector<workflows::KnownJob> Request::known_jobs() const {
  std::vector<workflows::KnownJob> jobs;
  for (const auto& run : own_runs()) {
    std::ranges::move(dispatch::known_jobs(db::latest_jobs(context.database, run.id)), std::back_inserter(jobs));
    if (const auto coverage = dispatch::coverage_check_of(context.database, run))
      jobs.push_back({std::string{dispatch::coverage_check}, coverage->state == dispatch::Check::State::failure});
  }
  for (const auto& run : actions_runs) {
    for (const auto& job : run.jobs) jobs.push_back({job.name, job.failed()});
  }
  std::ranges::move(known_policy_checks(*this), std::back_inserter(jobs));
  return jobs;
}

bool Request::was_overtaken() const {
  const auto head = db::find_head(context.database, comment.repository, pull.number);
  if (!label.name.empty()) return label.head != pull.head_sha;
  return head && head->replaces_another && head->seen_at > written_at + delivery_time;
}

bool Request::means_head(const std::string& sha, const std::string& command, bool trusts_author) {
  const db::Head head = db::find_head(context.database, comment.repository, pull.number).value();
  const std::string advice = fmt::format("If you have read it, comment {}.",
                                         markdown::code(fmt::format("{} {}", utf8_head(command, 250), head.sha)));
  if (!sha.empty() && (sha.size() < shortest_sha || !head.sha.starts_with(sha))) {
    refuse(
        fmt::format("{} is not the head of this pull request, which is {}. {}", markdown::code(sha), head.sha, advice));
    return false;
  }
  // A short SHA proves little, as another commit can be made to share it.
  if (sha == head.sha || (trusts_author && !sha.empty())) return true;
  if (!was_overtaken() && (trusts_author || head.seen_at + time_to_have_seen <= written_at)) return true;
  refuse(fmt::format("The head changed {} this {}{}, so only its full SHA will do. {}",
                     trusts_author ? "after" : "less than a minute before", label.name.empty() ? "comment" : "label",
                     trusts_author ? "" : ", or after it", advice));
  return false;
}

void Request::note(const std::string& text) {
  const std::string paragraph = text + "\n\n";
  if (!comment.notes.contains(paragraph)) comment.notes += paragraph;
}

void Request::refuse(const std::string& text) {
  comment.refused = true;
  note(text);
}

void Request::wish(const actions::WorkflowRun& run, db::Wish wish) {
  wish.comment = comment.id;
  wish.repository = comment.repository;
  wish.pull = pull.number;
  wish.sha = pull.head_sha;
  wish.run = run.id;
  wish.created_at = now();
  context.database.save(wish);
}

void Request::waive(db::Waiver::Kind kind, const std::string& subject) {
  context.database.save(db::Waiver{0, comment.repository, pull.number, pull.head_sha, pull.base_ref, kind, subject,
                                   comment.author, label.name, label.added_at});
}

std::string list_names(const Strings& names) { return markdown::code_list(names, 20); }

}  // namespace paddock::bot

#include "bot/events/handlers.hpp"

#include <ranges>

#include <re2/re2.h>

#include "base/git/refs.hpp"
#include "bot/builds/builds.hpp"
#include "bot/commands/policy_checks.hpp"
#include "bot/policy/checks.hpp"
#include "db/people.hpp"
#include "runners/dispatch/selection.hpp"

namespace paddock::bot {
namespace {

using db::Run;

// Whether the ref is at that commit, and has no run for it yet. A ref that is elsewhere gets one more look, as reads
// can lag.
Task<Result<bool>> is_current(Context& context, const Event& event, std::string ref, std::string sha) {
  CO_TRY_SET(const std::string tip, co_await context.mirrors.tip_of(event.repository, ref));
  if (tip != sha && event.failures == 0) co_return fail_for_now("{} is not at {}, or not yet", ref, sha);
  const auto last = db::newest_run_in_slot(context.database, event.repository.id, ref);
  const bool has_run = last && last->sha == sha && last->state != Run::State::retired;
  co_return tip == sha && !has_run;
}

// Path filters must also see the pushes that were overtaken before they had run to the end.
std::string last_tested(Context& context, db::Id repository, const std::string& ref, const Json& push) {
  const auto last = db::newest_run_in_slot(context.database, repository, ref);
  if (!last && json_at(push, {"created"}) != true) return text_at(push, {"before"});
  // As on GitHub, a new branch is compared with what its first commit was made on.
  const Json& commits = json_at(push, {"commits"});
  if (json_at(push, {"created"}) == true)
    return commits.empty() ? text_at(push, {"after"}) : text_at(commits.front(), {"id"}) + "^";
  const bool is_over = !last->tested_commit.empty() && !db::has_unfinished_jobs(context.database, last->id);
  return is_over ? last->sha : cause_of(context, *last).compare_with;
}

// Pull requests that were open before their base had workflows.
void take_up_pulls(Context& context, db::Id repository, std::string_view branch) {
  for (const db::Head& head : db::heads_without_run(context.database, repository, branch)) {
    ask_once(context.inbox, "adopt", repository, head.pull);
  }
}

// Whether that started anything.
bool rerun_failed(Context& context, const Run& run, const std::string& check) {
  const bool whole_run = check.empty() || check == dispatch::summary_check;
  if (whole_run && !run.judges_commit()) return false;
  const auto choice =
      dispatch::choose_reruns(with_coverage_jobs(context, run, {.all_failed = whole_run, .jobs = {check}}),
                              db::latest_jobs(context.database, run.id), 0);
  if (!choice.restart.empty()) {
    context.runs.rerun(run, choice.restart);
  } else if ((whole_run && !run.problem.empty()) || !choice.refused_files.empty()) {
    start_afresh(context, run);
  } else {
    return false;
  }
  return true;
}

void press_button(Context& context, db::Id repository, const std::string& sha, const std::string& check) {
  rerun_policy_checks(context, repository, sha, check);
  auto runs = db::runs_on_commit(context.database, repository, sha);
  std::erase_if(runs, [](const Run& run) { return run.state != Run::State::active; });
  bool started = false;
  bool started_side_run = false;  // Of a schedule's many runs on a commit, the check shows the last.
  for (const Run& run : runs | std::views::reverse) {
    if (!run.judges_commit() && started_side_run) continue;
    const bool restarted = rerun_failed(context, run, check);
    started_side_run = started_side_run || (restarted && !run.judges_commit());
    started = started || restarted;
  }
  if (started || (!check.empty() && check != dispatch::summary_check)) return;
  for (const Run& run : runs) {
    if (run.judges_commit() && !db::has_unfinished_jobs(context.database, run.id)) start_afresh(context, run);
  }
}

}  // namespace

Task<Result<>> on_push(Context& context, Event event) {
  const db::Id repository = event.repository.id;
  Json& payload = event.fields["event"];
  const std::string ref = text_at(payload, {"ref"});
  const std::string before = text_at(payload, {"before"});
  if (json_at(payload, {"deleted"}) == true) {
    const auto last = db::newest_run_in_slot(context.database, repository, ref);
    if (last && last->sha == before) context.runs.retire(repository, ref, "The ref was deleted.");
    co_return Result<>{};
  }
  if (ref.starts_with("refs/heads/gh-readonly-queue/")) co_return Result<>{};  // It comes as a merge group too.
  // For an annotated tag, `after` names the tag object.
  const bool is_tag = git::is_tag(ref) && payload["head_commit"].is_object();
  const std::string sha = is_tag ? text_at(payload, {"head_commit", "id"}) : text_at(payload, {"after"});
  CO_TRY_SET(const bool runs_here,
             co_await actions::has_folder(context.api, event.repository, std::string{workflows::paddock_folder}, sha));
  // Once a branch has had a run, it gets one even with no workflows left, which ends its jobs and its schedules.
  if (!runs_here && !db::newest_run_in_slot(context.database, repository, ref)) co_return Result<>{};
  // As on GitHub, or a workflow that commits would start itself for ever.
  CO_TRY_SET(const bool is_ours, co_await actions::is_our_bot(context.api, event.repository, payload["sender"]));
  if (is_ours) co_return Result<>{};
  CO_TRY_SET(const bool is_news, co_await is_current(context, event, ref, sha));
  if (!is_news) co_return Result<>{};
  context.database.transaction([&] {
    const std::string compare_with = last_tested(context, repository, ref, payload);
    open_run(context, {.repository = repository, .ref = ref, .sha = sha},
             {make_trigger(context, event.repository, "push", std::move(payload)), sha, compare_with});
    if (runs_here && git::is_branch(ref)) take_up_pulls(context, repository, git::short_name(ref));
  });
  co_return Result<>{};
}

Task<Result<>> on_merge_group(Context& context, Event event) {
  Json& payload = event.fields["event"];
  const Json group = json_at(payload, {"merge_group"});
  const std::string ref = text_at(group, {"head_ref"});
  const std::string sha = text_at(group, {"head_sha"});
  if (text_at(payload, {"action"}) == "destroyed") {
    const auto last = db::newest_run_in_slot(context.database, event.repository.id, ref);
    if (last && last->sha == sha) context.runs.retire(event.repository.id, ref, "It has left the merge queue.");
    co_return Result<>{};
  }
  static const RE2 queued_pull{R"(/pr-(\d+)-\w+$)"};
  if (db::Id pull = 0; RE2::PartialMatch(ref, queued_pull, &pull))
    context.database.transaction([&] { copy_policy_checks(context, {event.repository.id, pull}, sha); });
  CO_TRY_SET(const bool runs_here,
             co_await actions::has_folder(context.api, event.repository, std::string{workflows::paddock_folder}, sha));
  if (!runs_here) co_return Result<>{};
  CO_TRY_SET(const bool is_news, co_await is_current(context, event, ref, sha));
  if (!is_news) co_return Result<>{};
  const std::string base = text_at(group, {"base_ref"});
  context.database.transaction([&] {
    open_run(context,
             {.repository = event.repository.id,
              .kind = Run::Kind::merge_group,
              .ref = ref,
              .sha = sha,
              .base_ref = git::short_name(base)},
             {make_trigger(context, event.repository, "merge_group", std::move(payload)), sha});
  });
  co_return Result<>{};
}

Task<Result<>> on_comment_deletion(Context& context, Event event) {
  db::forget_topic_comment(context.database, {event.repository.id, number_at(event.fields, {"pull"})},
                           number_at(event.fields, {"id"}));
  co_return Result<>{};
}

Task<Result<>> on_button(Context& context, Event event) {
  CO_TRY_SET(const bool writes,
             co_await actions::can_write(context.api, event.repository, text_at(event.fields, {"sender"})));
  const std::string sha = text_at(event.fields, {"sha"});
  const std::string check = text_at(event.fields, {"check"});
  const auto posted = db::find_posted_check(context.database, event.repository.id, sha, check);
  const bool is_of_earlier_attempt = posted && posted->check_run != number_at(event.fields, {"check_run"});
  if (!writes || is_of_earlier_attempt) co_return Result<>{};
  context.database.transaction([&] {
    if (db::note_first_sight(context.database, "button " + text_at(event.fields, {"delivery"}))) {
      press_button(context, event.repository.id, sha, check);
      db::record_request(context.database,
                         {.who = text_at(event.fields, {"sender"}),
                          .via = "check",
                          .what = fmt::format("re-run {} on {}", check.empty() ? "all checks" : check, sha),
                          .repository = event.repository.id});
    }
  });
  co_return Result<>{};
}

}  // namespace paddock::bot

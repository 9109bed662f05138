#include "bot/builds/builds.hpp"

#include <re2/re2.h>

#include "base/git/refs.hpp"
#include "base/text/markdown.hpp"
#include "bot/builds/schedules.hpp"
#include "runners/dispatch/coverage/verdict.hpp"

namespace paddock::bot {
namespace {

using db::Run;

constexpr Duration fetch_patience = 10min;
constexpr std::size_t max_listed_conflicts = 100;

// A lane of its own, as a first fetch can take minutes and commands must not wait for it.
void ask_to_prepare(Context& context, const Run& run) {
  context.inbox.add({.lane = fmt::format("run {}", run.id),
                     .kind = "prepare",
                     .payload = dump_json({{"repository", run.repository}, {"run", run.id}})});
}

std::string describe_conflicts(const Run& run, const Strings& files) {
  std::string text =
      fmt::format("This head cannot be merged into {}. Merge or rebase, settle these files, and push:\n\n",
                  markdown::code(run.base_ref));
  for (std::size_t i = 0; i < std::min(files.size(), max_listed_conflicts); ++i)
    text += "- " + markdown::code(files[i]) + "\n";
  if (files.size() > max_listed_conflicts) text += fmt::format("- and {} more\n", files.size() - max_listed_conflicts);
  return text;
}

// GitHub Enterprise has /api/v3 and /api/graphql.
std::string graphql_url(const std::string& api_url) {
  return api_url.substr(0, api_url.size() - (api_url.ends_with("/v3") ? 3 : 0)) + "/graphql";
}

bool changes_what_runs(const dispatch::Plan& plan) {
  return std::ranges::any_of(plan.changed_paths.value(), [&](const auto& path) {
    return path == ".paddock" || path.starts_with(".paddock/") || plan.uses_file(path);
  });
}

bool asks_to_skip(const std::string& message) {
  static const RE2 pattern{R"((?i)\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|\n\n+skip-checks: ?true\s*$)",
                           RE2::Latin1};
  return RE2::PartialMatch(message, pattern);
}

void start(Context& context, Run run, const Cause& cause, dispatch::Plan plan, bool is_skipped) {
  run.needs_review = run.kind == Run::Kind::pull && run.fork && changes_what_runs(plan);
  context.database.transaction([&] {
    if (run.kind == Run::Kind::push && run.ref == git::branch_ref(run.default_branch)) {
      set_schedules(context.database, run.repository, run.default_branch, plan.crons());
    }
    context.runs.start(run, std::move(plan), is_skipped ? nullptr : &cause.trigger);
    if (run.needs_review) ask_once(context.inbox, "review", run.repository, run.pull);
  });
}

Task<Result<actions::Sources>> fetch(Context& context, db::Repository repository, const Run& run, const Cause& cause) {
  const Strings folders{std::string{workflows::paddock_folder}, std::string{workflows::github_folder}};
  if (cause.commit.empty())
    return context.mirrors.merge_pull(std::move(repository), run.pull, run.sha, run.base_ref, folders);
  return context.mirrors.read_commit(std::move(repository), run.ref, cause.commit, cause.compare_with, folders);
}

}  // namespace

dispatch::Trigger make_trigger(const Context& context, const db::Repository& repository, std::string event,
                               Json payload) {
  const std::string actor = text_at(payload, {"sender", "login"});
  dispatch::Trigger trigger{.event = std::move(event), .action = text_at(payload, {"action"})};
  trigger.github = {{"repository", repository.full_name},
                    {"repository_id", std::to_string(repository.id)},
                    {"repository_owner", repository.full_name.substr(0, repository.full_name.find('/'))},
                    {"repository_owner_id", std::to_string(number_at(payload, {"repository", "owner", "id"}))},
                    {"repositoryUrl", text_at(payload, {"repository", "git_url"})},
                    {"server_url", context.api.app().git_url},
                    {"api_url", context.api.app().api_url},
                    {"graphql_url", graphql_url(context.api.app().api_url)},
                    {"actor", actor},
                    {"actor_id", std::to_string(number_at(payload, {"sender", "id"}))},
                    {"triggering_actor", actor},
                    {"head_ref", text_at(payload, {"pull_request", "head", "ref"})}};
  trigger.github["event"] = std::move(payload);
  return trigger;
}

Cause cause_of(Context& context, const Run& run) {
  return db::run_document(context.database, run.id, "cause").get<Cause>();
}

void open_run(Context& context, Run run, const Cause& cause) {
  if (run.slot.empty()) run.slot = run.ref;
  if (run.lineage.empty()) run.lineage = lineage_of(run.repository, run.slot, run.sha);
  if (run.default_branch.empty())
    run.default_branch = text_at(cause.trigger.github, {"event", "repository", "default_branch"});
  run = context.runs.open(std::move(run));
  db::save_run_document(context.database, run.id, "cause", cause);
  if (run.state == Run::State::preparing) ask_to_prepare(context, run);
}

void release_run(Context& context, Run held) {
  held.state = Run::State::preparing;
  context.runs.update(held);
  ask_to_prepare(context, held);
}

void start_afresh(Context& context, const Run& run, const Json& pull) {
  Cause cause = cause_of(context, run);
  cause.asked_for = true;
  // Workflows that later events started are part of the run too.
  Json later_events = db::run_document(context.database, run.id, dispatch::later_events_document);
  if (run.pull != 0 && !pull.is_null()) {
    cause.trigger.github["event"]["pull_request"] = pull;
    for (Json& trigger : later_events) trigger["github"]["event"]["pull_request"] = pull;
  }
  open_run(context,
           {.repository = run.repository,
            .kind = run.kind,
            .slot = run.slot,
            .pull = run.pull,
            .ref = run.ref,
            .sha = run.sha,
            .base_ref = run.base_ref,
            .default_branch = run.default_branch,
            .lineage = run.lineage,
            .fork = run.fork},
           cause);
  const Run fresh = db::newest_run_in_slot(context.database, run.repository, run.slot).value();
  db::save_run_document(context.database, fresh.id, dispatch::later_events_document, later_events);
}

workflows::Selection with_coverage_jobs(Context& context, const db::Run& run, workflows::Selection selection) {
  if (std::ranges::count(selection.jobs, dispatch::coverage_check) == 0 || !db::find_coverage(context.database, run.id))
    return selection;
  auto tree = context.runs.tree_of(run.id);
  std::ranges::move(dispatch::coverage_jobs(context.database, tree), std::back_inserter(selection.jobs));
  return selection;
}

Task<Result<>> prepare_run(Context& context, Event event) {
  const auto if_still_wanted = [&]() -> std::optional<Run> {
    auto run = db::find_run(context.database, number_at(event.fields, {"run"}));
    return run && run->state == Run::State::preparing ? run : std::nullopt;
  };
  auto run = if_still_wanted();
  if (!run) co_return Result<>{};
  const Cause cause = cause_of(context, *run);
  auto sources = co_await fetch(context, event.repository, *run, cause);
  dispatch::Plan plan;
  if (sources && !sources->commit.empty()) {
    plan = co_await dispatch::Plan::load(context.origin, context.workers, *run, cause.trigger.event,
                                         std::move(sources->folders[0]), std::move(sources->folders[1]));
    plan.filter_ref = run->base_ref.empty() ? run->ref : git::branch_ref(run->base_ref);
    plan.changed_paths = std::move(sources->changed_paths);
  }
  run = if_still_wanted();
  if (!run) co_return Result<>{};
  if (!sources && sources.error().transient &&
      now() - event.received_at < std::min(fetch_patience, context.options.wait)) {
    co_return std::unexpected(sources.error());
  }
  const bool is_skipped = sources && !cause.asked_for && asks_to_skip(sources->head_message);
  if (!sources) {
    context.runs.fail(*run, "Cannot fetch this commit",
                      markdown::code_block(sources.error().message) + "\nRe-run this check to try again.\n");
  } else if (sources->commit.empty()) {
    context.runs.fail(*run, "Merge conflict", describe_conflicts(*run, sources->conflicts));
  } else if (is_skipped && run->kind == Run::Kind::pull) {
    context.runs.fail(*run, "Not tested: [skip ci]",
                      "The last commit's message asks to skip CI. Push another, or comment `/re-run`.\n");
  } else {
    run->tested_commit = sources->commit;
    start(context, *run, cause, std::move(plan), is_skipped && run->kind == Run::Kind::push);
  }
  co_return Result<>{};
}

}  // namespace paddock::bot

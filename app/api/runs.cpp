// Lists of repositories, pull requests and runs, and what can be asked of them.
#include "app/api/call.hpp"
#include "app/api/status.hpp"
#include "base/git/refs.hpp"
#include "base/text/unicode.hpp"
#include "db/browse.hpp"
#include "db/measures.hpp"

namespace paddock::app::api {
namespace {

using db::Job;
using db::Run;

constexpr std::size_t max_title_bytes = 300;
constexpr std::size_t max_named_jobs = 500;
constexpr std::array<std::string_view, 6> kinds{"pull", "push", "merge_group", "closed_pull", "schedule", "dispatch"};

std::string_view status_of(const Run& run, const Json& counts, std::span<const db::JobCount> jobs) {
  const auto has = [&](const char* status) { return counts[status] != 0; };
  if (run.state == Run::State::held) return "held";
  if (run.state == Run::State::preparing) return "preparing";
  if (has("running")) return "running";
  if (has("queued") || has("waiting")) return "queued";
  const auto spoils = [](const db::JobCount& some) {
    return some.conclusion == Job::Conclusion::failure && !some.tolerated;
  };
  if (!run.problem.empty() || std::ranges::any_of(jobs, spoils)) return "failure";
  if (has("cancelled") || (run.state == Run::State::retired && run.tested_commit.empty())) return "cancelled";
  return has("success") || has("failure") ? "success" : "skipped";
}

// It fails a run whose every job passed.
bool misses_coverage(db::Database& database, const Run& run) {
  using State = db::CoverageVerdict::State;
  const auto verdict = db::find_coverage(database, run.id);
  return verdict && verdict->state != State::passed && verdict->state != State::skipped;
}

Json repository_json(Call& call, const Readable& readable) {
  const auto last = db::list_runs(call.database, {.repository = readable.repository.id});
  return {{"name", readable.repository.full_name},
          {"private", readable.rights.is_private},
          {"last_run", last.empty() ? Json{} : run_json(call.database, readable.repository, last.front())}};
}

Json pull_json(Call& call, const Run& newest) {
  const Json run = run_json(call.database, call.repository, newest);
  return {{"number", newest.pull},
          {"title", run["title"]},
          {"author", db::label_of(call.database, newest.id).author},
          {"open", db::find_head(call.database, newest.repository, newest.pull).has_value()},
          {"run", run}};
}

Result<Json> list_with(Call& call, db::RunFilter filter, const char* member, Json (*show)(Call&, const Run&)) {
  TRY_SET(const auto limit, call.limit());
  TRY_SET(filter.before, call.after());
  filter.repository = call.repository.id;
  filter.limit = limit + 1;
  auto runs = db::list_runs(call.database, filter);
  const Json next = cut_page(runs, limit, &Run::id);
  Json list = Json::array();
  for (const Run& run : runs) list.push_back(show(call, run));
  return Json{{member, std::move(list)}, {"next", next}};
}

Answer order(Call& call, bot::RunOrder order) {
  order.targets = trim(text_at(call.body, {"targets"}));
  if (call.body.contains("jobs") && (call.body["jobs"].empty() || !order.targets.empty()))
    co_return fail("Give `jobs` with at least one id, or `targets`, or neither.");
  if (json_at(call.body, {"jobs"}).size() > max_named_jobs)
    co_return fail("`jobs` takes {} ids at most.", max_named_jobs);
  for (const Json& id : json_at(call.body, {"jobs"})) {
    const auto job = db::find_job(call.database, number_at(id, {}));
    if (!job || job->run != call.run.id) co_return fail("This run has no job {}.", abbreviate(dump_json(id)));
    if (!job->latest || !job->shown) co_return refusal(409, "That job has a newer attempt.");
    order.job_names.push_back(job->name);
  }
  CO_TRY_SET(const bot::Done done, co_await call.site.keeper.carry_out(call.person, call.repository, call.run, order));
  co_return json_response({{"message", done.message}, {"run", done.run}});
}

}  // namespace

Json run_json(db::Database& database, const db::Repository& repository, const Run& run) {
  Json counts{{"waiting", 0}, {"queued", 0},    {"running", 0}, {"success", 0},
              {"failure", 0}, {"cancelled", 0}, {"skipped", 0}};
  const auto jobs = db::count_jobs(database, run.id);
  Time finished_at = run.created_at;
  for (const db::JobCount& some : jobs) {
    Json& count = counts[job_status(some.status, some.conclusion)];
    count = count.get<std::int64_t>() + some.count;
    finished_at = std::max(finished_at, some.finished_at);
  }
  std::string_view status = status_of(run, counts, jobs);
  std::string problem = run.problem;
  if (status == "success" && misses_coverage(database, run)) {
    status = "failure";
    problem = "Coverage did not pass";
  }
  const db::RunLabel label = db::label_of(database, run.id);
  const std::string branch = label.head_ref.empty() ? git::short_name(run.ref) : label.head_ref;
  const std::string title = label.title.substr(0, label.title.find_first_of("\r\n"));
  return {{"id", run.id},
          {"repository", repository.full_name},
          {"kind", run.kind},
          {"pull", or_null(run.pull)},
          {"title", title.empty() ? branch : abbreviate(title, max_title_bytes)},
          {"actor", label.actor},
          {"branch", branch},
          {"base", run.base_ref},
          {"sha", run.sha},
          {"fork", run.fork},
          {"current", run.state != Run::State::retired},
          {"status", status},
          {"problem", problem},
          {"created_at", or_null(run.created_at)},
          {"finished_at", has_ended(status) ? or_null(finished_at) : Json{}},
          {"counts", counts}};
}

Result<Json> list_repositories(Call& call) {
  Json list = Json::array();
  for (const Readable& each : call.readable) list.push_back(repository_json(call, each));
  return Json{{"repositories", list}};
}

Result<Json> show_repository(Call& call) {
  Json shown = repository_json(call, {call.repository, call.rights});
  shown["can"] = {{"dispatch", call.rights.writes && call.site.server != nullptr}};
  return shown;
}

Result<Json> list_runs(Call& call) {
  db::RunFilter filter{.sha = ascii_lower(call.text("sha"))};
  TRY_SET(filter.pull, call.number("pull", 0));
  TRY_SET(filter.kind, call.choice("kind", kinds));
  if (const std::string branch = call.text("branch"); !branch.empty()) filter.ref = git::branch_ref(branch);
  return list_with(call, filter, "runs",
                   [](Call& asked, const Run& run) { return run_json(asked.database, asked.repository, run); });
}

Result<Json> list_pulls(Call& call) {
  TRY_SET(const auto open, call.number("open", 0, 0, 1));
  return list_with(call, {.newest_of_each_pull = true, .only_open_pulls = open == 1}, "pulls", pull_json);
}

Result<Json> show_pull(Call& call) {
  const auto newest =
      db::newest_run_in_slot(call.database, call.repository.id, bot::pull_ref(parse_number(call.parts[2]).value_or(0)));
  if (!newest) return refusal(404, "That pull request has had no run here.");
  return pull_json(call, *newest);
}

Answer rerun(Call& call) {
  CO_TRY(call.expect_body({{"jobs", {41}}, {"targets", "xpu test"}, {"full", true}}));
  co_return co_await order(call, {.full = json_at(call.body, {"full"}) == true});
}

Answer cancel(Call& call) {
  CO_TRY(call.expect_body({{"jobs", {41}}, {"targets", "xpu test"}}));
  co_return co_await order(call, {.cancels = true});
}

Answer dispatch_workflow(Call& call) {
  CO_TRY(call.expect_body({{"workflow", "nightly.yml"}, {"ref", "main"}, {"inputs", {{"name", "value"}}}}));
  bot::Context& context = call.site.server->context;
  const bot::DispatchOrder order{text_at(call.body, {"workflow"}), text_at(call.body, {"ref"}),
                                 call.body.value("inputs", Json::object())};
  CO_TRY_SET(const std::string message, co_await bot::order_dispatch(context.api, call.database, call.person,
                                                                     call.repository, order, &context.inbox));
  co_return json_response({{"message", message}});
}

}  // namespace paddock::app::api

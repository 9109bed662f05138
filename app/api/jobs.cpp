// A run's graph, and its jobs with their logs and artifacts.
#include "app/api/call.hpp"
#include "app/api/status.hpp"
#include "base/net/url.hpp"
#include "db/browse.hpp"
#include "db/measures.hpp"
#include "runners/dispatch/cases/attempts.hpp"
#include "runners/dispatch/fleet/placement.hpp"
#include "runners/dispatch/graph/edges.hpp"

namespace paddock::app::api {
namespace {

using db::Job;
using Status = Job::Status;

constexpr std::int64_t max_log_bytes = 4 << 20;
constexpr int max_wait_seconds = 25;
// Each holds a connection, and webhooks need some too.
constexpr int max_waiting_for_logs = 512;

std::string waits_for(Call& call, const Job& job) {
  switch (job.status) {
    case Status::waiting: return "Waiting for the jobs that it needs";
    case Status::pending: return "Waiting for its concurrency group, or for its turn under max-parallel";
    case Status::queued: return call.site.keeper.waits_for(job.id, job.runs_on, call.run.fork);
    default: return {};
  }
}

Json tests_json(db::Database& database, const Job& job) {
  const auto steps = db::stored_totals(database, job.id);
  protocol::Totals sum;
  for (const auto& step : steps) dispatch::operator+=(sum, Json::parse(step).get<protocol::Totals>());
  return steps.empty() ? Json{} : Json(sum);
}

Json attempt_json(Call& call, const Job& job) {
  return {{"id", job.id},
          {"name", job.name},
          {"attempt", job.attempt},
          {"status", job_status(job.status, job.conclusion)},
          {"tolerated", job.tolerated},
          {"detail", job.detail},
          {"waits_for", waits_for(call, job)},
          {"runs_on", job.runs_on.empty() ? "" : dispatch::describe(dispatch::Demand{job.runs_on}.requirement())},
          {"runner", job.runner},
          {"cards", job.cards},
          {"queued_at", or_null(job.queued_at)},
          {"started_at", or_null(job.started_at)},
          {"finished_at", job.status == Status::done ? or_null(job.finished_at) : Json{}},
          {"tests", tests_json(call.database, job)}};
}

// Those of one job, or of all for 0.
void add_artifacts(Call& call, db::Id root, db::Id job, Json& list) {
  for (const db::Stash& artifact : call.site.stashes.artifacts(call.run.repository, std::to_string(root))) {
    if (job != 0 && artifact.job != job) continue;
    list.push_back({{"name", artifact.name},
                    {"job", artifact.job},
                    {"size", artifact.size},
                    {"expires_at", or_null(artifact.expires_at)},
                    {"url", "/api/v1/artifacts/" + artifact.blob}});
  }
}

Json suites_json(db::Database& database, const Job& job) {
  Json suites = Json::array();
  for (const db::Share& share : db::shares_of_job(database, job.id)) {
    if (!share.is_over()) continue;
    Json report = Json::parse(share.report);
    report.erase("operators");
    report["suite"] = share.suite;
    for (Json& failure : report["failures"])
      failure["key"] = std::to_string(protocol::key_of(text_at(failure, {"name"})));
    suites.push_back(std::move(report));
  }
  return suites;
}

// The state is read before the size, so that no byte can follow the word that it has ended.
std::pair<bool, std::int64_t> look_at_log(Call& call) {
  const auto job = db::find_job(call.database, call.job.id);
  const bool has_ended = !job || (job->status == Status::done && !job->stopping);
  return {has_ended, call.site.logs.size(call.job.id)};
}

}  // namespace

Result<Json> show_run(Call& call) {
  const auto rows = db::all_rows(call.database, call.run.id);
  const Json plan = db::run_document(call.database, call.run.id, "plan");
  auto needs = dispatch::needs_of_jobs(plan.is_null() ? dispatch::Plan{} : dispatch::Plan::from_stored(plan), rows);

  std::map<std::string, Json> attempts;
  std::vector<const Job*> shown;
  Json artifacts = Json::array();
  for (const Job& row : rows) {
    if (row.parent == 0) add_artifacts(call, row.id, 0, artifacts);
    if (row.latest && row.shown) shown.push_back(&row);
    if (row.shown) attempts[dispatch::member_of(row)].push_back(attempt_json(call, row));
  }
  std::ranges::sort(shown, {}, [](const Job* job) { return std::tie(job->position, job->id); });
  Json nodes = Json::array();
  for (const Job* job : shown) {
    const Json& own = attempts[dispatch::member_of(*job)];
    Json node = *std::ranges::find(own, job->id, [](const Json& attempt) { return number_at(attempt, {"id"}); });
    node.update({{"workflow", job->workflow},
                 {"group", fmt::format("{}/{}", job->parent, job->key)},
                 {"needs", needs[job->id]},
                 {"attempts", own}});
    nodes.push_back(std::move(node));
  }

  Json run = run_json(call.database, call.repository, call.run);
  const auto buttons = call.site.keeper.buttons(call.person, call.rights, call.run);
  const std::string status = run["status"];
  run["can"] = {{"rerun", buttons.rerun}, {"cancel", buttons.cancel && !has_ended(status) && status != "held"}};
  const bool is_of_coverage = call.run.problem.empty() && !text_at(run, {"problem"}).empty();
  run["problem_detail"] =
      is_of_coverage ? db::find_coverage(call.database, call.run.id).value().title : call.run.problem_detail;
  run["jobs"] = std::move(nodes);
  run["artifacts"] = std::move(artifacts);
  return run;
}

Result<Json> show_job(Call& call) {
  const Job& job = call.job;
  Json attempts = Json::array();
  for (const Job& row : db::rows_named(call.database, job.run, job.name)) {
    if (dispatch::member_of(row) == dispatch::member_of(job)) attempts.push_back(attempt_json(call, row));
  }
  Json artifacts = Json::array();
  add_artifacts(call, job.root, job.id, artifacts);
  const Json stored = db::run_document(call.database, job.run, dispatch::report_document(job.id));
  const auto report = stored.is_null() ? protocol::Report{} : stored.get<protocol::Report>();
  const auto buttons = call.site.keeper.buttons(call.person, call.rights, call.run);
  const bool is_current = job.latest && job.shown;
  const bool is_done = job.status == Status::done;

  Json shown = attempt_json(call, job);
  shown.update({{"run", run_json(call.database, call.repository, call.run)},
                {"can",
                 {{"rerun", buttons.rerun && is_current && is_done},
                  {"cancel", buttons.cancel_one_job && is_current && !is_done}}},
                {"workflow", job.workflow},
                {"latest", job.latest},
                {"attempts", attempts},
                {"setbacks", job.setbacks},
                {"log_size", call.site.logs.size(job.id)},
                {"summary", report.summary},
                {"annotations", report.annotations},
                {"artifacts", artifacts},
                {"suites", suites_json(call.database, job)}});
  return shown;
}

Answer send_log(Call& call) {
  CO_TRY_SET(const auto offset, call.number("offset", 0, 0));
  CO_TRY_SET(const auto limit, call.number("limit", max_log_bytes, 0, max_log_bytes));
  CO_TRY_SET(const auto wait, call.number("wait", 0, 0, max_wait_seconds));
  auto [has_ended, size] = look_at_log(call);
  if (wait > 0 && call.site.waiting_for_logs < max_waiting_for_logs) {
    const std::shared_ptr<int> place{&++call.site.waiting_for_logs, [](int* count) { --*count; }};
    for (const Time deadline = now() + 1s * wait; !has_ended && size <= offset && now() < deadline;) {
      co_await sleep_for(100ms);
      std::tie(has_ended, size) = look_at_log(call);
    }
  }
  net::Response response{.headers = {{"content-type", "text/plain; charset=utf-8"},
                                     {"paddock-log-size", std::to_string(size)},
                                     {"paddock-log-ended", has_ended ? "true" : "false"}}};
  if (size <= offset) co_return response;
  const fs::path path = call.site.logs.path(call.job.id);
  if ((call.text("offset") + call.text("limit") + call.text("wait")).empty()) {
    response.file = path;
  } else {
    CO_TRY_SET(const File file, File::open(path, O_RDONLY));
    CO_TRY_SET(response.body, file.read_at(offset, std::min(limit, size - offset)));
  }
  co_return response;
}

Answer send_artifact(Call& call) {
  const auto artifact = call.site.stashes.find_by_blob(call.parts[0]);
  if (!artifact || artifact->kind != db::Stash::Kind::artifact)
    co_return refusal(404, "No such artifact. It may have expired.");
  co_return net::Response{.headers = {{"content-type", "application/zstd"},
                                      {"content-disposition", fmt::format("attachment; filename*=UTF-8''{}.tar.zst",
                                                                          net::percent_encode(artifact->name))}},
                          .file = call.site.stashes.path(artifact->blob).value()};
}

}  // namespace paddock::app::api

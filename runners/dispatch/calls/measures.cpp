// The calls of the coverage and benchmark steps.
#include "base/git/refs.hpp"
#include "base/git/repository.hpp"
#include "db/local_runs.hpp"
#include "runners/dispatch/calls/job_calls.hpp"
#include "runners/dispatch/cases/attempts.hpp"
#include "runners/dispatch/coverage/patch.hpp"
#include "runners/dispatch/coverage/verdict.hpp"
#include "workflows/model/filter.hpp"

namespace paddock::dispatch {
namespace {

using namespace protocol;

constexpr std::int64_t max_upload_bytes = 256 << 20;  // A byte a line.
constexpr std::size_t max_coverage_steps = 20;
constexpr std::size_t max_name_bytes = 100;
constexpr std::size_t max_patterns = 200;

struct Survey {
  std::map<std::string, std::string> paths;
  std::optional<Patch> patch;
};

// An empty base has no change to judge; none at all leaves the patch unread.
Result<Survey> survey(const fs::path& folder, const db::Run& run, const Strings& reported,
                      const std::optional<std::string>& base) {
  TRY_SET(const auto mirror, git::Repository::open(folder));
  TRY_SET(const Strings files, mirror.paths_in(run.tested_commit));
  Survey found{match_paths(reported, files)};
  if (!base) return found;
  found.patch.emplace();
  if (base->empty()) return found;
  const auto start = mirror.resolve(*base);
  if (!start) return fail("the base of this change is not in the mirror");
  TRY_SET(const auto tested, mirror.changes(*start, run.tested_commit, true));
  TRY_SET(const auto of_head, run.sha == run.tested_commit ? git::Changes{} : mirror.changes(*start, run.sha, true));
  found.patch = make_patch(tested, of_head);
  return found;
}

// Its earlier attempts' data is replaced, unless this one ran only some of the cases.
Result<db::CoverageUpload> begin_upload(db::Database& database, const db::Job& job, AddCoverage terms) {
  if (terms.name.size() > max_name_bytes || terms.exclude.size() > max_patterns)
    return fail("name may have {} bytes, and exclude {} patterns", max_name_bytes, max_patterns);
  const auto uploads = db::uploads_of(database, job.run);
  if (std::cmp_equal(std::ranges::count(uploads, job.id, &db::CoverageMark::job), max_coverage_steps))
    return fail("a job may have {} coverage steps", max_coverage_steps);
  const bool is_partial = std::ranges::any_of(reports_of(database, job.id), [](const SuiteReport& report) {
    return report.totals.ran < report.totals.passed + report.totals.failed + report.totals.flaky +
                                   report.totals.skipped - report.totals.missing;
  });
  for (const auto& earlier : uploads) {
    if (earlier.member == member_of(job) && earlier.job != job.id && !is_partial)
      db::delete_upload(database, earlier.id);
  }
  terms.files.clear();
  db::CoverageUpload upload{.run = job.run,
                            .job = job.id,
                            .member = member_of(job),
                            .step = terms.step,
                            .name = terms.name,
                            .terms = dump_json(terms)};
  database.save(upload);
  return upload;
}

Result<> add_files(db::Database& database, db::CoverageUpload upload, const CoveredFiles& files) {
  for (const auto& [path, lines] : files) upload.bytes += std::ssize(path) + std::ssize(lines);
  if (upload.bytes > max_upload_bytes) return fail("a step may report {} million lines", max_upload_bytes >> 20);
  database.transaction([&] {
    database.save(upload);
    for (const auto& [path, lines] : files) database.save(db::CoverageFile{upload.id, path, lines});
  });
  return {};
}

std::string series_of(const db::Job& job, const std::string& series) {
  return fmt::format("{}\n{}", job.name, utf8_head(series, 400));
}

}  // namespace

// A push is only measured. A local run's change is all since it left the main branch.
Task<std::string> JobCalls::base_for_coverage(db::Run run) {
  if (!run.base_ref.empty()) co_return run.tested_commit + "^";
  if (!is_local(run)) co_return "";
  for (const char* branch : {"main", "master", "develop"}) {
    if (const auto found = co_await origin_.locate(run, {.ref = branch})) co_return found->commit;
  }
  co_return "";
}

Task<Result<AddCoverage::Reply>> JobCalls::handle(Caller& caller, AddCoverage request) {
  const db::Run& run = caller.run;
  if (!caller.job.latest) co_return fail("{}", lease_lost_message);
  const auto known = db::find_upload(database_, caller.job.id, request.step);
  CO_TRY_SET(db::CoverageUpload upload, known ? *known : begin_upload(database_, caller.job, request));
  if (!request.files.empty()) {
    if (!upload.complete) CO_TRY(add_files(database_, upload, request.files));
    co_return AddCoverage::Reply{};
  }

  const Strings reported = db::paths_in(database_, upload.id);
  CO_TRY_SET(const auto tested, co_await origin_.locate(run, {.ref = run.tested_commit}));
  std::optional<std::string> base;
  if (db::run_document(database_, run.id, patch_document).is_null()) base = co_await base_for_coverage(run);
  CO_TRY_SET(const Survey found,
             co_await run_on(workers_, as_task([&] { return survey(tested.mirror, run, reported, base); })));
  upload.problem = utf8_head(request.problem, 1000);
  for (const auto& pattern : request.exclude) {
    if (const auto valid = workflows::Filter::check(pattern); !valid)
      upload.problem = "in exclude: " + valid.error().message;
  }
  if (upload.problem.empty() && found.paths.empty())
    upload.problem = fmt::format("none of the {} files in the report is in the repository; the first is {}",
                                 reported.size(), reported.empty() ? "" : utf8_head(reported.front(), 300));
  upload.paths = nlohmann::json(found.paths).dump();
  upload.complete = true;
  if (const auto job = db::find_job(database_, caller.job.id); !job->latest || !job->is_on_runner())
    co_return fail("{}", lease_lost_message);
  database_.transaction([&] {
    if (found.patch) db::save_run_document(database_, run.id, patch_document, *found.patch);
    database_.save(upload);
  });
  if (!upload.problem.empty()) co_return fail("{}", upload.problem);
  co_return AddCoverage::Reply{
      fmt::format("{} of the {} files reported are the repository's. The check {} judges them with the other jobs'.",
                  found.paths.size(), reported.size(), coverage_check)};
}

Task<Result<GetBaseline::Reply>> JobCalls::handle(Caller& caller, GetBaseline request) {
  const db::Run& run = caller.run;
  const auto on = [&](const std::string& ref) {
    return db::find_baseline(database_, run.repository, ref, series_of(caller.job, request.series));
  };
  auto baseline = on(git::branch_ref(run.base_ref.empty() ? run.default_branch : run.base_ref));
  if (run.base_ref.empty() && (!baseline || !is_local(run))) {
    if (auto own = on(run.ref)) baseline = std::move(own);
  }
  GetBaseline::Reply reply{.gates = !run.base_ref.empty() || is_local(run)};
  if (baseline)
    std::tie(reply.timings, reply.commit) =
        std::pair{nlohmann::json::parse(baseline->timings).get<Timings>(), baseline->sha};
  co_return reply;
}

Task<Result<Nothing>> JobCalls::handle(Caller& caller, SaveBaseline request) {
  const db::Run& run = caller.run;
  if (!run.base_ref.empty() || run.pull != 0 || request.timings.size() > max_benchmarks) co_return Nothing{};
  db::Baseline baseline{run.repository, run.ref, series_of(caller.job, request.series),
                        run.id,         run.sha, nlohmann::json(request.timings).dump()};
  const auto earlier = db::find_baseline(database_, baseline.repository, baseline.ref, baseline.series);
  if (!earlier || earlier->run <= run.id) database_.save(baseline);
  co_return Nothing{};
}

}  // namespace paddock::dispatch

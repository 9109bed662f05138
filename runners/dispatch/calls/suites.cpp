// The calls of test steps.
#include "base/crypto.hpp"
#include "runners/dispatch/calls/job_calls.hpp"
#include "runners/dispatch/cases/attempts.hpp"
#include "runners/dispatch/cases/queue.hpp"
#include "runners/dispatch/cases/render.hpp"

namespace paddock::dispatch {
namespace {

using namespace protocol;
using Outcome = db::CaseRow::Outcome;

constexpr std::size_t max_test_steps = 100;
constexpr std::size_t max_label_bytes = 256;
constexpr std::int64_t max_list_bytes = max_cases * 12;  // In base64.
constexpr std::size_t max_kept_queues = 256;

Result<> check(const OpenSuite& request) {
  const auto is_one_of = [](const std::string& word, std::string_view words) {
    return std::ranges::count(split(words, " "), word) > 0;
  };
  if (!is_one_of(request.framework, "pytest gtest ctest tensor junit") || !is_one_of(request.device, "cpu gpu xpu npu"))
    return fail("the server knows no such framework or PADDOCK_DEVICE");
  if (std::max({request.step.size(), request.suite.size(), request.inputs.size(), request.note.size()}) >
      max_label_bytes)
    return fail("a suite's name may have {} bytes", max_label_bytes);
  return {};
}

// A suite is shared within one start of one workflow: a later event's jobs must not inherit its results.
db::Suite describe_suite(const db::Run& run, const db::Job& job, const OpenSuite& request, std::size_t earlier_steps) {
  const bool is_shared = !request.suite.empty() && request.framework != "junit";
  const std::string kind = fmt::format("{} {}", request.framework, request.device);
  const std::string series =
      fmt::format("{} {} {}", run.repository, kind,
                  is_shared ? "suite " + request.suite : fmt::format("step {} of {}", earlier_steps + 1, job.name));
  // A job that may fail would hide the failures that it took from one that may not.
  const std::string_view duty = job.tolerated ? "optional " : "";
  const std::string place = is_shared ? fmt::format("{}{}", duty, job.workflow) : job.position + request.step;
  return {.run = run.id,
          .key = fmt::format(
              "{} {} {}", kind, request.inputs,
              is_shared ? fmt::format("{}suite {} {}", duty, job.root, request.suite) : member_of(job) + request.step),
          .name = is_shared ? request.suite : "",
          .framework = request.framework,
          .device = request.device,
          .inputs = request.inputs,
          .series = series,
          .subject =
              hex(sha256(fmt::format("{}\n{}\n{}\n{}\n{}", series, place, request.inputs, run.tested_commit, run.pull))
                      .substr(0, 16))};
}

Result<db::Share> own_share(db::Database& database, const db::Job& job, db::Id id) {
  auto share = db::find_share(database, id);
  if (!share || share->job != job.id || !job.latest) return fail("this job has no part in that suite");
  return std::move(*share);
}

bool has_no_valid_case(db::Database& database, const db::Suite& suite) {
  return suite.framework == "tensor" && suite.listed > 0 &&
         db::count_cases(database, suite.id, Outcome::skipped) == suite.listed;
}

std::string failure_of(const SuiteReport& report) {
  const auto with_result = report.counted_failures() - report.totals.missing;
  Strings causes;
  if (!report.problem.empty()) causes.push_back(report.problem);
  if (with_result > 0) causes.push_back(fmt::format("{} case{} failed", with_result, with_result == 1 ? "" : "s"));
  if (report.totals.missing > 0) causes.push_back(fmt::format("{} had no result", report.totals.missing));
  if (causes.empty() && report.was_cut_short) causes.emplace_back("it stopped before the last case");
  return join(causes, "; ");
}

}  // namespace

Task<Result<OpenSuite::Reply>> JobCalls::handle(Caller& caller, OpenSuite request) {
  CO_TRY(check(request));
  const db::Job& job = caller.job;
  if (!job.latest) co_return fail("{}", lease_lost_message);
  const auto own = db::shares_of_job(database_, job.id);
  if (const auto same = std::ranges::find(own, request.step, &db::Share::step); same != own.end())
    co_return OpenSuite::Reply{same->id};
  if (own.size() == max_test_steps) co_return fail("a job may have {} test steps", max_test_steps);

  db::Suite suite = describe_suite(caller.run, job, request, own.size());
  suite = db::find_suite(database_, suite.run, suite.key).value_or(suite);
  if (std::ranges::count(own, suite.id, &db::Share::suite) > 0)
    co_return fail("an earlier step of this job has run the suite {}, and left no case; give this one another name",
                   quote(suite.name));

  OpenSuite::Reply reply;
  database_.transaction([&] {
    database_.save(suite);
    db::Share share{.suite = suite.id,
                    .job = job.id,
                    .step = request.step,
                    .member = member_of(job),
                    .workers = std::clamp(request.workers, 1, 1024),
                    .note = request.note,
                    .drained = request.framework == "junit"};
    for (const db::Share& earlier : db::shares_of_member(database_, share.member)) {
      if (earlier.step != share.step) continue;
      // With other inputs, it has left that suite. A report of results is always whole.
      if (earlier.suite != suite.id || request.framework == "junit")
        db::forget_results(database_, earlier.suite, earlier.seat);
      if (earlier.suite == suite.id) share.seat = earlier.seat;
    }
    database_.save(share);
    if (share.seat == 0) share.seat = share.id;
    database_.save(share);
    std::int64_t kept = 0;
    for (const db::Tally& tally : db::tally(database_, suite.id, share.seat))
      kept += tally.outcome == Outcome::again ? 0 : tally.count;
    reply = {share.id,
             kept == 0 ? "" : fmt::format("{} earlier results carry over; `--full` would run those cases too.", kept)};
  });
  co_return reply;
}

Task<Result<Nothing>> JobCalls::handle(Caller& caller, AddCases request) {
  CO_TRY_SET(const db::Share share, own_share(database_, caller.job, request.share));
  const auto keys = unpack_keys(std::exchange(caller.bytes, {}));
  if (share.is_over() || db::list_bytes(database_, share.suite) > max_list_bytes)
    co_return fail("a suite may have {} cases", max_cases);
  database_.transaction([&] {
    const std::string list = store_keys(keys);
    if (db::add_list(database_, share.suite, hex(sha256(list)), list)) db::touch_suite(database_, share.suite);
  });
  co_return Nothing{};
}

Task<Result<ExchangeCases::Reply>> JobCalls::handle(Caller& caller, ExchangeCases request) {
  CO_TRY_SET(db::Share share, own_share(database_, caller.job, request.share));
  if (share.is_over()) co_return fail("the step has ended");
  // Out of the cache until all has gone well.
  auto queue = std::move(queues_[share.suite]);
  const db::Suite suite = db::find_suite(database_, share.suite);
  Result<ExchangeCases::Reply> reply;
  database_.transaction([&] {
    if (!queue || queue->version() != suite.version) queue = std::make_shared<SuiteQueue>(database_, suite);
    note_problem(database_, caller.job, share.id, request.problem);
    reply = queue->exchange(caller.job, std::move(share), request);
  });
  if (queues_.size() > max_kept_queues) queues_.erase(queues_.begin());
  queues_[suite.id] = std::move(queue);
  co_return reply;
}

Task<Result<CloseSuite::Reply>> JobCalls::handle(Caller& caller, CloseSuite request) {
  CO_TRY_SET(db::Share share, own_share(database_, caller.job, request.share));
  Result<workflows::Quarantine> quarantine;
  if (db::count_cases(database_, share.suite, Outcome::failed) > 0)
    quarantine = co_await origin_.quarantine(caller.run.repository);
  CO_TRY_SET(share, own_share(database_, db::find_job(database_, caller.job.id).value(), request.share));
  if (!share.is_over()) {
    note_problem(database_, caller.job, share.id, request.problem);
    SuiteReport report = make_report(database_, caller.job, share, quarantine.value_or(workflows::Quarantine{}));
    if (report.problem.empty() && has_no_valid_case(database_, db::find_suite(database_, share.suite)))
      report.problem = "the suite has no valid case";
    database_.transaction([&] { end_share(database_, share, report); });
    if (db::open_shares(database_, share.suite).empty()) queues_.erase(share.suite);
  }
  const auto report = Json::parse(db::find_share(database_, share.id)->report).get<SuiteReport>();
  const std::string warning =
      quarantine ? ""
                 : fmt::format("No case is quarantined, as the list cannot be read: {}\n", quarantine.error().message);
  co_return CloseSuite::Reply{report.totals, warning + to_plain_text(report), failure_of(report)};
}

}  // namespace paddock::dispatch

#include "runners/dispatch/cases/attempts.hpp"

#include "db/case_browse.hpp"

namespace paddock::dispatch {

std::string member_of(const db::Job& job) { return fmt::format("{} {} {}", job.parent, job.position, job.name); }

void end_share(db::Database& database, db::Share share, const SuiteReport& report) {
  if (!std::exchange(share.holding, {}).empty()) db::touch_suite(database, share.suite);
  share.report = dump_json(report);
  database.save(share);
  db::keep_tallies(database, share.suite);
  if (report.totals.flaky > 0) db::note_flake_costs(database, share);
}

void end_shares(db::Database& database, const db::Job& job) {
  if (job.lease.empty()) return;
  for (const db::Share& share : db::shares_of_job(database, job.id)) {
    if (share.is_over()) continue;
    SuiteReport report = make_report(database, job, share, {});
    report.was_cut_short = true;
    end_share(database, share, report);
  }
}

void blame_hardware(db::Database& database, const db::Job& job, const std::string& why) {
  end_shares(database, job);
  for (const db::Share& share : db::shares_of_job(database, job.id)) {
    auto report = Json::parse(share.report).get<SuiteReport>();
    if (!report.verdicts.empty()) report.verdicts = {{"infrastructure", report.totals.failed - report.totals.missing}};
    for (CaseFailure& failure : report.failures)
      std::tie(failure.verdict, failure.evidence) = std::pair{"infrastructure", why};
    end_share(database, share, report);
    db::forget_failures(database, share.suite, share.id);
    db::excuse_failures(database, db::find_suite(database, share.suite).subject, job.id);
  }
}

void queue_cases_again(db::Database& database, const db::Job& job, bool may_keep_passes) {
  const auto shares = db::shares_of_member(database, member_of(job));
  if (shares.empty()) return;
  end_shares(database, job);
  const auto reports = reports_of(database, job.id);
  const bool keeps_passes =
      may_keep_passes && std::ranges::all_of(reports, [](const auto& report) { return report.problem.empty(); }) &&
      std::ranges::any_of(reports,
                          [](const auto& report) { return report.was_cut_short || report.counted_failures() > 0; });
  for (const db::Share& share : shares) {
    if (share.seat != share.id) continue;
    keeps_passes ? db::queue_failures_again(database, share.suite, share.seat)
                 : db::forget_results(database, share.suite, share.seat);
  }
}

}  // namespace paddock::dispatch

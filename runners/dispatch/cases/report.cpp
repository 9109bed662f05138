#include "runners/dispatch/cases/report.hpp"

#include <unordered_set>

#include "base/crypto.hpp"
#include "base/git/refs.hpp"
#include "db/local_runs.hpp"

namespace paddock::dispatch {
namespace {

using Outcome = db::CaseRow::Outcome;
using protocol::CaseKey;
using protocol::Totals;

constexpr Duration memory_of_flakes = 24h * 30;
constexpr std::size_t max_operators = 5000;
constexpr std::size_t max_problem_bytes = 4096;

std::string problem_document(db::Id share) { return fmt::format("problem of share {}", share); }

// A branch's own run is compared with its earlier commits.
std::string base_of(const db::Run& run) { return run.base_ref.empty() ? run.ref : git::branch_ref(run.base_ref); }

class Judge {
 public:
  enum class Verdict { this_change, base, flaky };

  Judge(db::Database& database, db::Run run, const db::Suite& suite)
      : database_(database),
        run_(std::move(run)),
        base_(db::suite_on_branch(database, suite, base_of(run_), run_)),
        flakes_(known_flakes(database, run_, suite)) {
    if (!base_) return;
    for (const Outcome outcome : {Outcome::failed, Outcome::again}) {
      for (const auto& failure : db::cases_with(database, base_->id, outcome)) failing_on_base_.insert(failure.key);
    }
  }

  Verdict verdict(CaseKey key) const {
    return failing_on_base_.contains(key) ? Verdict::base
           : flakes_.contains(key)        ? Verdict::flaky
                                          : Verdict::this_change;
  }

  std::string name(Verdict verdict) const {
    if (verdict == Verdict::flaky) return "known flaky";
    if (is_local(run_)) return verdict == Verdict::base ? "also failing in an earlier run" : "this commit";
    if (run_.base_ref.empty()) return verdict == Verdict::base ? "also failing on an earlier commit" : "this commit";
    return verdict == Verdict::base ? "also failing on the base branch" : "this PR";
  }

  std::string evidence(const db::CaseRow& row) const {
    if (verdict(row.key) == Verdict::flaky) {
      const auto& seen = flakes_.at(row.key);
      return fmt::format("it failed and then passed on {} commit{} lately, the last being {}; here it failed {}",
                         seen.size(), seen.size() == 1 ? "" : "s", seen.back().sha.substr(0, 7),
                         row.tries == 1 ? "once, with no retry" : fmt::format("{} times", row.tries));
    }
    if (!base_) return "there is no earlier run of this suite on the branch to compare with";
    const auto there = db::find_case(database_, base_->id, row.key);
    const std::string_view what = failing_on_base_.contains(row.key)   ? "fails"
                                  : !there                             ? "does not exist"
                                  : there->outcome == Outcome::skipped ? "is skipped"
                                                                       : "passes";
    if (is_local(run_)) return fmt::format("it {} in the last local run of other files", what);
    return fmt::format("it {} at {}", what, db::find_run(database_, base_->run)->sha.substr(0, 7));
  }

 private:
  db::Database& database_;
  db::Run run_;
  std::optional<db::Suite> base_;
  std::unordered_map<CaseKey, std::vector<db::Flake>> flakes_;
  std::unordered_set<CaseKey> failing_on_base_;
};

Totals count(const db::Tally& tally, int attempt) {
  const auto if_it_is = [&](Outcome outcome) { return tally.outcome == outcome ? tally.count : 0; };
  return {.ran = tally.attempt == attempt ? tally.count - if_it_is(Outcome::again) : 0,
          .passed = if_it_is(Outcome::passed),
          .failed = if_it_is(Outcome::failed) + if_it_is(Outcome::again),
          .flaky = if_it_is(Outcome::flaky),
          .skipped = if_it_is(Outcome::skipped),
          .missing = if_it_is(Outcome::again)};
}

// What it held. And if it stopped early, with no other job to go on, all that nobody has run.
std::int64_t count_never_run(db::Database& database, const db::Suite& suite, const db::Share& share) {
  const auto held = std::ranges::count_if(load_keys(share.holding),
                                          [&](CaseKey key) { return !db::find_case(database, suite.id, key); });
  if (share.drained || db::open_shares(database, suite.id).size() > 1) return held;
  return std::max(held, suite.listed - db::count_cases(database, suite.id));
}

// The one that lasts longest.
const workflows::QuarantineEntry* entry_for(const workflows::Quarantine& quarantine, const std::string& name,
                                            const std::string& device) {
  const workflows::QuarantineEntry* found = nullptr;
  for (const auto& entry : quarantine) {
    if (entry.covers(name, device) && (found == nullptr || entry.expires > found->expires)) found = &entry;
  }
  return found;
}

void add_failures(SuiteReport& report, db::Database& database, const db::Suite& suite, const db::Share& share,
                  const workflows::Quarantine& quarantine) {
  const auto failures = db::cases_with(database, suite.id, Outcome::failed, share.seat);
  if (failures.empty()) return;
  const Judge judge{database, db::find_run(database, suite.run).value(), suite};
  const Time today = now();
  std::map<std::pair<bool, Judge::Verdict>, std::vector<CaseKey>> by_weight;
  for (const auto& failure : failures) {
    const auto* entry = entry_for(quarantine, failure.name, suite.device);
    const bool is_quarantined = entry != nullptr && !entry->has_expired(today);
    report.totals.quarantined += is_quarantined ? 1 : 0;
    by_weight[{is_quarantined, judge.verdict(failure.key)}].push_back(failure.key);
  }
  for (const auto& [weight, keys] : by_weight) {
    const auto [is_quarantined, verdict] = weight;
    report.verdicts[judge.name(verdict)] += std::ssize(keys);
    for (std::size_t i = 0; i < keys.size() && report.failures.size() < max_listed_cases; ++i) {
      const db::CaseRow row = db::find_case(database, suite.id, keys[i]).value();
      const auto* entry = entry_for(quarantine, row.name, suite.device);
      const std::string terms =
          entry == nullptr
              ? ""
              : fmt::format("{} {}, owner {}", is_quarantined ? "quarantined until" : "quarantine expired on",
                            entry->expires, entry->owner);
      report.failures.push_back(
          {row.name, row.reason, judge.name(verdict), judge.evidence(row), terms, row.output, row.reproduce});
    }
  }
}

}  // namespace

Totals& operator+=(Totals& sum, const Totals& more) {
  for (const auto count : {&Totals::ran, &Totals::passed, &Totals::failed, &Totals::flaky, &Totals::skipped,
                           &Totals::quarantined, &Totals::missing})
    sum.*count += more.*count;
  return sum;
}

Totals totals_of(std::span<const SuiteReport> reports) {
  Totals sum;
  for (const SuiteReport& report : reports) sum += report.totals;
  return sum;
}

void note_problem(db::Database& database, const db::Job& job, db::Id share, std::string_view problem) {
  if (!problem.empty())
    db::save_run_document(database, job.run, problem_document(share),
                          std::string{utf8_head(problem, max_problem_bytes)});
}

SuiteReport make_report(db::Database& database, const db::Job& job, const db::Share& share,
                        const workflows::Quarantine& quarantine) {
  const db::Suite suite = db::find_suite(database, share.suite);
  SuiteReport report{.framework = suite.framework,
                     .device = suite.device,
                     .note = share.note,
                     .problem = text_at(db::run_document(database, job.run, problem_document(share.id)), {}),
                     .was_cut_short = !share.drained};
  for (const db::Tally& tally : db::tally(database, suite.id, share.seat)) {
    const Totals totals = count(tally, job.attempt);
    report.totals += totals;
    if (tally.operator_name.empty()) continue;
    const bool has_room = report.operators.size() < max_operators || report.operators.contains(tally.operator_name);
    report.operators[has_room ? tally.operator_name : "others"] += totals;
  }
  const auto never_run = count_never_run(database, suite, share);
  report.totals += Totals{.failed = never_run, .missing = never_run};
  add_failures(report, database, suite, share, quarantine);
  for (const auto& flaky : db::cases_with(database, suite.id, Outcome::flaky, share.seat)) {
    if (report.flaky.size() < max_listed_cases) report.flaky.push_back(flaky.name);
  }
  return report;
}

std::vector<SuiteReport> reports_of(db::Database& database, db::Id job) {
  std::vector<SuiteReport> reports;
  for (const db::Share& share : db::shares_of_job(database, job)) {
    if (share.is_over()) reports.push_back(Json::parse(share.report).get<SuiteReport>());
  }
  return reports;
}

std::unordered_map<CaseKey, std::vector<db::Flake>> known_flakes(db::Database& database, const db::Run& run,
                                                                 const db::Suite& suite) {
  std::unordered_map<CaseKey, std::vector<db::Flake>> flakes;
  for (auto& flake : db::flakes_on(database, suite.series, base_of(run), git::branch_ref(run.default_branch),
                                   now() - memory_of_flakes))
    flakes[flake.key].push_back(std::move(flake));
  return flakes;
}

std::string store_keys(std::span<const CaseKey> keys) { return base64(protocol::pack_keys(keys)); }

std::vector<CaseKey> load_keys(std::string_view stored) { return protocol::unpack_keys(decode_base64(stored).value()); }

}  // namespace paddock::dispatch

#include "runners/dispatch/cases/queue.hpp"

#include <ranges>

namespace paddock::dispatch {
namespace {

using Outcome = db::CaseRow::Outcome;
using protocol::CaseResult;

constexpr int max_tries = 3;
constexpr std::size_t max_name_bytes = 4096;
constexpr std::size_t max_line_bytes = 400;
constexpr std::size_t max_command_bytes = 64 << 10;

// So many failures have one cause, and retrying them would only burn card time.
bool is_mass_failure(std::int64_t failed, std::int64_t listed) {
  return failed > 10 || (failed >= 5 && failed * 2 > listed);
}

Outcome outcome_of(const CaseResult& result, bool failed_before) {
  switch (result.outcome) {
    case CaseResult::Outcome::passed: return failed_before ? Outcome::flaky : Outcome::passed;
    case CaseResult::Outcome::flaky: return Outcome::flaky;
    case CaseResult::Outcome::skipped: return Outcome::skipped;
    case CaseResult::Outcome::failed: break;
  }
  return Outcome::failed;
}

// A retry or a rerun that skips has not passed.
void keep_failure(db::CaseRow& row, const db::CaseRow& failure) {
  row.outcome = Outcome::failed;
  row.reason = "it failed, and was skipped when run again; --full would accept the skip";
  row.output = failure.output;
  row.reproduce = failure.reproduce;
}

}  // namespace

SuiteQueue::SuiteQueue(db::Database& database, db::Suite suite)
    : database_(database),
      suite_(std::move(suite)),
      run_(db::find_run(database, suite_.run).value()),
      order_(db::case_times(database, suite_.series, history_scope())) {
  for (const CaseKey key : db::failed_before(database, suite_.subject)) failed_before_.insert(key);
  std::unordered_set<CaseKey> placed;
  int workers = 0;
  for (const db::Share& share : db::open_shares(database, suite_.id)) {
    for (const CaseKey key : load_keys(share.holding)) placed.insert(key);
    workers += share.workers;
  }
  total_ = started_ = std::ssize(placed) + db::count_cases_of_open_shares(database, suite_.id);
  for (const auto& failure : db::cases_with(database, suite_.id, Outcome::again)) {
    if (!placed.contains(failure.key)) for_seat_[failure.seat].push_back(failure.key);
  }
  for (const CaseKey key : db::keys_with_rows(database, suite_.id)) placed.insert(key);
  for (const auto& list : db::lists_of(database, suite_.id)) {
    for (const CaseKey key : load_keys(list)) {
      if (placed.insert(key).second) for_anyone_.push_back(key);
    }
  }
  order_.sort(for_anyone_, workers);
  total_ += std::ssize(for_anyone_);
  for (auto& [seat, line] : for_seat_) {
    order_.sort(line, workers);
    total_ += std::ssize(line);
  }
  suite_.listed = std::ssize(placed);
  database.save(suite_);
}

Result<protocol::ExchangeCases::Reply> SuiteQueue::exchange(const db::Job& job, db::Share share,
                                                            const protocol::ExchangeCases& request) {
  const bool is_only_reported = suite_.framework == "junit";
  if (is_only_reported) started_ += std::ssize(request.results);
  if (is_only_reported && std::cmp_greater(started_, protocol::max_cases))
    return fail("there are more than {} cases", protocol::max_cases);

  const auto stored = load_keys(share.holding);
  std::unordered_set<CaseKey> given{stored.begin(), stored.end()};
  for (const CaseResult& result : request.results) {
    const CaseKey key = protocol::key_of(result.name);
    if (given.erase(key) > 0 || is_only_reported) record(job, share, key, result);
  }
  std::vector<CaseKey> holding;
  for (const CaseKey key : request.holding) {
    if (given.erase(key) > 0) holding.push_back(key);
  }
  for (const CaseKey key : std::views::reverse(stored)) {
    if (given.contains(key)) put_back(share, key);
  }

  protocol::ExchangeCases::Reply reply{.total = total_, .started = started_};
  if (request.idle > 0 && !job.stopping) {
    CaseOrder::Line& own = for_seat_[share.seat];
    const int idle = std::min(request.idle, 2 * share.workers);
    reply.cases = own.empty()
                      ? order_.take(for_anyone_,
                                    {idle, share.workers,
                                     suite_.name.empty()
                                         ? 1
                                         : std::max(static_cast<int>(db::open_shares(database_, suite_.id).size()), 2)})
                      : order_.take(own, {idle, share.workers});
    started_ += std::ssize(reply.cases);
    share.drained = reply.cases.empty() && holding.empty();
    if (share.drained) reply.retries = choose_retries(share);
  }
  for (const auto* keys : {&reply.cases, &reply.retries}) holding.insert(holding.end(), keys->begin(), keys->end());
  share.holding = store_keys(holding);
  database_.save(share);
  return reply;
}

void SuiteQueue::record(const db::Job& job, const db::Share& share, CaseKey key, const CaseResult& result) {
  const bool failed_before = failed_before_.contains(key);
  db::CaseRow row{.suite = suite_.id,
                  .key = key,
                  .seat = share.seat,
                  .share = share.id,
                  .attempt = job.attempt,
                  .outcome = outcome_of(result, failed_before),
                  .milliseconds = std::clamp<std::int64_t>(result.milliseconds, 0, Duration{24h * 30}.count()),
                  .name = std::string{utf8_head(result.name, max_name_bytes)},
                  .operator_name = std::string{utf8_head(result.group, max_line_bytes)},
                  .reason = std::string{utf8_head(result.reason, max_line_bytes)},
                  .output = std::string{utf8_tail(result.output, protocol::max_case_output_bytes)},
                  .reproduce = std::string{utf8_head(result.reproduce, max_command_bytes)}};
  if (const auto earlier = failed_before ? db::find_case(database_, suite_.id, key) : std::nullopt) {
    if (earlier->share == share.id && earlier->tries >= result.tries) return;
    if (earlier->share == share.id) row.tries = earlier->tries + 1;
    if (row.outcome == Outcome::skipped && earlier->outcome != Outcome::skipped) keep_failure(row, *earlier);
  }
  database_.save(row);

  if (row.outcome == Outcome::failed && failed_before_.insert(key).second)
    db::note_failure(database_, suite_.subject, key, job.id);
  if (row.outcome == Outcome::flaky)
    database_.save(
        db::Flake{suite_.series, key, run_.sha, run_.repository, run_.pull, run_.pull == 0 ? run_.ref : "", now()});
  if (suite_.framework != "junit" && order_.learn(key, row.milliseconds, row.outcome != Outcome::failed))
    db::note_case_time(database_, suite_.series, history_scope(), key, row.milliseconds);
}

void SuiteQueue::put_back(const db::Share& share, CaseKey key) {
  const auto row = db::find_case(database_, suite_.id, key);
  if (row && row->outcome != Outcome::again) return;  // A retry, whose failure stands.
  (row ? for_seat_[share.seat] : for_anyone_).push_front(key);
  --started_;
}

std::vector<CaseKey> SuiteQueue::choose_retries(const db::Share& share) const {
  const auto failed = db::count_cases(database_, suite_.id, Outcome::failed);
  if (failed == 0 || is_mass_failure(failed, suite_.listed)) return {};
  const auto flakes = known_flakes(database_, run_, suite_);
  std::vector<CaseKey> retries;
  for (const auto& failure : db::cases_with(database_, suite_.id, Outcome::failed, share.seat)) {
    if (failure.tries < max_tries && flakes.contains(failure.key)) retries.push_back(failure.key);
  }
  return retries;
}

}  // namespace paddock::dispatch

#include "runners/dispatch/fleet/waits.hpp"

#include "base/text/markdown.hpp"

namespace paddock::dispatch {
namespace {

using Kind = Outlook::Kind;
constexpr auto failure = db::Job::Conclusion::failure;

// So that a long queue's checks do not hold up assignments.
constexpr int checks_at_a_time = 8;
constexpr Duration pause_between_checks = 25ms;

std::string_view for_forks(const Demand& demand) { return demand.fork ? " that takes forks' jobs" : ""; }

}  // namespace

Waits::Waits(const Executor& loop, db::Database& database, Runs& runs, const Scheduler& scheduler, WaitLimits limits)
    : database_(database), runs_(runs), scheduler_(scheduler), limits_(limits) {
  limits_.unmatched = std::min(limits_.unmatched, limits_.any);
  spawn_repeating(loop, std::min<Duration>(limits_.unmatched / 4, 1s), [this] { return review(); });
  spawn_repeating(loop, 200ms, [this] { return refresh_checks(); });
}

Check Waits::explain(const Demand& demand) {
  if (!told_.contains(demand)) told_[demand] = {scheduler_.outlook(demand), scheduler_.outlook(demand)};
  const Outlook& outlook = told_[demand].outlook;
  const std::string wanted = describe(demand.requirement());
  const std::string runner = fmt::format("runner with {}{}", markdown::code(wanted), for_forks(demand));
  const std::string example = markdown::code_block(utf8_head(outlook.detail, 1000));
  switch (outlook.kind) {
    case Kind::busy:
      return {.title = "Waiting for a runner", .summary = fmt::format("It waits for its turn on a {}.\n", runner)};
    case Kind::out_of_service:
      return {.title = "Waiting for a runner to return to service",
              .summary = fmt::format("Each {} is out of service, or short of working cards.\n\n{}", runner, example)};
    case Kind::offline:
      return {.title = "Waiting for a runner to connect",
              .summary = fmt::format("No {} is connected.\n\n{}", runner, example)};
    case Kind::impossible: break;
  }
  return {.title = "No known runner can take this job",
          .summary = fmt::format("There is no {}. Check `runs-on`. Unless one enrols within {}, the job fails.\n",
                                 runner, format_duration(limits_.unmatched))};
}

Task<> Waits::review() {
  notice_changes();
  co_await end_overdue();
}

// Each check costs a call to GitHub, so a change must be seen twice. After a restart, what was told is unknown.
void Waits::notice_changes() {
  auto earlier = std::exchange(told_, {});
  for (const Demand& demand : scheduler_.demands()) {
    const Outlook outlook = scheduler_.outlook(demand);
    Told& told = told_[demand] =
        earlier.try_emplace(demand, Told{{Kind::busy, "unknown"}, {Kind::busy, "unknown"}}).first->second;
    if (std::exchange(told.last_seen, outlook) != outlook || outlook == told.outlook) continue;
    told = {outlook, outlook};
    for (const db::Id job : scheduler_.jobs_with(demand)) outdated_.insert(job);
  }
}

Task<> Waits::end_overdue() {
  for (const auto& claim : db::claims_waiting_since(database_, now() - limits_.any)) {
    runs_.conclude(claim.job, failure,
                   fmt::format("Its concurrency group did not become free in {}.", format_duration(limits_.any)));
  }
  for (const auto& job : db::jobs_queued_before(database_, now() - limits_.any)) co_await give_up(job.id, limits_.any);
  for (const auto& [demand, told] : std::map{told_}) {
    if (told.outlook.kind != Kind::impossible || told.last_seen != told.outlook ||
        Clock::now() - told.since < limits_.unmatched)
      continue;
    for (const db::Id id : scheduler_.jobs_with(demand)) {
      if (scheduler_.outlook(demand).kind != Kind::impossible) break;
      co_await give_up(id, limits_.unmatched);
    }
  }
}

// A large run's jobs are all due at once, so other work gets a turn after each.
Task<> Waits::give_up(db::Id id, Duration limit) {
  const auto job = db::find_queued_job(database_, id);
  if (!job || !job->is_queued || now() - job->queued_at < limit) co_return;
  const Demand demand{job->runs_on, job->fork};
  runs_.conclude(id, failure,
                 fmt::format("No runner with {}{} took this job in {}. {}", describe(demand.requirement()),
                             for_forks(demand), format_duration(limit), scheduler_.outlook(demand).detail));
  co_await sleep_for(1ms);
}

Task<> Waits::refresh_checks() {
  while (!outdated_.empty()) {
    database_.transaction([&] {
      for (int i = 0; i < checks_at_a_time && !outdated_.empty(); ++i)
        runs_.show_again(outdated_.extract(outdated_.begin()).value());
    });
    co_await sleep_for(pause_between_checks);
  }
}

}  // namespace paddock::dispatch

#include "runners/dispatch/fleet/fleet.hpp"

#include <spdlog/spdlog.h>

#include "db/group_commit.hpp"
#include "db/runners.hpp"
#include "runners/dispatch/fleet/clusters.hpp"

namespace paddock::dispatch {
namespace {

using db::Job;

// After this long away, a runner no longer counts as one that could take a job.
constexpr Duration memory_of_runners = 24h * 7;

Duration look_interval(Duration lease) { return std::min<Duration>(lease / 4, 1s); }

}  // namespace

Fleet::Fleet(const Executor& loop, db::Database& database, const db::Logs& logs, Runs& runs, JobCalls& calls,
             FleetOptions options)
    : loop_(loop),
      database_(database),
      logs_(logs),
      runs_(runs),
      calls_(calls),
      options_(std::move(options)),
      changed_(loop),
      clusters_(std::make_shared<Clusters>(*this)) {
  // The change may yet be rolled back, so the row is read again afterwards.
  runs_.observe([this](const Job& job) {
    if (job.is_call || job.status == Job::Status::waiting) return;
    changed_jobs_.insert(job.id);
    changed_.notify();
  });
  for (const auto& job : db::jobs_queued_before(database_, Time::max())) scheduler_.add(ticket_for(job));
  spawn_repeating(loop, 1s, [this] { return schedule(); });
  if (options_.local) return;

  db::note_all_disconnected(database_);
  holds_ = db::all_holds(database_);
  for (const auto& runner : db::all_runners(database_)) {
    if (runner.revoked) continue;
    scheduler_.set_host(runner.id, Json::parse(runner.offer).get<protocol::Offer>(), false);
    offline_since_[runner.id] = runner.seen_at;
  }
  // After our own restart, each running job has one whole lease for its runner to come back.
  for (const Job& job : db::jobs_on_runners(database_)) absent_since_[job.id] = Clock::now();
  spawn_repeating(loop, look_interval(options_.lease), [this] { return enforce_leases(); });
}

const protocol::Offer* Fleet::offer_of(db::Id runner) const {
  const auto session = sessions_.find(runner);
  return session == sessions_.end() ? nullptr : &session->second->offer;
}

void Fleet::notice_holds() {
  auto holds = db::all_holds(database_);
  if (holds == holds_) return;
  holds_ = std::move(holds);
  for (const auto& [runner, session] : sessions_) {
    if (runner >= 0) scheduler_.set_host(runner, with_holds(session->offer, holds_), true);
  }
  changed_.notify();
}

Ticket Fleet::ticket_for(const db::QueuedJob& job) const {
  Ticket ticket{job.id, {job.runs_on, job.fork}, job.owner, job.is_rerun, Duration{job.path_milliseconds}};
  if (options_.local) {
    const auto wanted = ticket.demand.requirement();
    ticket.demand.runs_on = dump_json(workflows::Requirement{.device = wanted.device, .cards = wanted.cards});
  }
  return ticket;
}

Task<> Fleet::schedule() {
  for (;;) {
    if (!changed_jobs_.empty()) {
      const db::Id job = *changed_jobs_.begin();
      follow(job);
      continue;
    }
    if (!options_.local) notice_holds();  // The command line on this host stores them from another process.
    if (const auto grant = scheduler_.next()) {
      assign(*grant);
    } else {
      if (!releases_.empty()) db::wait_for_disk(database_);
      send_releases();
      if (options_.local && !sessions_.empty()) end_what_this_host_cannot_run();
      if (changed_jobs_.empty()) co_await changed_.wait();
    }
  }
}

// Brings the scheduler, and any runner that must stop the job, into line with its row.
void Fleet::follow(db::Id id) {
  const auto job = db::find_queued_job(database_, id);
  const bool is_in_cluster = clusters_->follow(id);
  changed_jobs_.erase(id);
  if (!job || !job->is_queued || is_in_cluster) {
    scheduler_.remove(id);
    if (!job || !job->stopping) return;
    const Job row = db::find_job(database_, id).value();
    if (const auto holder = sessions_.find(row.runner_id); holder != sessions_.end())
      holder->second->send(protocol::Cancel{row.lease});
  } else if (const auto wanted = Demand{job->runs_on}.requirement(); !wanted.is_for_another_system()) {
    scheduler_.add(ticket_for(*job));
  } else if (options_.local) {
    runs_.conclude(id, Job::Conclusion::skipped, fmt::format("It needs {}, which this host lacks.", describe(wanted)));
  } else {
    runs_.conclude(id, Job::Conclusion::failure,
                   "Paddock's runners are Linux. Keep jobs for Windows and macOS in .github/workflows.");
  }
}

void Fleet::assign(const Scheduler::Grant& grant) {
  Session& session = *sessions_.at(grant.host);
  const Ticket ticket = ticket_for(db::find_queued_job(database_, grant.job).value());
  try {
    if (!session.offer.engine.empty()) {
      clusters_->submit(session, ticket, grant.cards);
    } else if (auto assignment =
                   runs_.assign(grant.job, {session.runner, session.offer.name, session.instance, grant.cards})) {
      scheduler_.hold(grant.host, assignment->lease, grant.cards, &ticket);
      session.held[assignment->lease] = grant.job;
      send_releases();
      session.send(std::move(*assignment));
    }
  } catch (const db::StorageError&) {
    throw;
  } catch (const std::exception& error) {
    runs_.conclude(grant.job, Job::Conclusion::failure,
                   fmt::format("The server could not assign it: {}", error.what()));
  }
  scheduler_.remove(grant.job);
}

void Fleet::send_releases() {
  for (const auto& [channel, release] : std::exchange(releases_, {})) channel->send(encode(release));
}

// A device that the host lacks skips a job. One that it has, but that is unwell, fails it.
void Fleet::end_what_this_host_cannot_run() {
  for (const Demand& demand : scheduler_.demands()) {
    const Outlook outlook = scheduler_.outlook(demand);
    if (outlook.kind == Outlook::Kind::busy) continue;
    const bool is_lacking = outlook.kind == Outlook::Kind::impossible;
    const std::string why = is_lacking
                                ? fmt::format("It needs {}, which this host lacks.", describe(demand.requirement()))
                                : fmt::format("It cannot run on {}.", outlook.detail);
    for (const db::Id job : scheduler_.jobs_with(demand))
      runs_.conclude(job, is_lacking ? Job::Conclusion::skipped : Job::Conclusion::failure, why);
  }
}

Task<> Fleet::enforce_leases() {
  notice_holds();
  // Time in which we ourselves stood still is not held against any runner.
  const auto late = Clock::now() - std::exchange(last_look_, Clock::now()) - look_interval(options_.lease);
  const auto is_overdue = [&](Clock::time_point& since) {
    if (late > look_interval(options_.lease)) since = std::min(since + late, last_look_);
    return last_look_ - since > options_.lease;
  };

  std::vector<db::Id> silent;
  for (const auto& [runner, session] : sessions_) {
    if (is_overdue(session->heard_at)) silent.push_back(runner);
  }
  for (const db::Id runner : silent) part_with(runner, "it was silent for a whole lease");

  for (const db::Id runner : db::revoked_runners(database_)) {
    if (sessions_.contains(runner)) {
      sessions_[runner]->send(protocol::Refuse{std::string{protocol::revoked_message}});
      part_with(runner, "it was revoked");
    }
    if (!offline_since_.contains(runner)) continue;
    for (const Job& job : db::jobs_on_runner(database_, runner)) runs_.take_back(job.id, {"Its runner was revoked."});
    offline_since_[runner] = Time{};
  }

  clusters_->take_back_from_absent();
  for (auto job = absent_since_.begin(); job != absent_since_.end();) {
    const bool is_lost = is_overdue(job->second);
    if (is_lost) runs_.take_back(job->first, {"Its runner stopped answering.", true});
    job = is_lost ? absent_since_.erase(job) : std::next(job);
  }

  std::erase_if(offline_since_, [&](const auto& runner) {
    const bool is_forgotten = now() - runner.second > memory_of_runners;
    if (is_forgotten) scheduler_.forget_host(runner.first);
    return is_forgotten;
  });
  co_return;
}

}  // namespace paddock::dispatch

#pragma once

#include "base/async/channel.hpp"
#include "runners/dispatch/calls/job_calls.hpp"
#include "runners/dispatch/fleet/holds.hpp"
#include "runners/dispatch/fleet/waits.hpp"

namespace paddock::dispatch {

struct FleetOptions {
  Duration lease = 60s;
  // For a local run: groups and labels are ignored, nothing is enrolled, and no job waits for what its host lacks.
  bool local = false;
  std::function<void(db::Id job, std::string_view bytes)> on_log;
};

// The connected runners: gives them queued jobs, takes their logs and results, and takes jobs back from silent ones.
class Fleet {
 public:
  Fleet(const Executor& loop, db::Database& database, const db::Logs& logs, Runs& runs, JobCalls& calls,
        FleetOptions options);

  // Talks to a runner that was admitted, until it goes away.
  Task<> serve(ChannelPtr channel, std::string credential, bool is_for_one_job = false);
  std::size_t size() const { return sessions_.size(); }
  const Scheduler& scheduler() const { return scheduler_; }
  // As the runner gives it; null unless it is connected.
  const protocol::Offer* offer_of(db::Id runner) const;
  // Takes up what operators have drained or withdrawn.
  void notice_holds();
  // For a queued job that was handed to a cluster: what its engine says.
  std::optional<Check> word_from_cluster(db::Id job) const;

 private:
  using Clock = std::chrono::steady_clock;
  class Clusters;

  struct Session {
    db::Id runner = 0;  // Negative for a cluster's one-job runner.
    ChannelPtr channel;
    std::string instance;
    protocol::Offer offer;
    // Jobs by lease, with 0 for one that is not this runner's. Each stays until the runner says that it has stopped.
    std::map<std::string, db::Id> held;
    Clock::time_point heard_at = Clock::now();

    void send(const protocol::Message& message) const { channel->send(protocol::encode(message)); }
  };

  // In sessions.cpp.
  Result<std::shared_ptr<Session>> greet(ChannelPtr channel, const std::string& credential, protocol::Hello hello);
  void adopt_jobs(Session& session, const std::map<std::string, protocol::Cards>& held);
  void part_with(db::Id runner, const std::string& why);
  void take_offer(Session& session, protocol::Offer offer);
  Result<> handle(Session& session, protocol::Message message);
  Task<> answer(ChannelPtr channel, protocol::Call call, bool runner_is_exposed);

  // In fleet.cpp.
  Ticket ticket_for(const db::QueuedJob& job) const;
  Task<> schedule();
  void follow(db::Id id);
  void assign(const Scheduler::Grant& grant);
  void send_releases();
  void end_what_this_host_cannot_run();
  Task<> enforce_leases();

  Executor loop_;
  db::Database& database_;
  const db::Logs& logs_;
  Runs& runs_;
  JobCalls& calls_;
  FleetOptions options_;
  Scheduler scheduler_;
  std::vector<db::Hold> holds_;
  Signal changed_;
  std::map<db::Id, std::shared_ptr<Session>> sessions_;  // By runner.
  std::set<db::Id> changed_jobs_;
  // A runner keeps a result until it is on our disk. It gets there with the next assignment, if there is one.
  std::vector<std::pair<ChannelPtr, protocol::Release>> releases_;
  std::map<db::Id, Clock::time_point> absent_since_;  // By job, for those whose runner is not connected.
  std::map<db::Id, Time> offline_since_;              // By runner.
  Clock::time_point last_look_ = Clock::now();
  std::shared_ptr<Clusters> clusters_;
};

}  // namespace paddock::dispatch

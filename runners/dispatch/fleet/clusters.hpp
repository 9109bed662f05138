#pragma once

#include "db/submissions.hpp"
#include "runners/dispatch/fleet/fleet.hpp"

namespace paddock::dispatch {

// The jobs that were handed to clusters. Each stays queued, and holds a slot of the cluster's runner, until its
// one-job runner connects. That one is known by its submission, and is in neither the roster nor the scheduler.
class Fleet::Clusters {
 public:
  explicit Clusters(Fleet& fleet);

  // For a cluster's runner.
  void welcome(Session& cluster);
  void submit(Session& cluster, const Ticket& ticket, const protocol::Cards& cards);
  void hear(const Session& cluster, const protocol::Standing& standing);

  Result<std::shared_ptr<Session>> greet(ChannelPtr channel, const std::string& credential, protocol::Hello hello);

  // Ends the submission of a job that is over. True if the job still waits in an engine.
  bool follow(db::Id id);
  // Takes back what waits in the engine of a runner that is gone, and all from one that was revoked.
  void take_back_from_absent();

  // Its text is the engine's own, and is no Markdown.
  std::optional<Check> word_on(db::Id job) const;

 private:
  struct Entry {
    db::Submission row;
    protocol::Submit request;
    protocol::Offer offer;
    std::string trouble;  // Why its one-job runner could not work.

    db::Id one_job_runner() const { return -row.id; }
  };
  struct Word {
    std::string engine;
    std::string text;
    bool is_refusal = false;

    bool operator==(const Word&) const = default;
  };

  Entry& remember(db::Submission row);
  void start(Session& session, const Entry& entry);
  void withdraw(db::Id job);
  void tell(db::Id job, Word word);

  Fleet& fleet_;
  std::map<db::Id, Entry> entries_;  // These two are by job.
  std::map<db::Id, Word> words_;     // A refusal outlasts its submission, so that checks hold still between tries.
  std::map<std::string, db::Id> jobs_by_name_;
  Time started_at_ = now();
};

}  // namespace paddock::dispatch

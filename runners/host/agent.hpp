#pragma once

#include <map>
#include <memory>
#include <optional>

#include "base/async/channel.hpp"
#include "runners/host/card_pool.hpp"
#include "runners/host/job_process.hpp"
#include "runners/host/machine.hpp"

namespace paddock::host {

// The runner's side of the protocol. Its jobs go on between connections, and it keeps what it could not yet deliver.
class Agent {
 public:
  // Claims the work folder and clears it of an earlier runner's jobs. Fails if the sandbox cannot start.
  static Result<std::unique_ptr<Agent>> create(Services services);

  // Works for the server until the connection ends, and says why it did. Only a refusal is not transient.
  Task<Error> serve(ChannelPtr channel);

  // From now on, looks after its cards and its disk on timers.
  void watch();
  // Takes no more jobs.
  void drain();

  // Has the server give our jobs to others at once. The process must then end, which ends them here.
  Task<> say_goodbye();

  // Ends once no job is left, nor any job's folder.
  Task<> idle();

 private:
  struct Job {
    protocol::Cards cards;
    std::unique_ptr<JobProcess> process;
    std::optional<protocol::Finish> finish;
    // On this connection. Until the server says how much it has, nothing is sent.
    std::optional<std::int64_t> sent = 0;
    std::int64_t stored = 0;
    bool finish_sent = false;
  };

  Agent(Services services, File claim);

  Result<> settle_offer();
  protocol::Offer offer();
  Room look_at_disk();
  void announce();
  Task<> look_around();
  Task<> try_starting_jobs();
  void send(const protocol::Message& message);
  void handle(protocol::Message message);
  void begin(protocol::Assign assignment);
  Task<> run(protocol::Assign assignment, std::vector<devices::Device> cards);
  void deliver(const std::string& lease);
  Task<> clean_up(fs::path folder);

  Services services_;
  File claim_;
  Mirrors mirrors_;
  CardPool cards_;
  std::string instance_;
  std::string announced_;  // The offer, as the server last heard it.
  std::chrono::steady_clock::time_point heard_at_;
  std::chrono::steady_clock::time_point disk_was_full_at_;
  bool draining_ = false;
  bool slots_follow_cards_ = false;
  std::string breakdown_;  // Why no job can start here.
  ChannelPtr channel_;
  std::map<std::string, Job> jobs_;  // By lease.
  int folders_ = 0;
  bool has_worked_ = false;  // Since it was last idle.
  Signal folder_removed_;
  Signal goodbye_heard_;
  Gate trial_;
};

}  // namespace paddock::host

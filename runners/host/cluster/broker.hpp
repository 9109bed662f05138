#pragma once

#include <boost/asio/thread_pool.hpp>

#include "base/async/channel.hpp"
#include "runners/host/cluster/engine.hpp"
#include "runners/host/cluster/one_job.hpp"

namespace paddock::cluster {

// A cluster's runner: keeps the engine's jobs in line with what the server wants, and tells it what the engine says.
// It stores nothing. The server names what is wanted on each connection, and the engine what exists.
class Broker {
 public:
  // `order` is what all jobs have in common.
  Broker(const Executor& loop, protocol::Offer offer, std::unique_ptr<Engine> engine, Order order, Duration poll);

  // Works for the server until the connection ends, and says why it did. Only a refusal is not transient.
  Task<Error> serve(ChannelPtr channel);

 private:
  using Clock = std::chrono::steady_clock;

  struct Job {
    protocol::Submit request;
    EngineJob seen;
    Clock::time_point submitted_at = Clock::time_point::max();  // No list from before then can speak for it.
    std::optional<Clock::time_point> remove_at;                 // Set once it is not wanted.
    std::string told;
  };
  // Requests of one shape go to other runners for a while after one has failed.
  struct Pause {
    int failures = 0;
    std::optional<double> refused_minutes;  // The timeout of a request that the engine refused outright.
  };

  void send(const protocol::Message& message);
  void handle(protocol::Message message);
  void keep(const protocol::Keep& wanted);
  void let_go(const std::string& name, Duration grace);

  Task<> submit(protocol::Submit request);
  void give_up(Job& job, const std::string& words);
  Task<> end_pause(std::string shape, Duration length);

  Task<> poll();
  void reconcile(const std::vector<EngineJob>& listed, Clock::time_point asked_at);
  Task<> sweep();

  Executor loop_;
  protocol::Offer offer_;
  std::unique_ptr<Engine> engine_;
  Order order_;
  Duration poll_;
  std::string instance_;
  asio::thread_pool threads_;
  Gate submitting_;
  Signal sweep_due_;
  ChannelPtr channel_;
  bool knows_wanted_ = false;  // On this connection.
  Clock::time_point heard_at_;
  Clock::time_point listed_at_;
  std::map<std::string, Job> jobs_;      // By name.
  std::map<std::string, Pause> pauses_;  // By shape.
};

}  // namespace paddock::cluster

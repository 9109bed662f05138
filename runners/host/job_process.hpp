#pragma once

#include <boost/asio/posix/stream_descriptor.hpp>
#include <functional>

#include "base/async/channel.hpp"
#include "runners/host/containers/keeper.hpp"
#include "runners/host/mirrors.hpp"
#include "runners/host/sandbox.hpp"

namespace paddock::host {

// One job's worker, seen from the runner. Its output is kept in the job's folder until the server has it.
class JobProcess {
 public:
  JobProcess(const Services& services, Mirrors& mirrors, JobFolder folder, ServerLine server,
             std::function<void()> on_output);

  // Ends once every process of the job has, and all their output is in the log.
  Task<protocol::Finish> run(protocol::Assign job, std::vector<devices::Device> cards);
  void cancel();
  bool was_cancelled() const { return cancelled_; }
  bool gave_result() const { return gave_result_; }

  ServerLine& server() { return server_; }
  const JobFolder& folder() const { return folder_; }
  std::int64_t log_size() const { return log_size_; }
  Result<std::string> read_log(std::int64_t offset, std::size_t most) const;

 private:
  using Clock = std::chrono::steady_clock;

  Task<Result<protocol::Finish>> supervise(protocol::Assign job, std::span<const devices::Device> cards);
  Result<pid_t> start(std::span<const devices::Device> cards, bool fork);
  Task<std::optional<protocol::Finish>> converse();
  Task<> answer(protocol::Call call);
  Task<protocol::Answer> get_commit(Json arguments);
  Task<bool> copy_output();
  Task<bool> kill_if_stuck(pid_t process);

  const Services& services_;
  Mirrors& mirrors_;
  JobFolder folder_;
  ServerLine server_;
  std::function<void()> on_output_;
  asio::posix::stream_descriptor output_;
  ChannelPtr control_;
  containers::KeeperProcess keeper_;
  File log_;
  std::int64_t log_size_ = 0;
  std::string log_error_;
  std::string repository_id_;
  Clock::time_point deadline_;
  Signal deadline_changed_;
  Signal call_answered_;
  int calls_under_way_ = 0;
  int checkouts_ = 0;
  bool cancelled_ = false;
  bool ended_ = false;
  bool gave_result_ = false;
};

}  // namespace paddock::host

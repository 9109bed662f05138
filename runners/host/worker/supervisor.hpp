#pragma once

#include <poll.h>

#include <chrono>
#include <optional>

#include "base/system/process.hpp"
#include "base/time.hpp"
#include "runners/host/worker/log.hpp"
#include "runners/protocol/calls.hpp"

namespace paddock::host {

// All of a worker's waiting: for a step's process, its output, and word from the runner.
// If the runner goes away, it kills every process of the job and exits.
class Supervisor {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Supervisor(Log& log);

  protocol::Assign await_assignment();
  void send(const protocol::Message& message);

  // A cancellation ends the call or process that is under way when it comes, but not those started after it.
  Result<protocol::Answer> call(protocol::Call call, Clock::time_point deadline);
  Result<> run(Launch launch, Clock::time_point deadline);
  bool cancelled();
  // A process that prints nothing for this long is stopped; 0 for never.
  void limit_silence(Duration limit) { silence_limit_ = limit; }

  // For a step that runs processes of its own. A new call gives up on the last.
  void begin_call(protocol::Call call);
  std::optional<protocol::Answer> take_answer();
  // Returns early for word from the runner, a child's end, or one of these.
  void wait_until(Clock::time_point time, std::vector<pollfd> sources = {});
  bool has_heard_cancel() const { return cancelled_; }

  // For work that another process does, writing to steps_output(). It fails as run() does.
  Result<> await_readable(const File& source, Clock::time_point deadline, bool limit_silence);
  int steps_output() const { return steps_output_.descriptor(); }

  // Ends what the steps left running, and logs its last words.
  void end_job();

 private:
  Result<> why_stopped(bool was_cancelled, Clock::time_point deadline) const;
  void read_control();
  void copy_output();

  Log& log_;
  File control_;
  File child_signals_;
  File output_;
  File steps_output_;
  std::string unparsed_;
  std::optional<protocol::Assign> assignment_;
  std::optional<protocol::Answer> answer_;
  Duration silence_limit_{0};
  Clock::time_point last_output_;
  std::int64_t calls_ = 0;
  bool cancelled_ = false;
};

}  // namespace paddock::host

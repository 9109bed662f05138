#include "runners/host/worker/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/async/socket_channel.hpp"
#include "runners/host/worker/control.hpp"

namespace paddock::host {
namespace {

constexpr Duration time_to_stop = 5s;  // Between SIGTERM and SIGKILL.

using Block = std::array<char, 65536>;

}  // namespace

Supervisor::Supervisor(Log& log) : log_(log), control_(control_descriptor) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  child_signals_ = File{::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)};
  std::tie(output_, steps_output_) = make_pipe().value();
}

protocol::Assign Supervisor::await_assignment() {
  while (!assignment_) wait_until(Clock::now() + 1h);
  return std::move(*assignment_);
}

void Supervisor::send(const protocol::Message& message) {
  std::ignore = control_.write(frame_message(encode(message)));  // A runner that has gone is noticed on reading.
}

Result<protocol::Answer> Supervisor::call(protocol::Call call, Clock::time_point deadline) {
  const bool was_cancelled = cancelled_;
  begin_call(std::move(call));
  for (;;) {
    if (auto answer = take_answer()) return std::move(*answer);
    if (cancelled_ != was_cancelled) return fail("the job was cancelled");
    if (Clock::now() >= deadline) return fail("the server did not answer in time");
    wait_until(deadline);
  }
}

void Supervisor::begin_call(protocol::Call call) {
  call.number = ++calls_;
  send(std::move(call));
}

std::optional<protocol::Answer> Supervisor::take_answer() {
  if (!answer_ || answer_->number != calls_) return std::nullopt;
  return std::exchange(answer_, std::nullopt);
}

bool Supervisor::cancelled() {
  wait_until(Clock::now());
  return cancelled_;
}

Result<> Supervisor::run(Launch launch, Clock::time_point deadline) {
  launch.descriptors = {steps_output_.descriptor(), steps_output_.descriptor()};
  TRY_SET(const pid_t process, start_process(launch));
  const bool was_cancelled = cancelled_;
  Result<> outcome;
  last_output_ = Clock::now();
  int status = 0;
  for (pid_t ended = 0; ended != process;) {
    ended = ::waitpid(-1, &status, WNOHANG);  // Orphans of the job come to us too.
    if (ended != 0) continue;
    const auto silent_at = outcome && silence_limit_ > 0ms ? last_output_ + silence_limit_ : deadline;
    if (Clock::now() >= std::min(deadline, silent_at) || (outcome && cancelled_ != was_cancelled)) {
      ::kill(-process, outcome ? SIGTERM : SIGKILL);
      if (outcome) outcome = why_stopped(was_cancelled, deadline);
      deadline = Clock::now() + time_to_stop;
    } else {
      wait_until(std::min(deadline, silent_at));
    }
  }
  if (!outcome) ::kill(-process, SIGKILL);
  copy_output();
  if (outcome && exit_code(status) != 0) return fail("exit code {}", exit_code(status));
  return outcome;
}

Result<> Supervisor::await_readable(const File& source, Clock::time_point deadline, bool limit_silence) {
  const bool was_cancelled = cancelled_;
  last_output_ = Clock::now();
  for (pollfd ready{source.descriptor(), POLLIN}; ::poll(&ready, 1, 0) <= 0;) {
    const auto silent_at = limit_silence && silence_limit_ > 0ms ? last_output_ + silence_limit_ : deadline;
    if (cancelled_ != was_cancelled || Clock::now() >= std::min(deadline, silent_at))
      return why_stopped(was_cancelled, deadline);
    wait_until(std::min(deadline, silent_at), {ready});
  }
  copy_output();
  return {};
}

Result<> Supervisor::why_stopped(bool was_cancelled, Clock::time_point deadline) const {
  if (cancelled_ != was_cancelled) return fail("the job was cancelled");
  if (Clock::now() >= deadline) return fail("it ran out of time");
  return fail("it printed nothing for {}, the runner's silence-seconds", format_duration(silence_limit_));
}

void Supervisor::end_job() {
  kill_descendants();
  copy_output();
  log_.flush();
}

void Supervisor::wait_until(Clock::time_point time, std::vector<pollfd> sources) {
  sources.insert(
      sources.begin(),
      {{output_.descriptor(), POLLIN}, {control_.descriptor(), POLLIN}, {child_signals_.descriptor(), POLLIN}});
  const auto left = std::clamp<Duration>(std::chrono::ceil<Duration>(time - Clock::now()), 0ms, 1h);
  if (::poll(sources.data(), sources.size(), static_cast<int>(left.count())) <= 0) return;
  if (sources[0].revents != 0) copy_output();
  if (sources[1].revents != 0) read_control();
  if (signalfd_siginfo signal; sources[2].revents != 0) std::ignore = ::read(sources[2].fd, &signal, sizeof signal);
}

void Supervisor::read_control() {
  Block block;
  const auto count = ::read(control_.descriptor(), block.data(), block.size());
  if (count <= 0) {
    kill_descendants();
    std::_Exit(1);
  }
  unparsed_.append(block.data(), count);
  while (const auto bytes = take_framed_message(unparsed_).value()) {
    auto message = protocol::decode(*bytes).value();
    if (auto* assignment = std::get_if<protocol::Assign>(&message)) assignment_ = std::move(*assignment);
    if (auto* answer = std::get_if<protocol::Answer>(&message)) answer_ = std::move(*answer);
    if (std::holds_alternative<protocol::Cancel>(message)) cancelled_ = true;
  }
}

// Only what is there now, as a background process may never stop writing.
void Supervisor::copy_output() {
  int waiting = 0;
  ::ioctl(output_.descriptor(), FIONREAD, &waiting);
  Block block;
  while (waiting > 0) {
    const auto count = ::read(output_.descriptor(), block.data(), block.size());
    if (count <= 0) return;
    log_.write({block.data(), static_cast<std::size_t>(count)});
    last_output_ = Clock::now();
    waiting -= static_cast<int>(count);
  }
}

}  // namespace paddock::host

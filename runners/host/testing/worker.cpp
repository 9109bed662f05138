#include "runners/host/testing/worker.hpp"

#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace paddock::testing {
namespace {

constexpr Duration time_to_stop = 2s;  // Between SIGTERM and SIGKILL.
constexpr std::size_t max_listing_bytes = std::size_t{1} << 30;

class Listing final : public Worker {
 public:
  using Worker::start;
  using Worker::Worker;

  Result<std::string> text;

 private:
  void on_line(std::string_view line) override {
    output_.add(line);
    if (text && text->append(line).size() > max_listing_bytes) text = fail("the list of cases is over 1 GB");
  }

  void on_exit(const Exit& exit) override {
    if (exit.is_clean()) return;
    kill_group();
    text = fail("the cases could not be listed: {}\n{}", exit.reason, output_.text());
  }
};

}  // namespace

void Tail::add(std::string_view bytes) {
  text_ += bytes;
  if (text_.size() > 2 * max_bytes) text_.erase(0, text_.size() - max_bytes);
}

Worker::~Worker() {
  if (!ended_) kill_group();
}

Result<> Worker::start(Launch launch, const File* socket) {
  TRY_SET(auto pipe, make_pipe());
  launch.descriptors = {pipe.second.descriptor(), pipe.second.descriptor()};
  if (socket != nullptr) launch.descriptors.push_back(socket->descriptor());
  TRY_SET(process_, start_process(launch));
  pipe_ = std::move(pipe.first);
  leave_case();
  return {};
}

void Worker::watch(std::vector<pollfd>& sources) const { sources.push_back({pipe_.descriptor(), POLLIN}); }

void Worker::advance() {
  if (ended_ || process_ == 0) return;
  // First, so that all that an ended process wrote is read below.
  int status = 0;
  const bool has_exited = ::waitpid(process_, &status, WNOHANG) == process_;
  read_output();
  if (has_exited) pass_line_on();
  if (!timed_out_) on_advance();
  if (has_exited && !ended_) {
    ended_ = true;
    on_exit(describe_exit(status));
  } else if (!ended_ && Clock::now() >= deadline_) {
    ::kill(-process_, SIGTERM);
    deadline_ = Clock::now() + time_to_stop;
    if (!std::exchange(timed_out_, true)) return;
    // One that is stuck in a driver may never exit.
    pass_line_on();
    ended_ = true;
    on_exit(describe_exit(SIGKILL));
  }
}

// Only what is there now, as the process may never stop writing.
void Worker::read_output() {
  pollfd source{pipe_.descriptor(), POLLIN};
  if (::poll(&source, 1, 0) <= 0) return;
  int waiting = 0;
  ::ioctl(source.fd, FIONREAD, &waiting);
  std::string bytes(waiting, '\0');
  bytes.resize(std::max<ssize_t>(::read(source.fd, bytes.data(), bytes.size()), 0));
  if (bytes.empty()) pipe_ = {};
  for (std::string_view rest = bytes; !rest.empty();) {
    const auto piece = rest.substr(0, std::min(rest.find('\n'), rest.size()) + 1);
    rest.remove_prefix(piece.size());
    partial_line_ += piece;
    if (piece.ends_with('\n') || partial_line_.size() > 8 * Tail::max_bytes) pass_line_on();
  }
}

// Past its time, nothing that a process says can pass its case.
void Worker::pass_line_on() {
  if (partial_line_.empty()) return;
  timed_out_ ? output_.add(partial_line_) : on_line(partial_line_);
  partial_line_.clear();
}

Worker::Exit Worker::describe_exit(int wait_status) const {
  const int code = exit_code(wait_status);
  if (timed_out_) {
    const Duration limit = running_ ? limits_.in_case : limits_.outside_case;
    return {code, true, fmt::format("timeout: not done after {}", format_duration(limit))};
  }
  const char* signal = code > 128 ? ::sigabbrev_np(code - 128) : nullptr;
  return {code, false, signal != nullptr ? fmt::format("crash: SIG{}", signal) : fmt::format("exit code {}", code)};
}

void Worker::begin_case(CaseId id) {
  running_ = id;
  since_ = Clock::now();
  deadline_ = since_ + limits_.in_case;
  events_.emplace_back(Started{id});
}

void Worker::leave_case() {
  running_.reset();
  deadline_ = Clock::now() + limits_.outside_case;
}

void Worker::end_case(CaseResult result) {
  if (result.milliseconds < 0) result.milliseconds = std::chrono::floor<Duration>(Clock::now() - since_).count();
  report(*running_, std::move(result));
  leave_case();
}

void Worker::report(CaseId id, CaseResult result) {
  std::erase(held_, id);
  events_.emplace_back(Finished{id, std::move(result)});
}

void Worker::blame(const Exit& exit) {
  kill_group();
  const bool left_by_itself = exit.reason.starts_with("exit");
  end_case({.milliseconds = unmeasured,
            .reason = left_by_itself ? fmt::format("crash: {} in the middle of the case", exit.reason) : exit.reason,
            .output = output_.take()});
}

void Worker::kill_group() {
  if (process_ == 0) return;
  ::kill(-process_, SIGKILL);
  // Its replacement needs the card's memory, which is free once it has gone.
  for (const auto end = Clock::now() + time_to_stop; ::waitpid(-process_, nullptr, WNOHANG) >= 0 && Clock::now() < end;)
    ::poll(nullptr, 0, 1);
  process_ = 0;
}

Result<std::string> output_of(Launch launch, Limits limits, const Wait& wait) {
  Listing listing{limits};
  TRY(listing.start(std::move(launch)));
  while (!listing.has_ended() && listing.text) TRY(wait(listing));
  return std::move(listing.text);
}

}  // namespace paddock::testing

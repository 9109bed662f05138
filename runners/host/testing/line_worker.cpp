#include "runners/host/testing/line_worker.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>

namespace paddock::testing {
namespace {

constexpr std::size_t packet_bytes = 4096;  // No buffered reader asks for less, and it would lose the rest.
constexpr std::size_t max_message_bytes = std::size_t{1} << 30;
constexpr std::size_t pipeline_depth = 32;
constexpr Duration tiny = 20ms;

// The next packet, valid until the next call; empty if none waits.
std::string_view receive(const File& socket, int flags = 0) {
  static std::array<char, 1 << 20> packet;
  const auto count = ::recv(socket.descriptor(), packet.data(), packet.size(), MSG_DONTWAIT | flags);
  return {packet.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

}  // namespace

Result<std::unique_ptr<LineWorker>> LineWorker::launch(Launch launch, Limits limits, Describe describe) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return system_failure("make a socket");
  auto worker = std::make_unique<LineWorker>(limits, std::move(describe));
  worker->socket_ = File{ends[0]};
  worker->far_end_ = File{ends[1]};
  TRY(worker->start(std::move(launch), &worker->far_end_));
  return worker;
}

Result<Json> LineWorker::await_ready(const Wait& wait) {
  while (!is_ready_ && !ended_) TRY(wait(*this));
  if (!is_ready_) return fail("{}", false_start());
  return std::move(greeting_);
}

std::size_t LineWorker::room() const {
  if (!is_ready_ || is_finishing_ || ended_) return 0;
  if (!last_was_tiny_ || (running_ && Clock::now() - since_ > tiny)) return held_.empty() ? 1 : 0;
  return held_.size() <= pipeline_depth / 2 ? pipeline_depth - held_.size() : 0;
}

Result<> LineWorker::take(std::span<const CaseId> cases) {
  for (const CaseId id : cases) {
    TRY_SET(const Json request, describe_(id));
    const std::string& line = requests_[id] = dump_json(request) + "\n";
    for (std::size_t at = 0; at < line.size(); at += packet_bytes) unsent_.push_back(line.substr(at, packet_bytes));
    held_.push_back(id);
  }
  proceed();
  return {};
}

bool LineWorker::has_read_first_request() const {
  const std::string_view waiting = receive(far_end_, MSG_PEEK);
  return waiting.empty() || !requests_.at(held_.front()).starts_with(waiting);
}

std::vector<CaseId> LineWorker::recall() {
  if (held_.size() < 2 || !running_ || Clock::now() - since_ <= tiny || !has_read_first_request()) return {};
  // The process could read one part of a long request, and we the other.
  const auto is_long = [&](CaseId id) { return requests_.at(id).size() > packet_bytes; };
  if (!unsent_.empty() || std::ranges::any_of(held_, is_long)) return {};
  std::vector<CaseId> recalled;
  for (auto line = receive(far_end_); !line.empty(); line = receive(far_end_)) {
    const auto found = std::ranges::find_if(held_, [&](CaseId id) { return requests_.at(id) == line; });
    if (found == held_.end()) continue;
    recalled.push_back(*found);
    requests_.erase(*found);
    held_.erase(found);
  }
  return recalled;
}

void LineWorker::finish() {
  if (!std::exchange(is_finishing_, true)) proceed();
}

void LineWorker::watch(std::vector<pollfd>& sources) const {
  Worker::watch(sources);
  sources.push_back({socket_.descriptor(), static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT)});
}

// Sends what it can, and starts the clock for whatever the process does next.
void LineWorker::proceed() {
  for (; !unsent_.empty(); unsent_.pop_front()) {
    const std::string& packet = unsent_.front();
    if (::send(socket_.descriptor(), packet.data(), packet.size(), MSG_DONTWAIT | MSG_NOSIGNAL) < 0) break;
  }
  if (!is_ready_ || is_between_ || running_) return;
  if (!held_.empty()) {
    begin_case(held_.front());
  } else if (!is_finishing_) {
    await_nothing();
  } else if (::shutdown(socket_.descriptor(), SHUT_WR) == 0) {
    leave_case();
  }
}

void LineWorker::on_line(std::string_view line) {
  constexpr std::string_view mark = "\x1E\n";
  const bool is_last = line.ends_with(mark) && outputs_.size() < held_.size();
  output_.add(line.substr(0, line.size() - (is_last ? mark.size() : 0)));
  if (is_last) outputs_.push_back(output_.take());
}

void LineWorker::on_advance() {
  for (auto packet = receive(socket_); !packet.empty() && !ended_; packet = receive(socket_)) {
    std::size_t start = 0;
    std::size_t searched = received_.size();
    received_ += packet;
    for (std::size_t end = 0; !ended_ && (end = received_.find('\n', searched)) != std::string::npos;) {
      on_message(parse_json(std::string_view{received_}.substr(start, end - start)).value_or(Json{}));
      searched = start = end + 1;
    }
    received_.erase(0, start);
    if (!ended_ && received_.size() > max_message_bytes) on_message({});
  }
  if (!ended_ && !unsent_.empty()) proceed();
}

void LineWorker::on_message(const Json& message) {
  if (message.contains("outcome") && running_) {
    on_answer(message);
  } else if (message.contains("problem") && is_ready_) {
    events_.emplace_back(Error{text_at(message, {"problem"})});
  } else if (message.contains("problem")) {
    false_start_ = text_at(message, {"problem"}) + "\n";
    abandon();
  } else if (message.contains("between")) {
    is_between_ = true;
    leave_case();
  } else if (message.contains("ready") && (!is_ready_ || is_between_)) {
    for (const Json& path : json_at(message, {"captures"})) {
      if (auto file = File::open(text_at(path, {}), O_RDONLY | O_NONBLOCK)) captures_.push_back(std::move(*file));
    }
    if (!std::exchange(is_ready_, true)) {
      greeting_ = message;
      read_output();
      output_.take();
    }
    is_between_ = false;
    proceed();
  } else {
    if (running_) {
      blame({.reason = "crash: the case wrote to the worker's socket"});
    } else {
      events_.emplace_back(Error{"a worker spoke out of turn; `run` must start its framework only once"});
    }
    abandon();
  }
}

void LineWorker::on_answer(const Json& answer) {
  CaseResult result{.outcome = answer["outcome"].get<Outcome>(),
                    .milliseconds = answer.contains("milliseconds") ? number_at(answer, {"milliseconds"}) : unmeasured,
                    .reason = text_at(answer, {"reason"}),
                    .output = text_at(answer, {"output"})};
  if (outputs_.empty()) read_output();
  if (outputs_.empty()) outputs_.push_back(output_.take());
  if (json_at(answer, {"uncaptured"}) == true) result.output.insert(0, outputs_.front() + "\n");
  outputs_.pop_front();
  warm_prefix_ = text_at(answer, {"warm"});
  last_was_tiny_ = Clock::now() - since_ <= tiny;
  has_answered_ = true;
  requests_.erase(*running_);
  end_case(std::move(result));
  json_at(answer, {"replace"}) == true ? abandon() : proceed();
}

void LineWorker::abandon() {
  kill_group();
  ended_ = true;
}

void LineWorker::on_exit(const Exit& exit) {
  for (const File& file : captures_) {
    const std::int64_t from = std::max<std::int64_t>(file.size() - std::int64_t{Tail::max_bytes}, 0);
    output_.add(file.read_at(from, Tail::max_bytes).value_or(""));
  }
  if (running_ && has_read_first_request()) {
    blame(exit);
    return;
  }
  if (exit.is_clean() && is_finishing_ && held_.empty()) return;
  kill_group();
  if (has_answered_) {
    events_.emplace_back(
        Error{fmt::format("a worker ended outside any case, with {}\n{}", exit.reason, output_.text())});
  } else {
    false_start_ = fmt::format("a worker ended before any case, with {}\n{}", exit.reason, output_.text());
  }
}

}  // namespace paddock::testing

#include "runners/host/server_line.hpp"

#include <spdlog/spdlog.h>

#include "runners/protocol/no_room.hpp"

namespace paddock::host {
namespace {

// The job holds its cards meanwhile.
constexpr Duration patience_for_room = 10min;

}  // namespace

Task<protocol::Answer> ServerLine::call(protocol::Call call) {
  const auto turn = co_await turn_.enter();
  call.lease = lease_;
  pending_ = std::move(call);
  const Time give_up_at = now() + patience_for_room;
  for (int refusals = 0;; ++refusals) {
    std::get<protocol::Call>(*pending_).number = ++calls_;
    answer_.reset();
    if (!hung_up_) resend();
    while (!answer_ && !hung_up_) co_await changed_.wait();
    if (hung_up_ || answer_->error != protocol::no_room_message || now() > give_up_at) break;
    if (refusals == 0) spdlog::warn("a job waits for room on the server's disk");
    auto refused = std::exchange(pending_, std::nullopt);  // So that a new connection does not send it too.
    co_await changed_.wait_for(backoff(refusals, 5s));
    pending_ = std::move(refused);
  }
  pending_.reset();
  co_return std::move(answer_).value_or(protocol::Answer{.error = "the job has ended"});
}

void ServerLine::take(protocol::Answer answer) {
  if (answer.number != calls_) return;
  answer_ = std::move(answer);
  changed_.notify();
}

void ServerLine::resend() {
  if (pending_) send_(*pending_);
}

void ServerLine::hang_up() {
  hung_up_ = true;
  changed_.notify();
}

}  // namespace paddock::host

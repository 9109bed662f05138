#include "runners/host/testing/case_queue.hpp"

namespace paddock::testing {
namespace {

constexpr Duration call_interval = 1s;
constexpr std::size_t widest_choice = 1024;

}  // namespace

Result<> CaseQueue::take_answer() {
  const auto answer = pending_ ? suite_.job.supervisor().take_answer() : std::nullopt;
  if (!answer) return {};
  TRY_SET(const auto reply, protocol::reply_of<protocol::ExchangeCases>(*answer));
  suite_.confirm(pending_->results);
  if (pending_->idle > 0) accept(reply);
  pending_.reset();
  return {};
}

void CaseQueue::call_if_due(int idle) {
  if (pending_) return;
  const bool is_due = Clock::now() - last_call_ >= call_interval;
  if (is_due && is_shared_ && idle == 0 && Clock::now() - last_result_ >= call_interval && !cases.empty()) {
    give_back();
    call(0);
    return;
  }
  // Only short cases come several to a worker, so asking ahead takes no long one from another job.
  const bool runs_low = cases.size() < last_supply_ / 2 && Clock::now() - last_result_ < 50ms;
  const bool holds_nothing = holding_.size() == unknown_;
  const bool may_have_more = !is_dry_ || is_due || (holds_nothing && suite_.has_unsent_results());
  if ((idle > 0 || runs_low) && may_have_more) {
    call(std::max(idle, 1));
  } else if (is_due && (suite_.has_unsent_results() || suite_.has_problem())) {
    call(0);
  }
}

void CaseQueue::call(int idle) {
  auto request = suite_.next_exchange();
  request.idle = idle;
  request.holding.assign(holding_.begin(), holding_.end());
  const auto& unsent = suite_.unsent_results();
  for (std::size_t i = request.results.size(); i < unsent.size(); ++i)
    request.holding.push_back(protocol::key_of(unsent[i].name));
  pending_ = {request.results.size(), idle};
  is_dry_ = is_dry_ && request.results.empty();  // These may bring retries.
  last_call_ = Clock::now();
  suite_.job.supervisor().begin_call(protocol::make_call(request));
}

void CaseQueue::accept(const protocol::ExchangeCases::Reply& reply) {
  is_dry_ = reply.cases.empty() && reply.retries.empty();
  total_ = std::max(total_, reply.total);
  const auto add = [&](protocol::CaseKey key, std::deque<CaseId>& queue) {
    if (!holding_.insert(key).second) return;
    // One that cannot be named stays held, or it would only come back.
    const auto id = catalog_.find(key);
    id ? queue.push_back(*id) : void(++unknown_);
  };
  for (std::int64_t count = reply.started; const auto key : reply.cases) {
    add(key, cases);
    counts_.push_back(++count);
  }
  for (const auto key : reply.retries) add(key, retries);
  last_supply_ = reply.cases.size() > 2 * static_cast<std::size_t>(pending_->idle) ? reply.cases.size() : 0;
}

// Every worker is on a long case, while another job's may idle.
void CaseQueue::give_back() {
  for (; !cases.empty(); cases.pop_back()) {
    holding_.erase(catalog_.key(cases.back()));
    if (!counts_.empty()) counts_.pop_back();
  }
  last_supply_ = 0;
  is_dry_ = false;
}

bool CaseQueue::can_widen() const { return !is_shared_ && !is_dry_ && cases.size() < widest_choice; }

void CaseQueue::record(CaseId id, CaseResult result) {
  holding_.erase(catalog_.key(id));
  last_result_ = Clock::now();
  if (const auto failed = failures_.find(id); failed != failures_.end()) result.tries += failed->second;
  if (result.outcome == Outcome::failed || result.tries > 1) failures_[id] = result.tries;
  suite_.record(std::move(result));
}

std::string CaseQueue::next_count() {
  if (!counts_.empty()) {
    count_ = counts_.front();
    counts_.pop_front();
  }
  return fmt::format("[{}/{}]", std::min(count_, total_), total_);
}

bool CaseQueue::is_done() const {
  return is_dry_ && !pending_ && holding_.size() == unknown_ && !suite_.has_unsent_results();
}

}  // namespace paddock::testing

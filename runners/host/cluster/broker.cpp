#include "runners/host/cluster/broker.hpp"

#include <spdlog/spdlog.h>

#include <set>

#include "base/crypto.hpp"
#include "base/text/unicode.hpp"
#include "runners/host/uplink.hpp"

namespace paddock::cluster {
namespace {

using State = EngineJob::State;

constexpr int submissions_at_once = 4;
constexpr Duration idle_poll = 1min;
constexpr Duration longest_pause = 5min;
// For a one-job runner to clear up and exit, so that the engine's records show a job that completed.
constexpr Duration time_to_exit = 1min;
constexpr std::size_t removals_at_once = 100;

std::string shape_of(const protocol::Submit& request) { return protocol::shape_of(request.kind, request.cards); }

}  // namespace

Broker::Broker(const Executor& loop, protocol::Offer offer, std::unique_ptr<Engine> engine, Order order, Duration poll)
    : loop_(loop),
      offer_(std::move(offer)),
      engine_(std::move(engine)),
      order_(std::move(order)),
      poll_(poll),
      instance_(random_token()),
      threads_(submissions_at_once + 2),
      submitting_(loop, submissions_at_once),
      sweep_due_(loop) {
  spawn_repeating(loop, poll_, [this] { return this->poll(); });
  spawn_repeating(loop, 0ms, [this] { return sweep(); });
}

Task<Error> Broker::serve(ChannelPtr channel) {
  channel_ = channel;
  send(protocol::Hello{instance_, offer_});
  for (;;) {
    const auto bytes = co_await channel->receive();
    heard_at_ = Clock::now();
    auto message = bytes ? protocol::decode(*bytes) : std::unexpected(bytes.error());
    if (message && !std::holds_alternative<protocol::Refuse>(*message)) {
      handle(std::move(*message));
      continue;
    }
    std::exchange(channel_, nullptr)->close();
    knows_wanted_ = false;
    if (message) co_return Error{std::get<protocol::Refuse>(*message).reason};
    co_return Error{.message = message.error().message, .transient = true};
  }
}

void Broker::send(const protocol::Message& message) {
  if (channel_) channel_->send(encode(message));
}

void Broker::handle(protocol::Message message) {
  if (const auto* beat = std::get_if<protocol::Pulse>(&message)) {
    if (beat->lease_milliseconds > 0)
      spawn(loop_, host::keep_alive(channel_, channel_, Duration{beat->lease_milliseconds}, heard_at_));
  } else if (auto* request = std::get_if<protocol::Submit>(&message)) {
    jobs_[request->name] = {.request = *request, .seen = {request->name}};
    spawn(loop_, submit(std::move(*request)));
  } else if (const auto* wanted = std::get_if<protocol::Keep>(&message)) {
    keep(*wanted);
  } else if (const auto* cancel = std::get_if<protocol::Cancel>(&message)) {
    let_go(cancel->lease, 0ms);
  } else if (const auto* release = std::get_if<protocol::Release>(&message)) {
    if (const auto job = jobs_.find(release->lease); job != jobs_.end())
      pauses_[shape_of(job->second.request)].failures = 0;
    let_go(release->lease, time_to_exit);
  }
}

void Broker::keep(const protocol::Keep& wanted) {
  std::set<std::string> names;
  for (const auto& request : wanted.submissions) {
    names.insert(request.name);
    Job& job = jobs_.try_emplace(request.name, Job{request, {request.name}, Clock::time_point{}}).first->second;
    // The server has not heard what we last said.
    if (job.remove_at) send(protocol::Standing{request.name, job.told, true});
    if (!job.remove_at) job.told.clear();
  }
  for (const auto& [name, job] : jobs_) {
    if (!names.contains(name) && !job.remove_at) let_go(name, 0ms);
  }
  knows_wanted_ = true;
  listed_at_ = {};
}

void Broker::let_go(const std::string& name, Duration grace) {
  const auto job = jobs_.find(name);
  if (job == jobs_.end()) return;
  job->second.remove_at = Clock::now() + grace;
  sweep_due_.notify();
}

Task<> Broker::submit(protocol::Submit request) {
  const auto place = co_await submitting_.enter();
  Job& job = jobs_.at(request.name);  // It stays until it has been submitted.
  if (job.remove_at) {
    jobs_.erase(request.name);
    co_return;
  }
  const std::string shape = shape_of(request);
  // The engine need not refuse each job of a matrix.
  if (offer_.problems.contains(shape) && pauses_[shape].refused_minutes == request.timeout_minutes) {
    send(protocol::Standing{request.name, offer_.problems[shape], true});
    jobs_.erase(request.name);
    co_return;
  }
  Order order = order_;
  order.token = request.token;
  order.kind = request.kind;
  order.cards = request.cards;
  const auto hand_over = [&] { return engine_->submit(request, dump_json(order)); };
  const auto made = co_await run_on(threads_.get_executor(), as_task(hand_over));
  job.submitted_at = Clock::now();
  if (made) {
    spdlog::info("submitted {} as {} job {}", quote(printable(request.job)), offer_.engine, made->id);
    job.seen = *made;
  } else {
    give_up(job, made.error().message);
    pauses_[shape].refused_minutes = request.timeout_minutes;
  }
  sweep_due_.notify();
}

void Broker::give_up(Job& job, const std::string& words) {
  spdlog::warn("{} is not running: {}", quote(printable(job.request.job)), printable(words));
  const std::string shape = shape_of(job.request);
  if (offer_.problems.insert_or_assign(shape, words).second) {
    Pause& pause = pauses_[shape];
    pause.refused_minutes.reset();
    spawn(loop_, end_pause(shape, backoff(++pause.failures, longest_pause)));
  }
  send(protocol::Update{offer_});
  job.told = words;
  send(protocol::Standing{job.request.name, words, true});
  let_go(job.request.name, 0ms);
}

Task<> Broker::end_pause(std::string shape, Duration length) {
  co_await sleep_for(length);
  offer_.problems.erase(shape);
  send(protocol::Update{offer_});
}

// One query, however many jobs there are.
Task<> Broker::poll() {
  const auto asked_at = Clock::now();
  if (jobs_.empty() && offer_.paused.empty() && listed_at_ != Clock::time_point{} && asked_at - listed_at_ < idle_poll)
    co_return;
  const auto listed = co_await run_on(threads_.get_executor(), as_task([this] { return engine_->list(); }));
  // A failed query says nothing of any job, so they all go on.
  const std::string trouble = listed ? "" : listed.error().message;
  if (std::exchange(offer_.paused, trouble) != trouble) {
    if (!listed) spdlog::warn("this runner takes no jobs: {}", printable(trouble));
    send(protocol::Update{offer_});
  }
  if (!listed || !knows_wanted_) co_return;
  listed_at_ = asked_at;
  reconcile(*listed, asked_at);
  sweep_due_.notify();
}

void Broker::reconcile(const std::vector<EngineJob>& listed, Clock::time_point asked_at) {
  std::set<std::string> names;
  for (const EngineJob& seen : listed) {
    names.insert(seen.name);
    if (const auto known = jobs_.find(seen.name); known != jobs_.end()) {
      known->second.seen = seen;
    } else if (!seen.is_history) {
      spdlog::info("removing {} job {}, which the server does not want", offer_.engine, seen.id);
      jobs_[seen.name] = {.seen = seen, .submitted_at = {}, .remove_at = asked_at};
    }
  }
  for (auto& [name, job] : jobs_) {
    if (job.submitted_at > asked_at) continue;
    if (!names.contains(name))
      job.seen = {name, "", State::ended, fmt::format("{} no longer has this job", offer_.engine)};
    if (job.remove_at) continue;
    if (job.seen.state == State::ended) {
      give_up(job, job.seen.words);
    } else if (!job.seen.words.empty() && std::exchange(job.told, job.seen.words) != job.seen.words) {
      send(protocol::Standing{name, job.told});
    }
  }
}

Task<> Broker::sweep() {
  std::vector<EngineJob> due;
  for (const auto& [name, job] : jobs_) {
    if (!job.remove_at || job.submitted_at > Clock::now() || due.size() == removals_at_once) continue;
    if (*job.remove_at <= Clock::now() || job.seen.state == State::ended) due.push_back(job.seen);
  }
  if (due.empty()) co_return co_await sweep_due_.wait();
  const auto removed = co_await run_on(threads_.get_executor(), as_task([&] { return engine_->remove(due); }));
  if (!removed) {
    spdlog::warn("cannot remove {} jobs from {}: {}", due.size(), offer_.engine, printable(removed.error().message));
    co_return co_await sleep_for(poll_);
  }
  for (const EngineJob& job : due) jobs_.erase(job.name);
}

}  // namespace paddock::cluster

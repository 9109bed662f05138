// The server's side of the protocol.
#include <spdlog/spdlog.h>

#include <limits>

#include "base/text/unicode.hpp"
#include "db/group_commit.hpp"
#include "runners/dispatch/fleet/clusters.hpp"
#include "runners/dispatch/fleet/fleet.hpp"
#include "runners/dispatch/fleet/roster.hpp"

namespace paddock::dispatch {
namespace {

using db::Job;

Task<Result<protocol::Message>> next_message(Channel& channel) {
  CO_TRY_SET(const std::string bytes, co_await channel.receive());
  co_return protocol::decode(bytes);
}

// Less what changes with every job.
std::string as_stored(protocol::Offer offer) {
  offer.checking.clear();
  return dump_json(offer);
}

// The roster is only for show. If a full disk turned a runner away here, its jobs would be given up for lost.
void note_in_roster(db::Database& database, db::Id runner, const protocol::Offer& offer, bool connected) {
  try {
    db::note_runner(database, runner, offer.name, as_stored(offer), connected);
  } catch (const db::StorageError& error) {
    spdlog::error("cannot note the state of runner {}: {}", printable(offer.name), error.what());
  }
}

}  // namespace

Task<> Fleet::serve(ChannelPtr channel, std::string credential, bool is_for_one_job) {
  auto first = co_await next_message(*channel);
  auto* hello = first ? std::get_if<protocol::Hello>(&*first) : nullptr;
  const auto is_current = [&](const auto& entry) { return entry.second->channel == channel; };
  Result<> state;
  try {
    const auto session = hello == nullptr ? fail("the first message must be a hello")
                         : is_for_one_job ? clusters_->greet(channel, credential, std::move(*hello))
                                          : greet(channel, credential, std::move(*hello));
    if (!session) {
      channel->send(encode(protocol::Refuse{session.error().message}));
      state = std::unexpected(session.error());
    }
    while (state) {
      auto message = co_await next_message(*channel);
      if (const auto now_serving = sessions_.find((*session)->runner);
          now_serving == sessions_.end() || !is_current(*now_serving))
        break;
      state = message ? handle(**session, std::move(*message)) : std::unexpected(message.error());
    }
  } catch (const std::exception& error) {
    state = fail("{}", error.what());
  }
  channel->close();
  if (const auto own = std::ranges::find_if(sessions_, is_current); own != sessions_.end())
    part_with(own->first, state.error().message);
}

Result<std::shared_ptr<Fleet::Session>> Fleet::greet(ChannelPtr channel, const std::string& credential,
                                                     protocol::Hello hello) {
  db::Id runner = 0;
  if (!options_.local) {
    TRY_SET(const db::Runner enrolled, sign_in(database_, credential, hello.offer));
    runner = enrolled.id;
  }
  if (const auto earlier = sessions_.find(runner); earlier != sessions_.end()) {
    if (earlier->second->instance != hello.instance)
      earlier->second->send(protocol::Refuse{
          "another process has connected with this runner's credential; give each host a work folder of its own"});
    part_with(runner, "it has connected again");
  }
  spdlog::info("runner {} has connected", printable(hello.offer.name));
  auto session = sessions_[runner] =
      std::make_shared<Session>(Session{runner, std::move(channel), hello.instance, {.group = hello.offer.group}});
  offline_since_.erase(runner);
  take_offer(*session, std::move(hello.offer));
  session->send(protocol::Pulse{options_.local ? 0 : options_.lease.count()});
  adopt_jobs(*session, hello.held);
  if (!session->offer.engine.empty()) clusters_->welcome(*session);
  return session;
}

void Fleet::adopt_jobs(Session& session, const std::map<std::string, protocol::Cards>& held) {
  for (const auto& [lease, cards] : held) {
    const auto job = db::find_job_by_lease(database_, lease);
    // A job that was given up for lost keeps its slot and cards until it has stopped, but has no more say.
    const bool is_own = job && job->runner_id == session.runner && job->is_on_runner();
    const Ticket ticket = is_own ? ticket_for(db::find_queued_job(database_, job->id).value()) : Ticket{};
    if (session.runner >= 0) scheduler_.hold(session.runner, lease, cards, is_own ? &ticket : nullptr);
    session.held[lease] = is_own ? job->id : 0;
    // The log of such a job would only be thrown away, so none of it is asked for.
    session.send(protocol::Stored{lease, is_own ? logs_.size(job->id) : std::numeric_limits<std::int64_t>::max()});
    if (!is_own || job->stopping) session.send(protocol::Cancel{lease});
  }
  for (const Job& job : db::jobs_on_runner(database_, session.runner)) {
    if (!held.contains(job.lease)) {
      runs_.take_back(job.id, job.runner_instance == session.instance
                                  ? Setback{"Its runner never got it."}
                                  : Setback{"Its runner stopped answering, and started again.", true});
    }
    absent_since_.erase(job.id);
  }
}

void Fleet::part_with(db::Id runner, const std::string& why) {
  const auto session = sessions_.extract(runner).mapped();
  spdlog::info("runner {} is gone: {}", printable(session->offer.name), why);
  session->channel->close();
  for (const auto& [lease, job] : session->held) {
    if (job != 0) absent_since_[job] = session->heard_at;
  }
  if (runner < 0) return;
  scheduler_.set_host(runner, session->offer, false);
  offline_since_[runner] = now();
  changed_.notify();
  note_in_roster(database_, runner, session->offer, false);
}

void Fleet::take_offer(Session& session, protocol::Offer offer) {
  offer.group = session.offer.group;
  const std::string stored = as_stored(offer);
  const bool is_news = stored != as_stored(std::exchange(session.offer, offer));
  scheduler_.set_host(session.runner, with_holds(std::move(offer), holds_), true);
  changed_.notify();
  if (is_news && !options_.local) note_in_roster(database_, session.runner, session.offer, true);
}

Result<> Fleet::handle(Session& session, protocol::Message message) {
  session.heard_at = Clock::now();
  const auto job_of = [&](const std::string& lease) {
    const auto holding = session.held.find(lease);
    return holding == session.held.end() ? 0 : holding->second;
  };
  if (const auto* log = std::get_if<protocol::Log>(&message)) {
    if (const db::Id job = job_of(log->lease)) {
      TRY_SET(const auto fresh, append_from(logs_.path(job), log->offset, log->bytes));
      if (options_.on_log) options_.on_log(job, fresh);
    }
    session.send(protocol::Stored{log->lease, log->offset + std::ssize(log->bytes)});
  } else if (auto* call = std::get_if<protocol::Call>(&message)) {
    if (job_of(call->lease) != 0) {
      spawn(loop_, answer(session.channel, std::move(*call), session.offer.is_exposed() && !options_.local));
    } else {
      session.send(protocol::Answer{call->lease, call->number, std::string{protocol::lease_lost_message}});
    }
  } else if (const auto* finish = std::get_if<protocol::Finish>(&message)) {
    if (const db::Id job = job_of(finish->lease))
      db::commit_without_waiting(database_, [&] { runs_.finish(job, *finish); });
    session.held.erase(finish->lease);
    if (session.runner >= 0) scheduler_.release(session.runner, finish->lease);
    releases_.emplace_back(session.channel, protocol::Release{finish->lease});
    changed_.notify();
  } else if (auto* update = std::get_if<protocol::Update>(&message)) {
    if (session.runner >= 0) take_offer(session, std::move(update->offer));
  } else if (const auto* standing = std::get_if<protocol::Standing>(&message)) {
    clusters_->hear(session, *standing);
  } else if (std::holds_alternative<protocol::Pulse>(message)) {
    session.send(protocol::Pulse{});
  } else if (const auto* goodbye = std::get_if<protocol::Refuse>(&message)) {
    for (const Job& job : db::jobs_on_runner(database_, session.runner))
      runs_.take_back(job.id, {"Its runner was stopped."});
    return fail("{}", printable(goodbye->reason));
  }
  return {};
}

Task<> Fleet::answer(ChannelPtr channel, protocol::Call call, bool runner_is_exposed) {
  channel->send(encode(co_await calls_.answer(std::move(call), runner_is_exposed)));
}

}  // namespace paddock::dispatch

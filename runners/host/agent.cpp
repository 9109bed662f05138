#include "runners/host/agent.hpp"

#include <spdlog/spdlog.h>

#include <thread>

#include "base/crypto.hpp"
#include "base/system/code_pages.hpp"
#include "base/text/unicode.hpp"
#include "runners/host/containers/keeper.hpp"
#include "runners/host/uplink.hpp"

namespace paddock::host {
namespace {

constexpr std::size_t log_chunk_bytes = 256 << 10;
constexpr std::int64_t unconfirmed_bytes = 1 << 20;
// From a write that found no room to the job's end. By then, the job or another may have made room again.
constexpr Duration time_to_fail = 1min;

}  // namespace

Result<std::unique_ptr<Agent>> Agent::create(Services services) {
  TRY_SET(File claim, claim_folder(services.settings.work));
  services.settings.work = fs::canonical(services.settings.work);
  services.settings.private_folders.push_back(services.settings.work);
  if (std::error_code none; !fs::is_empty(services.settings.work / "jobs", none) && !none)
    kill_leftovers(services.settings.work / "jobs");
  containers::clear_leftovers(services.settings.work);
  if (const auto cleared = remove_tree(services.settings.work / "jobs"); !cleared) {
    spdlog::warn("{}", cleared.error().message);
  }
  TRY(try_sandbox(services.settings));
  std::unique_ptr<Agent> agent{new Agent{std::move(services), std::move(claim)}};
  TRY(agent->settle_offer());
  return agent;
}

Agent::Agent(Services services, File claim)
    : services_(std::move(services)),
      claim_(std::move(claim)),
      mirrors_(services_.loop, services_.workers, services_.settings.work / "mirrors"),
      cards_(services_, [this] { announce(); }),
      instance_(random_token()),
      folder_removed_(services_.loop),
      goodbye_heard_(services_.loop),
      trial_(services_.loop, 1) {}

// What depends on the cards that were found.
Result<> Agent::settle_offer() {
  slots_follow_cards_ = services_.settings.offer.slots == 0;
  const protocol::Offer own = offer();
  for (const auto& [kind, count] : own.default_cards) {
    if (std::ranges::count(own.cards, kind, &protocol::Card::kind) < count && !own.problems.contains(kind))
      return fail(
          "default-cards asks for {} of kind {}, and this host has fewer cards of that kind; `paddock devices` lists "
          "them",
          count, kind);
  }
  spdlog::info("{} has {} slots, {}, {} sandbox, and the labels {}", own.name, own.slots, describe(own.cards),
               own.sandboxed ? "a" : "no", join(own.labels, ", "));
  return {};
}

protocol::Offer Agent::offer() {
  protocol::Offer offer = services_.settings.offer;
  cards_.describe(offer);
  if (slots_follow_cards_) {
    static const int cores = static_cast<int>(std::thread::hardware_concurrency());
    offer.slots = services_.settings.offer.slots = std::max(cores, static_cast<int>(offer.cards.size()) + 1);
  }
  offer.paused = breakdown_;
  if (look_at_disk() != Room::enough) offer.paused = "its disk is nearly full";
  if (draining_) offer.paused = "it is draining";
  return offer;
}

Room Agent::look_at_disk() {
  const Room room = room_on_disk(services_.settings);
  if (room == Room::none) disk_was_full_at_ = std::chrono::steady_clock::now();
  return room;
}

void Agent::announce() {
  const protocol::Update update{offer()};
  std::string text = dump_json(update.offer);
  if (text == announced_) return;
  if (!update.offer.paused.empty() && !announced_.contains(update.offer.paused))
    spdlog::warn("this runner takes no jobs, as {}", update.offer.paused);
  announced_ = std::move(text);
  send(update);
}

void Agent::watch() {
  cards_.watch();
  spawn_repeating(services_.loop, 2s, [this] { return look_around(); });
}

Task<> Agent::look_around() {
  if (!breakdown_.empty()) co_await try_starting_jobs();
  announce();
  if (folders_ == 0 && std::exchange(has_worked_, false)) give_back_code_pages();
}

// A runner that cannot start jobs, as when a host folder has gone, would otherwise fail the whole queue in seconds.
Task<> Agent::try_starting_jobs() {
  const auto turn = co_await trial_.enter();
  const auto tried = co_await run_on(services_.workers, as_task([this] { return try_empty_job(services_.settings); }));
  breakdown_ = tried ? "" : "it cannot start jobs: " + printable(utf8_head(tried.error().message, 300));
}

void Agent::drain() {
  draining_ = true;
  announce();
  if (!jobs_.empty()) spdlog::info("jobs still running: {}; signal again to stop them now", jobs_.size());
}

Task<Error> Agent::serve(ChannelPtr channel) {
  protocol::Hello hello{.instance = instance_, .offer = offer()};
  announced_ = dump_json(hello.offer);
  for (auto& [lease, job] : jobs_) {
    hello.held[lease] = job.cards;
    job.sent.reset();
    job.finish_sent = false;
  }
  channel->send(encode(hello));
  channel_ = channel;
  for (auto& [lease, job] : jobs_) job.process->server().resend();
  for (;;) {
    const auto bytes = co_await channel->receive();
    if (!channel_) {  // We have said goodbye, and must not come back.
      if (bytes) continue;
      goodbye_heard_.notify();
      co_await sleep_for(1h);
    }
    heard_at_ = std::chrono::steady_clock::now();
    auto message = bytes ? protocol::decode(*bytes) : std::unexpected(bytes.error());
    if (message && !std::holds_alternative<protocol::Refuse>(*message)) {
      handle(std::move(*message));
      continue;
    }
    channel_.reset();
    channel->close();
    if (message) co_return Error{std::get<protocol::Refuse>(*message).reason};
    co_return Error{.message = message.error().message, .transient = true};
  }
}

Task<> Agent::idle() {
  while (folders_ > 0) co_await folder_removed_.wait();
}

void Agent::send(const protocol::Message& message) {
  if (channel_) channel_->send(encode(message));
}

Task<> Agent::say_goodbye() {
  if (!jobs_.empty()) spdlog::info("stopping; {} jobs will run elsewhere", jobs_.size());
  if (!channel_) co_return;  // With no job it is still worth saying, as one may be on its way to us.
  std::exchange(channel_, nullptr)->send(encode(protocol::Refuse{"it is stopping"}));
  co_await goodbye_heard_.wait_for(1s);  // If it is not, the leases run out instead.
}

void Agent::handle(protocol::Message message) {
  if (const auto* beat = std::get_if<protocol::Pulse>(&message)) {
    if (beat->lease_milliseconds > 0)
      spawn(services_.loop, keep_alive(channel_, channel_, Duration{beat->lease_milliseconds}, heard_at_));
  } else if (auto* assignment = std::get_if<protocol::Assign>(&message)) {
    begin(std::move(*assignment));
  } else if (auto* answer = std::get_if<protocol::Answer>(&message)) {
    if (const auto job = jobs_.find(answer->lease); job != jobs_.end())
      job->second.process->server().take(std::move(*answer));
  } else if (const auto* cancel = std::get_if<protocol::Cancel>(&message)) {
    if (const auto job = jobs_.find(cancel->lease); job != jobs_.end()) job->second.process->cancel();
  } else if (const auto* stored = std::get_if<protocol::Stored>(&message)) {
    if (const auto job = jobs_.find(stored->lease); job != jobs_.end()) {
      job->second.stored = stored->size;
      job->second.sent = job->second.sent.value_or(stored->size);
      deliver(stored->lease);
    }
  } else if (const auto* release = std::get_if<protocol::Release>(&message)) {
    if (const auto job = jobs_.find(release->lease); job != jobs_.end() && job->second.finish) {
      spawn(services_.loop, clean_up(job->second.process->folder().root));
      jobs_.erase(job);
    }
  }
}

void Agent::begin(protocol::Assign assignment) {
  const std::string& lease = assignment.lease;
  auto process = std::make_unique<JobProcess>(
      services_, mirrors_, JobFolder{services_.settings.work / "jobs" / random_token().substr(0, 8)},
      ServerLine{services_.loop, lease, std::bind_front(&Agent::send, this)}, [this, lease] { deliver(lease); });
  jobs_.emplace(lease, Job{assignment.cards, std::move(process)});
  ++folders_;
  has_worked_ = true;
  const std::string paused = offer().paused;
  auto cards = paused.empty() ? cards_.lease(assignment.cards) : fail("{}", paused);
  if (cards) return spawn(services_.loop, run(std::move(assignment), std::move(*cards)));
  // Our word of that had not reached the server yet.
  announce();
  jobs_.at(lease).finish = {
      .lease = lease, .fault = "Its runner declined it: " + cards.error().message, .declined = true};
  deliver(lease);
}

Task<> Agent::run(protocol::Assign assignment, std::vector<devices::Device> cards) {
  const std::string lease = assignment.lease;
  const std::string name = fmt::format("{} of {} at {}", quote(printable(assignment.name)),
                                       text_at(assignment.contexts, {"github", "repository"}),
                                       text_at(assignment.contexts, {"github", "ref"}));
  spdlog::info("starting {}, with {}", name, describe(assignment.cards));
  Job& job = jobs_.at(lease);
  const auto began = std::chrono::steady_clock::now();
  protocol::Finish finish = co_await job.process->run(std::move(assignment), std::move(cards));
  spdlog::info("{} {}", name, finish.succeeded ? "passed" : "did not pass");
  finish.lease = lease;
  finish.declined = false;
  look_at_disk();
  const bool met_full_disk = disk_was_full_at_ >= std::max(began, std::chrono::steady_clock::now() - time_to_fail);
  finish.fault = !finish.succeeded && met_full_disk ? "its disk was full" : "";
  if (finish.fault.empty() && !job.process->gave_result() && !job.process->was_cancelled()) {
    co_await try_starting_jobs();
    finish.fault = breakdown_;
  }
  announce();

  // Only a failure has to wait and see whose fault it was.
  std::optional<Future<std::string>> sickness;
  if (!job.cards.empty()) sickness.emplace(services_.loop, cards_.give_back(job.cards));
  if (sickness && !finish.succeeded && !job.process->was_cancelled()) {
    if (std::string trouble = co_await sickness->get(); !trouble.empty()) finish.fault = std::move(trouble);
  }
  job.finish = std::move(finish);
  deliver(lease);
}

void Agent::deliver(const std::string& lease) {
  Job& job = jobs_.at(lease);
  if (!channel_ || !job.sent) return;
  while (*job.sent < job.process->log_size()) {
    if (*job.sent - job.stored >= unconfirmed_bytes) return;
    auto bytes = job.process->read_log(*job.sent, log_chunk_bytes).value_or("");
    if (bytes.empty()) break;  // The result matters more than a log that the disk has lost.
    const std::int64_t offset = std::exchange(*job.sent, *job.sent + std::ssize(bytes));
    channel_->send(encode(protocol::Log{lease, offset, std::move(bytes)}));
  }
  if (job.finish && !std::exchange(job.finish_sent, true)) channel_->send(encode(*job.finish));
}

Task<> Agent::clean_up(fs::path folder) {
  const auto remove = [&] { return remove_tree(folder); };
  if (const auto removed = co_await run_on(services_.workers, as_task(remove)); !removed) {
    spdlog::warn("{}", removed.error().message);
  }
  announce();
  --folders_;
  folder_removed_.notify();
}

}  // namespace paddock::host

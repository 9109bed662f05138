#include "app/operator/metrics.hpp"

#include "actions/meters.hpp"
#include "base/crypto.hpp"
#include "db/figures.hpp"
#include "db/queue.hpp"
#include "db/runners.hpp"
#include "runners/dispatch/fleet/holds.hpp"

namespace paddock::app {
namespace {

constexpr std::array devices{"cpu", "gpu", "xpu", "npu"};

double in_seconds(Duration duration) { return std::chrono::duration<double>{std::max(duration, 0ms)}.count(); }

Meter gauge(std::string name, std::string help) { return {Meter::Kind::gauge, std::move(name), std::move(help)}; }

std::string single(std::string name, std::string help, std::uintmax_t value) {
  Meter meter = gauge(std::move(name), std::move(help));
  meter.set({}, static_cast<double>(value));
  return meter.render();
}

}  // namespace

Metrics::Metrics(db::Database& database, dispatch::Runs& runs, fs::path data, std::string token)
    : database_(database), data_(std::move(data)), token_(std::move(token)) {
  for (const db::Job& job : db::jobs_on_runners(database)) hold(job);
  runs.observe([this](const db::Job& job) { note(job); });
  for (const std::string device : devices) {
    queue_wait_.declare({{"device", device}});
    if (device != "cpu") card_time_.declare({{"device", device}});
  }
  actions::meters().rerun_latency.declare({});
}

void Metrics::hold(const db::Job& job) {
  const Strings cards = split(job.cards, ",");  // "gpu 0, gpu 1"
  on_runners_[job.id] = {cards.empty() ? "cpu" : split(cards.front(), " ").front(), cards.size(), now()};
}

void Metrics::count_time(Holding& holding) {
  const Time since = std::exchange(holding.counted_until, now());
  if (holding.cards == 0) return;
  card_time_.add({{"device", holding.device}},
                 in_seconds(holding.counted_until - since) * static_cast<double>(holding.cards));
}

void Metrics::note(const db::Job& job) {
  const auto known = on_runners_.find(job.id);
  if (known == on_runners_.end() && job.is_on_runner()) {
    hold(job);
    queue_wait_.add({{"device", on_runners_[job.id].device}}, in_seconds(job.started_at - job.queued_at));
  } else if (known != on_runners_.end() && !job.is_on_runner()) {
    count_time(known->second);
    ended_.add({{"device", known->second.device}, {"conclusion", db::to_string(job.conclusion)}}, 1);
    on_runners_.erase(known);
  }
}

std::string Metrics::render_fleet() {
  Meter running = gauge("paddock_jobs_running", "Jobs on runners.");
  Meter busy = gauge("paddock_cards_busy", "Cards that jobs hold.");
  Meter cards = gauge("paddock_cards", "The cards of enrolled runners: in_service, checking, withdrawn or offline.");
  Meter runners = gauge("paddock_runners", "Enrolled runners: connected, paused or offline.");
  for (const std::string device : devices) {
    running.declare({{"device", device}});
    if (device != "cpu") busy.declare({{"device", device}});
  }
  for (const auto* state : {"connected", "paused", "offline"}) runners.declare({{"state", state}});
  for (auto& [job, holding] : on_runners_) {
    count_time(holding);
    running.add({{"device", holding.device}}, 1);
    if (holding.cards > 0) busy.add({{"device", holding.device}}, static_cast<double>(holding.cards));
  }
  const auto holds = db::all_holds(database_);
  for (const db::Runner& runner : db::all_runners(database_)) {
    if (runner.revoked) continue;
    const auto offer = dispatch::with_holds(Json::parse(runner.offer).get<protocol::Offer>(), holds);
    runners.add({{"state", !runner.connected ? "offline" : offer.paused.empty() ? "connected" : "paused"}}, 1);
    for (const auto& card : offer.cards) {
      const char* state = "in_service";
      if (std::ranges::count(offer.checking, card) > 0) state = "checking";
      if (std::ranges::count(offer.withdrawn, card, &protocol::Withdrawal::card) > 0) state = "withdrawn";
      cards.add({{"device", card.kind}, {"state", runner.connected ? state : "offline"}}, 1);
    }
  }
  return running.render() + busy.render() + cards.render() + runners.render() + card_time_.render() + ended_.render();
}

std::string Metrics::render_backlogs() {
  Meter queued = gauge("paddock_jobs_queued", "Jobs that wait for a runner, by the device that they name.");
  Meter longest = gauge("paddock_queue_oldest_age_seconds", "How long the first of them has waited.");
  for (const auto* device : devices) {
    queued.declare({{"device", device}});
    longest.declare({{"device", device}});
  }
  for (const auto& [device, count, oldest] : db::queued_jobs_by_device(database_)) {
    const Meter::Labels labels{{"device", device.empty() ? "any" : device}};
    queued.set(labels, static_cast<double>(count));
    longest.set(labels, in_seconds(now() - oldest));
  }
  std::string text = queue_wait_.render() + queued.render() + longest.render();

  const auto backlogs = db::work_by_queue(database_);
  for (const auto& [queue, what] :
       {std::pair{"inbox", "Events to handle."}, {"outbox", "Updates to send to GitHub."}}) {
    const auto found = std::ranges::find(backlogs, queue, &db::Backlog::name);
    Meter age = gauge(fmt::format("paddock_{}_oldest_age_seconds", queue), "How long the oldest has waited.");
    age.set({}, found == backlogs.end() ? 0 : in_seconds(now() - found->oldest));
    text += single(fmt::format("paddock_{}_items", queue), what, found == backlogs.end() ? 0 : found->count);
    text += age.render();
  }
  return text + single("paddock_set_aside_items", "Work that was given up.", db::Queue::count_set_aside(database_));
}

std::string Metrics::render_disk() {
  return single("paddock_database_bytes", "What the database's rows take.", db::bytes_in_use(database_)) +
         single("paddock_disk_free_bytes", "What is left on the data folder's disk.", fs::space(data_).available);
}

net::Response Metrics::answer(const net::Request& request) {
  if (!token_.empty() && !equals_in_constant_time(request.headers.get("authorization"), "Bearer " + token_)) {
    auto refusal = net::text_response(401, "Send the token in metrics.token-file as a bearer token.");
    refusal.headers["www-authenticate"] = "Bearer";
    return refusal;
  }
  Meter release = gauge("paddock_build_info", "The release that is running.");
  release.set({{"version", PADDOCK_VERSION}}, 1);
  std::string text = release.render() + render_backlogs() + render_fleet() + render_disk();
  const auto& github = actions::meters();
  for (const Meter* meter :
       {&github.rerun_latency, &github.calls, &github.quota, &github.quota_left, &github.quota_reset})
    text += meter->render();
  return {.headers = {{"content-type", "text/plain; version=0.0.4; charset=utf-8"}, {"cache-control", "no-store"}},
          .body = std::move(text)};
}

}  // namespace paddock::app

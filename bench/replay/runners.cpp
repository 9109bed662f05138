#include "bench/replay/runners.hpp"

#include <deque>

#include "runners/dispatch/fleet/scheduler.hpp"

namespace paddock::replay {
namespace {

// A pull request has one build at a time.
int builders(const Scenario& scenario) {
  return scenario.spare_slots > 0 ? hosts * scenario.spare_slots : scenario.pulls;
}

class FixedRunners : public Runners {
 public:
  explicit FixedRunners(const Scenario& scenario) {
    for_builds_.idle.resize(builders(scenario));
    for (int card = 0; card < hosts * cards_per_host; card += 2) for_tests_.idle.push_back({card, card + 1});
  }

  void add(const Attempt& attempt) override {
    (attempt.cards == 0 ? for_builds_ : for_tests_).waiting.push_back(attempt.id);
  }

  std::optional<Start> next() override {
    std::erase_if(for_tests_.idle, [&](const Cards& cards) { return std::ranges::count(cards, withdrawn_) > 0; });
    for (Group* group : {&for_builds_, &for_tests_}) {
      if (group->waiting.empty() || group->idle.empty()) continue;
      Start start{group->waiting.front(), group->idle.front()};
      group->waiting.pop_front();
      group->idle.pop_front();
      busy_[start.attempt] = start.cards;
      return start;
    }
    return std::nullopt;
  }

  void release(std::int64_t attempt) override {
    const Cards cards = busy_.extract(attempt).mapped();
    (cards.empty() ? for_builds_ : for_tests_).idle.push_back(cards);
  }

  void mark(int card, Health health) override {
    if (health == Health::withdrawn) withdrawn_ = card;
  }

 private:
  using Cards = std::vector<int>;

  struct Group {
    std::deque<std::int64_t> waiting;
    std::deque<Cards> idle;
  };

  Group for_builds_;
  Group for_tests_;
  std::map<std::int64_t, Cards> busy_;
  int withdrawn_ = -1;
};

class ScheduledRunners : public Runners {
 public:
  explicit ScheduledRunners(const Scenario& scenario) : offers_(hosts) {
    for (int host = 0; host < hosts; ++host) {
      offers_[host].slots = cards_per_host + std::max(scenario.spare_slots, 1);
      for (int index = 0; index < cards_per_host; ++index) offers_[host].cards.push_back({"xpu", index});
      scheduler_.set_host(host, offers_[host], true);
    }
    if (scenario.spare_slots == 0) scheduler_.set_host(hosts, {.slots = builders(scenario)}, true);
  }

  void add(const Attempt& attempt) override {
    const workflows::Requirement wanted{.device = attempt.cards == 0 ? "cpu" : "xpu", .cards = attempt.cards};
    scheduler_.add(
        tickets_[attempt.id] = {
            attempt.id, {dump_json(wanted)}, std::to_string(attempt.commit.pull), attempt.number > 1, attempt.path});
  }

  std::optional<Start> next() override {
    const auto grant = scheduler_.next();
    if (!grant) return std::nullopt;
    scheduler_.hold(grant->host, std::to_string(grant->job), grant->cards, &tickets_.at(grant->job));
    scheduler_.remove(grant->job);
    host_of_[grant->job] = grant->host;
    Start start{grant->job};
    for (const auto& card : grant->cards)
      start.cards.push_back(static_cast<int>(grant->host) * cards_per_host + card.index);
    return start;
  }

  void release(std::int64_t attempt) override { scheduler_.release(host_of_.at(attempt), std::to_string(attempt)); }

  void mark(int card, Health health) override {
    const int host = card / cards_per_host;
    protocol::Offer& offer = offers_[host];
    const protocol::Card own = offer.cards[card % cards_per_host];
    std::erase(offer.checking, own);
    if (health == Health::checking) offer.checking.push_back(own);
    if (health == Health::withdrawn) offer.withdrawn.push_back({own, "it is sick"});
    scheduler_.set_host(host, offer, true);
  }

 private:
  dispatch::Scheduler scheduler_;
  std::vector<protocol::Offer> offers_;
  std::map<std::int64_t, dispatch::Ticket> tickets_;
  std::map<std::int64_t, dispatch::Scheduler::HostId> host_of_;
};

}  // namespace

std::unique_ptr<Runners> fixed_runners(const Scenario& scenario) { return std::make_unique<FixedRunners>(scenario); }

std::unique_ptr<Runners> scheduled_runners(const Scenario& scenario) {
  return std::make_unique<ScheduledRunners>(scenario);
}

}  // namespace paddock::replay

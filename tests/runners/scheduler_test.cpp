#include "runners/dispatch/fleet/scheduler.hpp"

#include <gmock/gmock.h>

#include <random>

namespace paddock::dispatch {
namespace {

using protocol::Card;
using protocol::Offer;
using testing::ElementsAre;
using workflows::Requirement;

constexpr int all = Requirement::all_cards;

Demand cards(int count) { return {dump_json(Requirement{.device = count == 0 ? "cpu" : "gpu", .cards = count})}; }

Offer host_with(int count, int slots) {
  Offer offer{.name = "host", .slots = slots};
  for (int index = 0; index < count; ++index) offer.cards.push_back({"gpu", index});
  return offer;
}

struct Scheduling : testing::Test {
  void add(Ticket ticket) { scheduler.add(tickets[ticket.job] = ticket); }

  std::vector<std::int64_t> start_all() {
    std::vector<std::int64_t> started;
    while (const auto grant = scheduler.next()) {
      scheduler.hold(grant->host, std::to_string(grant->job), grant->cards, &tickets.at(grant->job));
      scheduler.remove(grant->job);
      started.push_back(grant->job);
      grants[grant->job] = *grant;
    }
    return started;
  }

  void end(std::int64_t job) { scheduler.release(grants.at(job).host, std::to_string(job)); }

  std::vector<std::int64_t> run_one_at_a_time() {
    scheduler.set_host(1, host_with(0, 1), true);
    std::vector<std::int64_t> order;
    for (auto started = start_all(); !started.empty(); started = start_all()) end(order.emplace_back(started.front()));
    return order;
  }

  Scheduler scheduler;
  std::map<std::int64_t, Ticket> tickets;
  std::map<std::int64_t, Scheduler::Grant> grants;
};

TEST_F(Scheduling, EightCardsTakeFourJobsAlignedInAnyOrder) {
  std::array sizes{1, 1, 2, 4};
  scheduler.set_host(1, host_with(8, 9), true);
  do {
    for (int job = 1; job <= 4; ++job) add({job, cards(sizes.at(job - 1)), "a"});
    ASSERT_EQ(start_all().size(), 4);
    for (const auto& [job, grant] : grants) {
      EXPECT_EQ(grant.cards.front().index % grant.cards.size(), 0);
      EXPECT_EQ(grant.cards.back().index - grant.cards.front().index + 1, grant.cards.size());
      end(job);
    }
  } while (std::ranges::next_permutation(sizes).found);
}

TEST_F(Scheduling, OwnersTakeTurns) {
  for (int job = 1; job <= 200; ++job) add({job, cards(0), "large"});
  add({201, cards(0), "small"});
  add({202, cards(0), "small"});
  auto order = run_one_at_a_time();
  order.resize(5);
  EXPECT_THAT(order, ElementsAre(1, 201, 2, 202, 3));
}

TEST_F(Scheduling, RerunsGoFirstAndThenTheLongestPath) {
  add({1, cards(0), "a", false, 1min});
  add({2, cards(0), "a", false, 9min});
  add({3, cards(0), "b", true, 1s});
  EXPECT_THAT(run_one_at_a_time(), ElementsAre(3, 2, 1));
}

TEST_F(Scheduling, ALargeRerunDoesNotStarveOthers) {
  for (int job = 1; job <= 200; ++job) add({job, cards(0), "large", true});
  add({201, cards(0), "small"});
  EXPECT_EQ(run_one_at_a_time().at(8), 201);
}

TEST_F(Scheduling, CardsAreKeptForAJobThatWantsThemAll) {
  scheduler.set_host(1, host_with(2, 3), true);
  for (int job = 1; job <= 9; ++job) add({job, cards(1), "small"});
  ASSERT_THAT(start_all(), ElementsAre(1, 2));
  add({10, cards(all), "whole"});
  end(1);
  EXPECT_THAT(start_all(), ElementsAre());
  add({11, cards(1), "late", true});
  add({12, cards(0), "cpu"});
  EXPECT_THAT(start_all(), ElementsAre(12));
  end(2);
  EXPECT_THAT(start_all(), ElementsAre(10));
}

TEST_F(Scheduling, SlicesAreNotKeptForAJobThatCannotUseThem) {
  Offer offer = host_with(2, 9);
  scheduler.set_host(1, offer, true);
  add({1, cards(1), "a"});
  ASSERT_THAT(start_all(), ElementsAre(1));
  offer.slices = {offer.cards.emplace_back(Card{"gpu", 300})};
  scheduler.set_host(1, offer, true);
  add({2, cards(all), "b"});
  add({3, cards(1), "c"});
  add({4, cards(1), "c"});
  ASSERT_THAT(start_all(), ElementsAre(3));
  EXPECT_EQ(grants.at(3).cards, offer.slices);
  end(1);
  EXPECT_THAT(start_all(), ElementsAre(2));
}

TEST_F(Scheduling, NoCardIsKeptForAJobThatASickOneHoldsUp) {
  Offer offer = host_with(2, 3);
  offer.withdrawn = {{{"gpu", 0}, "ECC"}};
  scheduler.set_host(1, offer, true);
  add({1, cards(all), "a"});
  add({2, cards(1), "b"});
  EXPECT_THAT(start_all(), ElementsAre(2));
  EXPECT_EQ(scheduler.outlook(cards(all)), (Outlook{Outlook::Kind::out_of_service, "host: gpu 0 is withdrawn: ECC"}));
  EXPECT_EQ(scheduler.outlook(cards(3)).kind, Outlook::Kind::impossible);
}

TEST_F(Scheduling, ASlotIsKeptForEachFreeCardButCpuJobsHaveOne) {
  scheduler.set_host(1, host_with(2, 2), true);
  add({1, cards(0), "a"});
  add({2, cards(0), "a"});
  EXPECT_THAT(start_all(), ElementsAre(1));
  add({3, cards(1), "a"});
  EXPECT_THAT(start_all(), ElementsAre(3));
}

// An overloaded fleet whose hosts die and whose cards fail, a tick at a time.
struct Simulation : Scheduling, testing::WithParamInterface<int> {
  struct Host {
    Offer offer;
    int down_until = 0;
    std::map<std::int64_t, int> ends;  // By job.
  };

  int below(std::size_t limit) { return static_cast<int>(random() % limit); }

  void open_pull() {
    constexpr std::array sizes{0, 0, 1, 1, 1, 1, 1, 1, 2, 2, 4, all};
    const std::string owner = std::to_string(tickets.size());
    const bool is_large = below(8) == 0;
    for (int left = is_large ? 200 : 1 + below(3); left > 0; --left) {
      const auto job = std::ssize(tickets) + 1;
      add({job, cards(sizes.at(below(sizes.size()))), owner, below(20) == 0, Duration{below(1000)}});
      if (!is_large) small_since[job] = tick;
    }
  }

  void move_on(Scheduler::HostId id, Host& host) {
    if (host.down_until <= tick && below(2000) == 0) {
      host.down_until = tick + 1 + below(100);
      for (const auto& [job, when] : std::exchange(host.ends, {})) add(tickets.at(job));
      ++deaths;
    }
    if (below(1000) == 0) host.offer.withdrawn.push_back({host.offer.cards.at(below(host.offer.cards.size())), "sick"});
    if (below(50) == 0) host.offer.withdrawn.clear();
    host.offer.checking.clear();
    std::erase_if(host.ends, [&](const auto& running) {
      if (running.second > tick) return false;
      end(running.first);
      std::ranges::copy(grants.at(running.first).cards, std::back_inserter(host.offer.checking));
      ++results[running.first];
      return true;
    });
    scheduler.set_host(id, host.offer, host.down_until <= tick);
  }

  void check_and_start(const Scheduler::Grant& grant) {
    Host& host = hosts.at(grant.host);
    const int wanted = tickets.at(grant.job).demand.requirement().cards;
    ASSERT_LE(host.down_until, tick);
    ASSERT_LT(std::ssize(host.ends), host.offer.slots);
    ASSERT_EQ(std::set<Card>(grant.cards.begin(), grant.cards.end()).size(),
              wanted == all ? host.offer.cards.size() : wanted);
    for (const Card& card : grant.cards) {
      ASSERT_EQ(std::ranges::count(host.offer.withdrawn, card, &protocol::Withdrawal::card) +
                    std::ranges::count(host.offer.checking, card),
                0);
      for (const auto& [other, when] : host.ends)
        ASSERT_EQ(std::ranges::count(grants.at(other).cards, card), 0) << "leased twice";
    }
    host.ends[grant.job] = tick + 1 + below(20);
    if (const auto since = small_since.extract(grant.job))
      longest_small_wait = std::max(longest_small_wait, tick - since.mapped());
  }

  std::mt19937 random{static_cast<unsigned>(GetParam())};
  std::map<Scheduler::HostId, Host> hosts;
  std::map<std::int64_t, int> small_since;
  std::map<std::int64_t, int> results;
  int tick = 0;
  int deaths = 0;
  int longest_small_wait = 0;
};

TEST_P(Simulation, NoCardIsLeasedTwiceAndNoJobIsLostOrStarved) {
  constexpr int busy_ticks = 2000;
  for (int id = 1; id <= 6; ++id) hosts[id].offer = host_with(id <= 4 ? 8 : 2, id <= 4 ? 10 : 2);
  for (; tick < 20 * busy_ticks && (tick < busy_ticks || results.size() < tickets.size()); ++tick) {
    if (tick < busy_ticks && below(8) == 0) open_pull();
    for (auto& [id, host] : hosts) move_on(id, host);
    for (const auto job : start_all()) ASSERT_NO_FATAL_FAILURE(check_and_start(grants.at(job)));
  }
  EXPECT_GT(tickets.size(), 3000);
  EXPECT_GT(deaths, 0);
  EXPECT_EQ(results.size(), tickets.size());
  EXPECT_THAT(results, testing::Each(testing::Pair(testing::_, 1)));
  // In order of arrival, a late small pull request would wait for the whole backlog.
  EXPECT_GT(tick, busy_ticks + 1000);
  EXPECT_LT(longest_small_wait, 300);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Simulation, testing::Range(1, 7));

}  // namespace
}  // namespace paddock::dispatch

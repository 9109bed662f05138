#include "runners/host/card_pool.hpp"

#include <spdlog/spdlog.h>

#include <boost/asio/thread_pool.hpp>
#include <ranges>
#include <set>

#include "base/system/capture.hpp"
#include "base/text/unicode.hpp"

namespace paddock::host {
namespace {

using protocol::Card;

constexpr Duration pause_between_probes = 500ms;
constexpr std::size_t max_named_holders = 3;

// A tool that hangs must not take a thread that jobs need. A job may have left the host with none to give.
template <class Value>
Task<Result<Value>> on_own_thread(std::function<Result<Value>()> work) {
  try {
    asio::thread_pool thread{1};
    co_return co_await run_on(thread.get_executor(), as_task(std::move(work)));
  } catch (const std::exception& error) {
    co_return fail("{}", error.what());
  }
}

// When a card falls off the bus, those after it may move up. What a tool does not tell counts as unchanged.
bool is_another(const devices::Device& known, const devices::Device& found) {
  const auto differ = [](const std::string& a, const std::string& b) { return !a.empty() && !b.empty() && a != b; };
  return differ(known.id, found.id) || differ(known.address, found.address);
}

Card card_of(const devices::Device& device) { return {device.kind, device.index}; }

bool is_filled(const devices::Device& device, int most_percent) {
  return device.memory_mib > 0 && (device.used_mib - device.system_mib) * 100 > device.memory_mib * most_percent;
}

// Checks may be public, so a program's path is left out. So are amounts, as each change of wording updates them.
std::string name_holders(std::vector<devices::Holder> holders) {
  std::ranges::sort(holders, std::greater{}, &devices::Holder::memory_mib);
  Strings names;
  for (const auto& holder : holders | std::views::take(max_named_holders)) {
    const std::string program = printable(abbreviate(fs::path{holder.name}.filename().string(), 40));
    names.push_back(fmt::format("{} (pid {})", program.empty() ? "a process" : program, holder.pid));
  }
  if (holders.size() > max_named_holders) names.emplace_back("and more");
  return names.empty() ? "" : "; it is held by " + join(names, ", ");
}

}  // namespace

CardPool::CardPool(const Services& services, std::function<void()> on_change)
    : services_(services), health_(services.settings.health), on_change_(std::move(on_change)) {
  for (const Card& card : services.settings.offer.cards) slots_[card].device = {card.kind, card.index};
  const auto inventory =
      slots_.empty() && !services.settings.finds_cards ? devices::Inventory{} : devices::discover(probe_for(""));
  take_stock(inventory);
  Slots untested;
  for (Slot& slot : slots_ | std::views::values) {
    note(slot, judge(slot, inventory).trouble);
    const bool is_due = slot.trouble.empty() && health_.self_tests.contains(slot.device.kind);
    slot.become(is_due ? Slot::State::checking : Slot::State::free);
    if (is_due) untested.push_back(&slot);
  }
  const auto test = [](CardPool* pool, Slots slots) -> Task<> {
    co_await pool->prove(slots, std::vector<Finding>(slots.size()));
  };
  if (!untested.empty()) spawn(services_.loop, test(this, untested));
}

devices::Probe CardPool::probe_for(std::string kind) const {
  std::set<Card> leased;
  for (const auto& [card, slot] : slots_) {
    if (slot.state == Slot::State::leased) leased.insert(card);
  }
  const auto is_taken = [leased, most = health_.max_idle_memory_percent](const devices::Device& device) {
    return is_filled(device, most) && !leased.contains(card_of(device));
  };
  return {.limit = health_.probe_limit, .kind = std::move(kind), .wants_holders = is_taken};
}

void CardPool::describe(protocol::Offer& offer) const {
  offer.cards = offer.slices = offer.checking = {};
  offer.withdrawn.clear();
  offer.problems = problems_;
  for (const auto& [card, slot] : slots_) {
    if (!slot.trouble.empty()) offer.withdrawn.push_back({card, slot.trouble});
    if (!slot.device.unleasable.empty()) continue;  // Or `gpu:all` would wait for it.
    offer.cards.push_back(card);
    if (slot.device.is_slice) offer.slices.push_back(card);
    if (slot.state == Slot::State::checking) offer.checking.push_back(card);
    if (std::ranges::count(offer.labels, card.kind) == 0) offer.labels.push_back(card.kind);
  }
}

Result<std::vector<devices::Device>> CardPool::lease(const protocol::Cards& cards) {
  std::vector<devices::Device> leased;
  for (const Card& card : cards) {
    const auto slot = slots_.find(card);
    if (slot == slots_.end() || slot->second.state != Slot::State::free || !slot->second.trouble.empty())
      return fail("{} is not free and well", protocol::describe({card}));
    leased.push_back(slot->second.device);
  }
  for (const Card& card : cards) slots_[card].become(Slot::State::leased);
  return leased;
}

Task<std::string> CardPool::give_back(const protocol::Cards& cards) {
  Slots subjects;
  for (const Card& card : cards) subjects.emplace_back(&slots_.at(card))->become(Slot::State::checking);
  on_change_();
  return check(cards.front().kind, std::move(subjects), health_.settle);
}

void CardPool::watch() {
  if (has_vendor_tool_ || !problems_.empty() || !slots_.empty()) spawn(services_.loop, patrol());
}

Task<> CardPool::patrol() {
  for (;;) {
    co_await sleep_for(health_.interval);
    Slots withdrawn;
    for (Slot& slot : slots_ | std::views::values) {
      if (slot.state == Slot::State::free && !slot.trouble.empty())
        withdrawn.emplace_back(&slot)->become(Slot::State::checking);
    }
    co_await check("", std::move(withdrawn), 0ms);
  }
}

// A card that turns up starts out as being checked.
void CardPool::take_stock(const devices::Inventory& inventory) {
  has_vendor_tool_ = has_vendor_tool_ || !inventory.probed.empty();
  if (!services_.settings.finds_cards) return;
  for (const auto& [of_kind, problem] : inventory.problems) {
    if (!problems_.contains(of_kind)) spdlog::warn("cannot tell what {} cards this host has: {}", of_kind, problem);
  }
  problems_ = inventory.problems;
  std::set<std::string> moved;  // One that turns up at a new index must not count twice.
  const auto name_of = [](const devices::Device& device) { return device.id.empty() ? device.address : device.id; };
  for (const auto& [card, slot] : slots_) {
    const auto found = std::ranges::find(inventory.devices, card, card_of);
    if (found == inventory.devices.end() || is_another(slot.device, *found)) moved.insert(name_of(slot.device));
  }
  moved.erase("");
  for (const auto& device : inventory.devices) {
    if (!moved.contains(name_of(device))) slots_.try_emplace(card_of(device), Slot{device});
  }
}

CardPool::Finding CardPool::judge(Slot& slot, const devices::Inventory& inventory) const {
  const std::string& kind = slot.device.kind;
  const auto found = std::ranges::find(inventory.devices, card_of(slot.device), card_of);
  if (found == inventory.devices.end()) {
    // With no tool to ask, the runner file is taken at its word.
    if (!slot.was_listed && std::ranges::count(inventory.probed, kind) == 0) return {};
    return {inventory.problems.contains(kind) ? inventory.problems.at(kind) : "its vendor's tool does not list it"};
  }
  if (is_another(slot.device, *found))
    return {"another card has taken its index; restart the runner once that is as it should be"};
  const devices::Device earlier = std::exchange(slot.device, *found);
  if (found->id.empty()) slot.device.id = earlier.id;
  if (found->address.empty()) slot.device.address = earlier.address;
  slot.was_listed = true;
  if (!found->fault.empty()) return {found->fault};
  if (!found->unleasable.empty()) return {found->unleasable};
  if (!is_filled(*found, health_.max_idle_memory_percent)) return {};
  return {fmt::format("over {}% of its memory is taken, with no job on it{}", health_.max_idle_memory_percent,
                      name_holders(found->holders)),
          true};
}

// Each probe also speaks for the idle cards beside its subjects, though it brings none of those back.
Task<std::string> CardPool::check(std::string kind, Slots subjects, Duration patience) {
  const auto give_up_at = std::chrono::steady_clock::now() + patience;
  for (;;) {
    std::map<Slot*, int> idle;
    for (Slot& slot : slots_ | std::views::values) {
      if (slot.state == Slot::State::free && slot.trouble.empty() && (kind.empty() || slot.device.kind == kind))
        idle[&slot] = slot.changes;
    }
    const auto inventory =
        co_await on_own_thread<devices::Inventory>([probe = probe_for(kind)] { return devices::discover(probe); });
    const auto finding_on = [&](Slot& slot) {
      return inventory ? judge(slot, *inventory) : Finding{"it could not be probed: " + inventory.error().message};
    };
    if (kind.empty() && inventory) take_stock(*inventory);  // Not after a job, which a new card cannot have failed.
    for (Slot& slot : slots_ | std::views::values) {
      if (slot.changes == 0) subjects.emplace_back(&slot)->become(Slot::State::checking);
    }
    for (const auto& [slot, changes] : idle) {
      if (slot->changes == changes) note(*slot, finding_on(*slot).trouble);
    }
    std::vector<Finding> findings;
    for (Slot* slot : subjects) findings.push_back(finding_on(*slot));
    on_change_();
    if (std::ranges::none_of(findings, &Finding::may_pass) || std::chrono::steady_clock::now() >= give_up_at)
      co_return co_await prove(std::move(subjects), std::move(findings));
    co_await sleep_for(pause_between_probes);
  }
}

// Gives the self-test to those that the probe found well, side by side, and ends their check.
Task<std::string> CardPool::prove(Slots subjects, std::vector<Finding> findings) {
  std::map<std::size_t, Future<std::string>> tests;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    if (findings[i].trouble.empty()) tests.try_emplace(i, services_.loop, self_test(subjects[i]->device));
  }
  for (auto& [i, test] : tests) findings[i].trouble = co_await test.get();
  Strings troubles;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    Slot& slot = *subjects[i];
    note(slot, findings[i].trouble);
    slot.become(Slot::State::free);
    if (!slot.trouble.empty())
      troubles.push_back(fmt::format("{} proved sick: {}", protocol::describe({card_of(slot.device)}), slot.trouble));
  }
  on_change_();
  co_return join(troubles, "; ");
}

Task<std::string> CardPool::self_test(devices::Device device) const {
  const auto command = health_.self_tests.find(device.kind);
  if (command == health_.self_tests.end()) co_return "";
  Launch launch{{"/bin/sh", "-c", command->second}, current_environment(), services_.settings.home};
  devices::select(std::span{&device, 1}, false, launch.environment);
  const auto ran = co_await on_own_thread<Captured>([&] { return capture(launch, health_.self_test_limit); });
  if (!ran) co_return "its self-test did not finish: " + ran.error().message;
  if (ran->code == 0) co_return "";
  co_return std::string{trim(fmt::format("its self-test failed with exit code {}. {}", ran->code,
                                         printable(utf8_tail(trim(ran->output), 300))))};
}

void CardPool::note(Slot& slot, std::string trouble) {
  const std::string name = protocol::describe({card_of(slot.device)});
  if (slot.trouble.empty() && !trouble.empty()) spdlog::warn("{} is withdrawn: {}", name, trouble);
  if (!slot.trouble.empty() && trouble.empty()) spdlog::info("{} is back in service", name);
  slot.trouble = std::move(trouble);
}

}  // namespace paddock::host

#include "runners/host/devices/devices.hpp"

#include "app/commands.hpp"
#include "app/exit.hpp"
#include "base/json.hpp"

namespace paddock::app {
namespace {

void print_json(const std::vector<devices::Device>& cards, const Strings& problems) {
  Json list = Json::array();
  for (const auto& card : cards) {
    list.push_back({{"kind", card.kind},
                    {"index", card.index},
                    {"model", card.model},
                    {"memory_mib", card.memory_mib},
                    {"healthy", card.fault.empty()}});
    if (!card.fault.empty()) list.back()["fault"] = card.fault;
    if (!card.unleasable.empty()) list.back()["unleasable"] = card.unleasable;
  }
  fmt::print("{}\n", dump_json({{"devices", list}, {"problems", problems}}));
}

std::string health_of(const devices::Device& card) {
  if (!card.fault.empty()) return "sick: " + card.fault;
  return card.unleasable.empty() ? "well" : "well, but not leasable: " + card.unleasable;
}

void print_table(const std::vector<devices::Device>& cards, const Strings& problems) {
  std::size_t width = std::string_view{"MODEL"}.size();
  for (const auto& card : cards) width = std::max(width, card.model.size());
  const auto print_row = [&](std::string_view name, std::string_view model, std::string_view memory,
                             std::string_view health) {
    fmt::print("{:7}  {:{}}  {:>19}  {}\n", name, model, width, memory, health);
  };
  if (cards.empty() && problems.empty()) fmt::print("This host has no cards.\n");
  if (!cards.empty()) print_row("CARD", "MODEL", "MEMORY IN USE", "HEALTH");
  for (const auto& card : cards) {
    print_row(fmt::format("{} {}", card.kind, card.index), card.model,
              card.memory_mib == 0 ? "unknown" : fmt::format("{} / {} MiB", card.used_mib, card.memory_mib),
              health_of(card));
  }
  for (const auto& problem : problems) fmt::print("problem: {}\n", problem);
}

}  // namespace

int list_devices(bool json) {
  const devices::Inventory inventory = devices::discover({});
  Strings problems;
  for (const auto& [kind, problem] : inventory.problems) problems.push_back(fmt::format("{}: {}", kind, problem));
  (json ? print_json : print_table)(inventory.devices, problems);
  const bool all_well = std::ranges::all_of(inventory.devices, [](const auto& card) { return card.fault.empty(); });
  return all_well && problems.empty() ? success : finding;
}

}  // namespace paddock::app

#include "runners/host/cluster/allocation.hpp"

#include <re2/re2.h>

#include <set>

#include "runners/host/devices/vendor.hpp"

namespace paddock::cluster {
namespace {

std::string value_of(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

// Empty unless it is a list of that many different numbers.
std::set<int> indices_in(const std::string& list, int count) {
  std::set<int> indices;
  for (const std::string& word : split(list, ",")) {
    int index = 0;
    if (!RE2::FullMatch(word, R"((\d{1,4}))", &index)) return {};
    indices.insert(index);
  }
  return std::ssize(indices) == count ? indices : std::set<int>{};
}

}  // namespace

host::Allocation read_allocation(const std::string& kind, int count, const Environment& environment) {
  host::Allocation allocation;
  for (const char* name : {"SLURM_CPUS_ON_NODE", "PADDOCK_CORES"})
    RE2::FullMatch(value_of(environment, name), R"((\d{1,4}))", &allocation.cores);
  const auto vendors = devices::vendors();
  const auto* const vendor = std::ranges::find(vendors, kind, &devices::Vendor::kind);
  if (count == 0 || vendor == vendors.end()) return allocation;

  for (const char* name : card_variables) {
    if (auto value = value_of(environment, name); !value.empty()) allocation.variables[name] = std::move(value);
  }
  // Under device cgroups, only Slurm's own variable has the host's numbers.
  std::set<int> indices = indices_in(kind == "gpu" ? value_of(environment, "SLURM_JOB_GPUS") : "", count);
  if (indices.empty()) indices = indices_in(value_of(environment, vendor->variable), count);
  for (int index = 0; std::ssize(indices) < count; ++index) indices.insert(index);
  for (const int index : indices) allocation.cards.push_back({kind, index});
  return allocation;
}

std::vector<devices::Device> devices_of(const host::Allocation& allocation) {
  std::vector<devices::Device> cards;
  cards.reserve(allocation.cards.size());
  for (const auto& [kind, index] : allocation.cards)
    cards.push_back({.kind = kind, .index = index, .model = allocation.model});
  return cards;
}

}  // namespace paddock::cluster

#include <set>

#include "runners/host/devices/vendor.hpp"

namespace paddock::devices {
namespace {

// The runner's own values of these would name cards by another numbering, or cards outside the lease.
constexpr std::array stale_variables{"CUDA_DEVICE_ORDER", "NVIDIA_VISIBLE_DEVICES", "XPULINK_VISIBLE_DEVICES",
                                     "ASCEND_VISIBLE_DEVICES", "ASCEND_DEVICE_ID"};

std::optional<Vendor> vendor_of(std::string_view kind) {
  for (Vendor& vendor : vendors()) {
    if (vendor.kind == kind) return std::move(vendor);
  }
  return std::nullopt;
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool have_own_nodes(std::span<const Device> leased) {
  return std::ranges::all_of(leased, [](const Device& device) {
    return !device.nodes.empty() && std::ranges::all_of(device.nodes, is_there);
  });
}

// Paddle's are positions in the list of visible cards.
void drop_positions(Environment& environment) {
  std::erase_if(environment, [](const auto& entry) { return entry.first.starts_with("FLAGS_selected_"); });
}

void hide_all(Environment& environment) {
  drop_positions(environment);
  for (const char* name : stale_variables) environment.erase(name);
  for (const Vendor& vendor : vendors()) environment[vendor.variable] = "";
  environment["ROCR_VISIBLE_DEVICES"] = "";
  environment["HIP_VISIBLE_DEVICES"] = "";
  environment["ZE_AFFINITY_MASK"] = "4095";  // No such card. An empty mask would be no mask.
}

}  // namespace

void select(std::span<const Device> leased, bool confined, Environment& environment) {
  hide_all(environment);
  std::map<int, std::string> ids;  // Ascend's runtime takes only an ascending list.
  for (const Device& device : leased) ids[device.index] = device.id;
  const bool by_id = std::ranges::none_of(leased, [](const Device& device) { return device.id.empty(); });
  const bool from_zero = confined && have_own_nodes(leased);
  Strings indices;
  Strings names;
  for (const auto& [index, id] : ids) {
    indices.push_back(std::to_string(index));
    names.push_back(by_id ? id : std::to_string(from_zero ? std::ssize(names) : index));
  }
  const std::string kind = leased.empty() ? "cpu" : leased.front().kind;
  environment["PADDOCK_DEVICE"] = kind;
  environment["PADDOCK_CARDS"] = join(indices, ",");
  if (const auto vendor = vendor_of(kind)) {
    environment[vendor->variable] = join(names, ",");
    if (vendor->prepare != nullptr) vendor->prepare(environment);
  }
}

void narrow(std::span<const int> positions, Environment& environment) {
  const auto kind = environment.find("PADDOCK_DEVICE");
  const auto vendor = kind == environment.end() ? std::nullopt : vendor_of(kind->second);
  if (!vendor) return;
  drop_positions(environment);
  for (const char* name : {"PADDOCK_CARDS", vendor->variable}) {
    const Strings all = split(environment[name], ",");
    Strings kept;
    for (int position = 0; position < std::ssize(all); ++position) {
      if (std::ranges::count(positions, position) > 0) kept.push_back(all[position]);
    }
    environment[name] = join(kept, ",");
  }
}

Access access_to(std::span<const Device> leased, const fs::path& root) {
  const auto vendor = leased.empty() ? std::nullopt : vendor_of(leased.front().kind);
  if (!vendor) return {};
  std::set<fs::path> nodes;  // Slices share their card's.
  if (have_own_nodes(leased)) {
    for (const Device& device : leased) nodes.insert(device.nodes.begin(), device.nodes.end());
  } else {
    for (const fs::path& node : card_nodes(*vendor, root)) nodes.insert(node);
    for (const auto& name : vendor->other_nodes) nodes.insert(root / "dev" / name);
  }
  for (const auto& name : vendor->shared_nodes) nodes.insert(root / "dev" / name);
  Access access;
  std::ranges::copy_if(nodes, std::back_inserter(access.nodes), is_there);
  for (const auto& file : vendor->files) {
    if (is_there(root / file)) access.files.push_back(root / file);
  }
  return access;
}

}  // namespace paddock::devices

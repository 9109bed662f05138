#include <re2/re2.h>

#include <future>

#include "runners/host/devices/vendor.hpp"

namespace paddock::devices {
namespace {

// "vendor:device:class" by address.
using Bus = std::map<std::string, std::string>;

Bus read_bus(const fs::path& root) {
  Bus bus;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator{root / "sys/bus/pci/devices", ignored}) {
    // Virtual functions, and cards that are kept for virtual machines, are in no tool's list.
    const fs::path driver = fs::read_symlink(entry.path() / "driver", ignored).filename();
    if (driver == "vfio-pci" || driver == "pci-stub" || fs::is_symlink(entry.path() / "physfn", ignored)) continue;
    const auto id = [&](const char* name) {
      const std::string text = read_file(entry.path() / name).value_or("");
      return std::string{trim(text.starts_with("0x") ? text.substr(2) : text)};
    };
    bus[entry.path().filename()] = fmt::format("{}:{}:{}", id("vendor"), id("device"), id("class"));
  }
  return bus;
}

// The vendor's cards that are on the bus and not in the list.
Strings unlisted(const Vendor& vendor, const Bus& bus, const std::vector<Device>& listed) {
  const RE2 pattern{vendor.pci_ids};
  Strings missing;
  std::ptrdiff_t unplaced = std::ssize(listed);
  for (const auto& [address, ids] : bus) {
    if (!RE2::FullMatch(ids, pattern)) continue;
    const auto chips = std::ranges::count(listed, address, &Device::address);
    unplaced -= chips;
    if (chips == 0) missing.push_back(address);
  }
  // A card that is listed with no address, or with another, may be any of them.
  return std::ssize(missing) > unplaced ? missing : Strings{};
}

Findings ask(const Vendor& vendor, const std::string& program, const Probe& probe) {
  Findings found;
  Result<> outcome = vendor.find(Tool{program, probe}, found);
  std::ranges::sort(found.devices, {}, &Device::index);
  if (const auto twin = std::ranges::adjacent_find(found.devices, {}, &Device::index); twin != found.devices.end()) {
    outcome = fail("{} lists card {} twice", program, twin->index);
    found.devices.clear();
  }
  if (!outcome) found.problem = outcome.error().message;
  for (Device& device : found.devices) {
    device.kind = vendor.kind;
    if (!outcome && device.fault.empty()) device.fault = found.problem;
  }
  return found;
}

std::string installed_tool(const Vendor& vendor, const Environment& environment) {
  const auto path = environment.find("PATH");
  if (path == environment.end()) return "";
  const auto tool = std::ranges::find_if(
      vendor.tools, [&](const auto& name) { return find_program(name, path->second).has_value(); });
  return tool == vendor.tools.end() ? "" : *tool;
}

// What the host shows that the tool, if there is one, does not account for.
std::string shortfall(const Vendor& vendor, const std::string& tool, const Findings& found, const Bus& bus,
                      const fs::path& root) {
  Strings signs = unlisted(vendor, bus, found.devices);
  if (!tool.empty()) {
    if (signs.empty()) return "";
    return fmt::format("the PCI bus has cards that {} does not list: {}", tool, join(signs, ", "));
  }
  if (signs.empty()) {
    for (const fs::path& node : card_nodes(vendor, root)) signs.push_back(node);
  }
  if (signs.empty()) return "";
  return fmt::format("there are cards at {}, but {} {}", join(signs, ", "), vendor.tools.back(),
                     found.is_foreign ? "in PATH is another vendor's" : "is not in PATH");
}

}  // namespace

Inventory discover(const Probe& probe) {
  struct Inquiry {
    const Vendor& vendor;
    std::string tool;
    std::future<Findings> answer;
  };
  const auto all = vendors();
  std::vector<Inquiry> inquiries;
  for (const Vendor& vendor : all) {
    if (!probe.kind.empty() && probe.kind != vendor.kind) continue;
    Inquiry inquiry{vendor, installed_tool(vendor, probe.environment)};
    if (!inquiry.tool.empty()) {
      inquiry.answer = std::async(std::launch::async, ask, std::cref(vendor), inquiry.tool, std::cref(probe));
    }
    inquiries.push_back(std::move(inquiry));
  }

  const Bus bus = read_bus(probe.root);
  Inventory inventory;
  for (auto& [vendor, tool, answer] : inquiries) {
    Findings found = answer.valid() ? answer.get() : Findings{};
    if (found.is_foreign) tool.clear();
    if (!tool.empty()) inventory.probed.push_back(vendor.kind);
    if (found.problem.empty()) found.problem = shortfall(vendor, tool, found, bus, probe.root);
    if (!found.problem.empty()) inventory.problems[vendor.kind] = found.problem;
    std::ranges::move(found.devices, std::back_inserter(inventory.devices));
  }
  return inventory;
}

}  // namespace paddock::devices

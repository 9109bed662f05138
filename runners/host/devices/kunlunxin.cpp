#include <re2/re2.h>

#include "runners/host/devices/vendor.hpp"

namespace paddock::devices {
namespace {

// `-m` has no header. Of its 32 fields these are 1, 3, 18, 19 and 22, the model, which may be quoted.
void read_machine_rows(const std::string& text, Findings& found) {
  const RE2 row{R"re(^(\S+:\S+) +\S+ +(\d+)(?: +\S+){14} +(\S+) +(\S+)(?: +\S+){2} +(?:"([^"]*)"|(\S+)))re"};
  for (const auto& line : split(text, "\n")) {
    Device device;
    std::string address;
    std::string used;
    std::string total;
    std::string bare_model;
    if (!RE2::PartialMatch(line, row, &address, &device.index, &used, &total, &device.model, &bare_model)) {
      if (const auto unread = pci_address(line); !unread.empty()) found.problem = "cannot read the row of " + unread;
      continue;
    }
    device.model += bare_model;
    device.used_mib = number_in(used).value_or(0);
    device.memory_mib = number_in(total).value_or(0);
    device.address = pci_address(address);
    found.devices.push_back(std::move(device));
  }
}

// The plain table of version 5 has three lines a card. The first ends with the volatile uncorrectable errors.
void read_table_5(const std::string& text, Findings& found) {
  const RE2 card{R"(\| +(\d+) +(\S[^|\n]*?) +\S+ +\| +(\S+:\S+) [^|\n]*\|([^\n]*)\n[^\n]*?(\d+)MiB */ *(\d+)MiB)"};
  re2::StringPiece rest{text};
  Device device;
  std::string address;
  std::string errors;
  while (RE2::FindAndConsume(&rest, card, &device.index, &device.model, &address, &errors, &device.used_mib,
                             &device.memory_mib)) {
    device.address = pci_address(address);
    device.fault = ecc_fault(number_in(trim(errors)).value_or(0));
    found.devices.push_back(device);
  }
}

// That of version 4 has one, and columns that vary. Tables of video units and processes follow it.
void read_table_4(const std::string& text, const fs::path& root, Findings& found) {
  Strings header;
  for (const auto& line : split(text, "\n")) {
    const Strings cells = cells_of(line, '|');
    if (line.contains("DevID")) header = line.contains("INODE") ? cells : Strings{};
    if (cells.size() != header.size()) continue;
    std::map<std::string, std::string> row;
    for (std::size_t i = 0; i < cells.size(); ++i) row[header[i]] = cells[i];
    const auto index = number_in(row["DevID"]);
    if (!index) continue;
    Device device{.index = *index, .model = row["Model"], .address = pci_address(row["PCI Addr"])};
    RE2::PartialMatch(row["Memory"], R"((\d+) */ *(\d+))", &device.used_mib, &device.memory_mib);
    if (RE2::FullMatch(row["INODE"], R"(/dev/xpu\d+)")) device.nodes = {root / row["INODE"].substr(1)};
    found.devices.push_back(std::move(device));
  }
}

// The part of a `-q` report that is about one card, if it has that card's minor number.
std::string section_of(const Captured& report, const std::string& address) {
  if (report.code != 0) return "";
  const std::string text = "\n" + report.output;
  for (auto start = text.find("\nXPU "); start != std::string::npos;) {
    const auto end = text.find("\nXPU ", start + 1);
    std::string section = text.substr(start, end - start);
    if (pci_address(section) == address && section.contains("Minor Number")) return section;
    start = end;
  }
  return "";
}

void read_section(const std::string& section, const fs::path& root, Device& device) {
  if (int minor = 0; RE2::PartialMatch(section, R"(Minor Number *: (\d+))", &minor)) {
    device.nodes = {root / fmt::format("dev/xpu{}", minor)};
  }
  // The aggregate count outlives a repair, and `Ecc Mode` has a `Pending` too.
  int errors = 0;
  RE2::PartialMatch(section, R"(Volatile\s+(?:.*:.*\s+)*?DRAM Uncorrectable *: (\d+))", &errors);
  if (errors > 0) {
    device.fault = ecc_fault(errors);
  } else if (RE2::PartialMatch(section, R"((?i)Remapping failure occurred *: YES)")) {
    device.fault = "a memory row could not be remapped";
  } else if (RE2::PartialMatch(section, R"((?i)Remapped rows\s+(?:.*:.*\s+)*?Pending *: YES)")) {
    device.fault = "a memory row waits to be remapped";
  }
}

// For a tool that has no reports at all. Its plain answer must list each card, and tells what health it can.
Result<> do_without_reports(const Tool& tool, Findings& found) {
  TRY_SET(const Captured plain, tool.run({}));
  Findings listed;
  read_table_5(plain.output, listed);
  if (listed.devices.empty()) read_machine_rows(plain.output, listed);
  if (plain.code != 0 || !std::ranges::equal(listed.devices, found.devices, {}, &Device::index, &Device::index))
    return {};
  found = std::move(listed);
  return {};
}

Result<> add_reports(const Tool& tool, Findings& found) {
  TRY_SET(const Captured all, tool.run({"-q"}));
  bool has_reports = all.output.contains("Minor Number");
  for (Device& device : found.devices) {
    std::string section = section_of(all, device.address);
    if (section.empty()) {
      TRY_SET(const Captured own, tool.run({"-i", std::to_string(device.index), "-q"}));
      section = section_of(own, device.address);
      if (section.empty()) {
        device.fault = tool.failure(own).error().message;
        found.problem = fmt::format("the health of card {} is unknown: {}", device.index, device.fault);
      }
    }
    has_reports = has_reports || !section.empty();
    read_section(section, tool.root(), device);
  }
  return has_reports ? Result<>{} : do_without_reports(tool, found);
}

// Version 4 tells nothing of health.
Result<> add_nodes(const Tool& tool, Findings& found) {
  TRY_SET(const Captured table, tool.run({}));
  if (table.code != 0) return tool.failure(table);
  if (table.output.contains("XPU-RT Version")) return add_reports(tool, found);
  Findings listed;
  read_table_4(table.output, tool.root(), listed);
  for (Device& device : found.devices) {
    const auto same = std::ranges::find(listed.devices, device.index, &Device::index);
    if (same != listed.devices.end()) device.nodes = same->nodes;
  }
  return {};
}

// For a tool that gives no `-m` rows. It may be Intel's.
Result<> find_in_table(const Tool& tool, Findings& found) {
  TRY_SET(const Captured table, tool.run({}));
  if (trim(table.output) == "No devices were found") return {};
  const bool is_version_5 = table.output.contains("XPU-RT Version");
  if (!is_version_5 && !table.output.contains("Runtime Version:")) {
    TRY_SET(const Captured intel, table.output.contains("Intel") ? table : tool.run({"discovery", "-j"}));
    found.is_foreign = intel.output.contains("Intel") || intel.output.contains("\"device_list\"");
    return found.is_foreign ? Result<>{} : tool.failure(table);
  }
  if (is_version_5) {
    read_table_5(table.output, found);
  } else {
    read_table_4(table.output, tool.root(), found);
  }
  const bool has_unread_rows = found.devices.empty() && !pci_address(table.output).empty();
  if (table.code != 0 || has_unread_rows) return tool.failure(table);
  return is_version_5 && !found.devices.empty() ? add_reports(tool, found) : Result<>{};
}

Result<> find(const Tool& tool, Findings& found) {
  TRY_SET(const Captured rows, tool.run({"-m"}));
  read_machine_rows(rows.output, found);
  if (found.devices.empty()) {
    found = {};
    return find_in_table(tool, found);
  }
  if (rows.code != 0) return tool.failure(rows);
  return found.devices.front().model.starts_with("P800") ? add_reports(tool, found) : add_nodes(tool, found);
}

// Kunlunxin's frameworks read CUDA's variable first, so an empty one would hide the cards.
void prepare(Environment& environment) { environment.erase("CUDA_VISIBLE_DEVICES"); }

}  // namespace

Vendor kunlunxin() {
  return {.kind = "xpu",
          .tools = {"xpu_smi", "xpu-smi"},  // Intel's has only the second name.
          .pci_ids = "(1d22|2057):368.:.*",
          .card_node = R"(xpu(\d+))",
          .shared_nodes = {"xpuctrl"},
          .files = {"usr/local/bin/xpu-smi"},
          .variable = "XPU_VISIBLE_DEVICES",
          .find = find,
          .prepare = prepare};
}

}  // namespace paddock::devices

#include <re2/re2.h>

#include "runners/host/devices/vendor.hpp"

namespace paddock::devices {
namespace {

using Place = std::pair<int, int>;  // NPU ID, which names a board and is no index, and Chip ID.

// A chip with no HBM runs its own system in the memory that jobs use. An idle 310B shows 3.6 GB taken.
constexpr std::int64_t most_system_mib = 4096;

struct Chip {
  Device device;  // Its index is the logic id.
  std::optional<int> physical_id;
};

using Chips = std::map<Place, Chip>;

// A line of `info`, from the right: readings, health or address, and the words that name the chip.
struct Line {
  Strings names;
  std::string state;
  std::string readings;
};

std::vector<Line> chip_lines(const std::string& text) {
  std::vector<Line> lines;
  const auto header = text.find("Bus-Id");
  for (const auto& line : split(text.substr(std::min(header, text.size())), "\n")) {
    if (line.contains("Process id")) break;
    const Strings cells = cells_of(line, '|');
    if (!line.starts_with('|') || cells.size() < 5) continue;
    const auto names = std::span{cells}.first(cells.size() - 3);
    lines.push_back({split(join(names, " "), " "), cells[cells.size() - 3], cells[cells.size() - 2]});
  }
  return lines;
}

// `info` has two lines a chip. Its indices are a guess, which the map corrects.
std::optional<Chips> read_table(const std::string& text) {
  const std::vector<Line> lines = chip_lines(text);
  if (!text.contains("Bus-Id") || lines.size() % 2 != 0) return std::nullopt;
  Chips chips;
  for (std::size_t i = 0; i < lines.size(); i += 2) {
    const Line& upper = lines[i];
    const Line& lower = lines[i + 1];
    const auto board = upper.names.empty() ? std::nullopt : number_in(upper.names[0]);
    if (!board) return std::nullopt;
    const auto own_id = lower.names.size() > 1 ? number_in(lower.names[1]) : std::nullopt;
    Chip& chip = chips[{*board, lower.names.empty() ? 0 : number_in(lower.names[0]).value_or(0)}];
    chip.device = {.index = own_id.value_or(*board), .model = join(std::span{upper.names}.subspan(1), " ")};
    chip.device.address = pci_address(lower.state);
    if (text.contains("Phy-ID")) chip.physical_id = own_id;
    if (upper.state != "OK") chip.device.fault = "npu-smi gives its health as " + quote(upper.state);
    // The last pair is HBM, on a chip that has any.
    RE2::PartialMatch(lower.readings, R"((\d+) */ *(\d+)$)", &chip.device.used_mib, &chip.device.memory_mib);
  }
  return chips;
}

// The second table of `info`.
void add_holders(const std::string& text, Chips& chips) {
  const RE2 row{R"(^\| +(\d+)(?: +(\d+))? +\| +(\d+) +\| *([^|]*?) *\| +(\d+))"};
  for (const auto& line : split(text.substr(std::min(text.find("Process id"), text.size())), "\n")) {
    int board = 0;
    std::string chip_id;
    Holder holder;
    if (!RE2::PartialMatch(line, row, &board, &chip_id, &holder.pid, &holder.name, &holder.memory_mib)) continue;
    if (const auto chip = chips.find({board, number_in(chip_id).value_or(0)}); chip != chips.end())
      chip->second.device.holders.push_back(std::move(holder));
  }
}

void allow_for_system(Device& device) {
  std::int64_t unowned = device.used_mib;
  for (const Holder& holder : device.holders) unowned -= std::min(unowned, holder.memory_mib);
  device.system_mib = std::min(unowned, most_system_mib);
}

// `info -m`, whose columns vary by model. The name comes last, and may hold a space.
Chips read_map(const std::string& text) {
  Strings header;
  Chips chips;
  for (std::string line : split(text, "\n")) {
    if (line.starts_with("NPU ID")) {
      RE2::GlobalReplace(&line, R"(ID\s+)", "ID|");
      header = cells_of(line, '|');
      continue;
    }
    const Strings words = split(line, " \t");
    if (header.empty() || words.size() < header.size()) continue;
    std::map<std::string, std::optional<int>> row;
    for (std::size_t i = 0; i + 1 < header.size(); ++i) row[header[i]] = number_in(words[i]);
    const auto logic_id = row[row.contains("Chip Logic ID") ? "Chip Logic ID" : "NPU ID"];
    const std::string name = join(std::span{words}.subspan(header.size() - 1), " ");
    if (!row["NPU ID"] || !logic_id || name == "Mcu") continue;
    chips[{*row["NPU ID"], row["Chip ID"].value_or(0)}] = {{.index = *logic_id, .model = name}, row["Chip Phy-ID"]};
  }
  return chips;
}

// Then the table's numbers can only be the logic ids.
bool count_from_zero(const Chips& chips) {
  int next = 0;
  return std::ranges::all_of(chips, [&](const auto& entry) { return entry.second.device.index == next++; });
}

void apply_map(const Chips& map, Chips& chips) {
  for (const auto& [place, mapped] : map) {
    const auto [entry, is_new] = chips.try_emplace(place, mapped);
    Chip& chip = entry->second;
    if (is_new) chip.device.fault = "npu-smi gives no state for it";
    chip.device.index = mapped.device.index;
    if (mapped.physical_id) chip.physical_id = mapped.physical_id;
  }
}

Result<> find(const Tool& tool, Findings& found) {
  TRY_SET(const Captured table, tool.run({"info"}));
  auto chips = read_table(table.output);
  if (table.code != 0 || !chips) return tool.failure(table);
  TRY_SET(const Captured listing, tool.run({"info", "-m"}));
  const Chips map = listing.code == 0 ? read_map(listing.output) : Chips{};
  const bool all_mapped = std::ranges::all_of(*chips, [&](const auto& entry) { return map.contains(entry.first); });
  if (!all_mapped && !count_from_zero(*chips)) return tool.failure(listing);
  apply_map(map, *chips);
  add_holders(table.output, *chips);

  // Nodes go by physical id. Where the tool gives none, logic ids count the nodes that are there.
  const auto nodes = card_nodes(ascend(), tool.root());
  for (auto& [place, chip] : *chips) {
    if (chip.physical_id) {
      chip.device.nodes = {tool.root() / fmt::format("dev/davinci{}", *chip.physical_id)};
    } else if (nodes.size() == chips->size() && chip.device.index < std::ssize(nodes)) {
      chip.device.nodes = {nodes[chip.device.index]};
    }
    if (!table.output.contains("HBM")) allow_for_system(chip.device);
    found.devices.push_back(std::move(chip.device));
  }
  return {};
}

}  // namespace

Vendor ascend() {
  return {.kind = "npu",
          .tools = {"npu-smi"},
          .pci_ids = "19e5:d[158]..:.*",  // Not Huawei's bridges and network cards.
          .card_node = R"(davinci(\d+))",
          .shared_nodes = {"davinci_manager", "devmm_svm", "hisi_hdc"},
          .files = {"usr/local/Ascend/driver/lib64", "usr/local/Ascend/driver/version.info", "usr/local/dcmi",
                    "usr/local/bin/npu-smi", "etc/ascend_install.info"},
          .variable = "ASCEND_RT_VISIBLE_DEVICES",
          .find = find};
}

}  // namespace paddock::devices

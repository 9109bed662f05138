#include <re2/re2.h>

#include "runners/host/devices/vendor.hpp"

namespace paddock::devices {
namespace {

using Row = std::map<std::string, std::string>;

// Slice 2 of card 0 is 102, whatever becomes of the other cards.
constexpr int slice_block = 100;
constexpr int max_index = 1'000'000;  // So that its slices' indices fit.

// Some wrappers of the tool leave the header out. Their cells are then the first of the fields that were asked for.
void restore_header(const std::string& fields, std::string& text) {
  std::string row;
  if (text.contains("uuid") ||
      !RE2::PartialMatch(text, R"((?m)^(\d+, [^,\n]*, \w+:\w\w:\w\w\.\d(?:,[^,\n]*){3,})$)", &row))
    return;
  Strings header = cells_of(fields, ',');
  header.resize(std::min(header.size(), cells_of(row, ',').size()));
  text = join(header, ", ") + "\n" + text;
}

// A driver refuses a whole query for one field that it does not know, and names it.
Result<Captured> query(const Tool& tool) {
  Strings optional{"mig.mode.current",      "gpu_recovery_action",   "ecc.errors.uncorrected.volatile.total",
                   "remapped_rows.pending", "remapped_rows.failure", "retired_pages.pending"};
  while (true) {
    std::string fields = "index,uuid,pci.bus_id,name,memory.total,memory.used";
    for (const auto& field : optional) fields += "," + field;
    TRY_SET(Captured answer, tool.run({"--query-gpu=" + fields, "--format=csv,nounits"}));
    std::string unknown;
    RE2::PartialMatch(answer.output, R"re(Field "([^"]+)" is not a valid field)re", &unknown);
    if (std::erase(optional, unknown) > 0) continue;
    restore_header(fields, answer.output);
    return answer;
  }
}

// By header name, less its unit. Warnings may stand anywhere. A row that is cut short comes out empty.
std::vector<Row> read_rows(const std::string& text, std::string_view known_column) {
  Strings header;
  std::vector<Row> rows;
  for (const auto& line : split(text, "\n")) {
    const Strings cells = cells_of(line, ',');
    if (header.empty()) {
      if (std::ranges::count(cells, known_column) > 0) header = cells;
    } else if (cells.size() == header.size()) {
      Row& row = rows.emplace_back();
      for (std::size_t i = 0; i < cells.size(); ++i) row[header[i].substr(0, header[i].find(" ["))] = cells[i];
    } else if (number_in(line)) {
      rows.emplace_back();
    }
  }
  return rows;
}

// Text in brackets, such as [N/A] or [Unknown Error], stands for a value that could not be read.
bool is_value(const std::string& cell) { return !cell.empty() && cell != "N/A" && !cell.starts_with('['); }

std::string fault_in(Row& row) {
  const auto is_set = [&](const char* field) { return row[field] == "Yes" || number_in(row[field]) > 0; };
  for (const auto& [field, cell] : row) {
    if (cell.contains("GPU requires reset")) return "it needs a reset";
  }
  if (const int errors = number_in(row["ecc.errors.uncorrected.volatile.total"]).value_or(0)) return ecc_fault(errors);
  if (is_set("remapped_rows.failure")) return "a memory row could not be remapped";
  if (is_set("remapped_rows.pending")) return "a memory row waits to be remapped";
  if (is_set("retired_pages.pending")) return "a memory page waits to be retired";
  const std::string& action = row["gpu_recovery_action"];
  return is_value(action) && action != "None" ? "the driver asks for recovery: " + action : "";
}

std::optional<int> minor_number(const fs::path& root, const std::string& address) {
  const auto text = read_file(root / "proc/driver/nvidia/gpus" / address / "information").value_or("");
  int minor = 0;
  return RE2::PartialMatch(text, R"(Device Minor:\s*(\d+))", &minor) ? std::optional{minor} : std::nullopt;
}

// The card's node, and those of the slice's GPU instance and compute instance.
std::vector<fs::path> slice_nodes(const fs::path& root, int minor, int instance, int compute) {
  const auto minors = read_file(root / "proc/driver/nvidia-caps/mig-minors").value_or("");
  std::vector nodes{root / fmt::format("dev/nvidia{}", minor)};
  for (const auto& part : {std::string{}, fmt::format("/ci{}", compute)}) {
    int cap = 0;
    if (!RE2::PartialMatch(minors, fmt::format(R"(gpu{}/gi{}{}/access (\d+))", minor, instance, part), &cap)) return {};
    nodes.push_back(root / fmt::format("dev/nvidia-caps/nvidia-cap{}", cap));
  }
  return nodes;
}

// Only the list has the slices' UUIDs, and only the plain table their instances and memory.
std::vector<Device> slices_of(const Device& card, std::optional<int> minor, const std::string& list,
                              const std::string& table, const fs::path& root) {
  const RE2 card_line{R"(^GPU (\d+):)"};
  const RE2 slice_line{R"(^(MIG \S+)\s+Device\s+(\d\d?): \(UUID: (MIG-[^)]+)\))"};
  std::vector<Device> slices;
  int parent = -1;
  for (const auto& line : split(list, "\n")) {
    Device slice{.kind = card.kind, .is_slice = true, .fault = card.fault, .address = card.address};
    int number = 0;
    RE2::PartialMatch(line, card_line, &parent);
    if (parent != card.index || !RE2::PartialMatch(line, slice_line, &slice.model, &number, &slice.id)) continue;
    slice.index = ((card.index + 1) * slice_block) + number;
    slice.model = card.model + " " + slice.model;
    const auto row = fmt::format(R"(\| +{} +(\d+) +(\d+) +{} +\| *(?:(\d+)MiB */ *(\d+)MiB)?)", card.index, number);
    int instance = 0;
    int compute = 0;
    std::string used;
    std::string total;
    if (RE2::PartialMatch(table, row, &instance, &compute, &used, &total) && minor) {
      slice.nodes = slice_nodes(root, *minor, instance, compute);
    }
    slice.used_mib = number_in(used).value_or(0);
    slice.memory_mib = number_in(total).value_or(0);
    slices.push_back(std::move(slice));
  }
  return slices;
}

Result<> replace_with_slices(const Tool& tool, const std::map<int, std::optional<int>>& minors, Findings& found) {
  TRY_SET(const Captured list, tool.run({"-L"}));
  if (list.code != 0) return tool.failure(list);
  TRY_SET(const Captured table, tool.run({}));
  if (table.code != 0) return tool.failure(table);
  for (Device& card : std::exchange(found.devices, {})) {
    std::vector<Device> slices;
    if (const auto minor = minors.find(card.index); minor != minors.end()) {
      slices = slices_of(card, minor->second, list.output, table.output, tool.root());
      card.unleasable = "MIG is on, but it has no slice";
    }
    if (slices.empty()) found.devices.push_back(std::move(card));
    std::ranges::move(slices, std::back_inserter(found.devices));
  }
  return {};
}

// They only add to a message, so a list that cannot be had is no problem.
void add_holders(const Tool& tool, Findings& found) {
  const auto list = tool.run({"--query-compute-apps=gpu_uuid,pid,process_name,used_gpu_memory", "--format=csv"});
  for (Row& row : read_rows(list ? list->output : "", "pid")) {
    const auto card = std::ranges::find(found.devices, row["gpu_uuid"], &Device::id);
    const auto pid = number_in(row["pid"]);
    if (card == found.devices.end() || !pid) continue;
    card->holders.push_back({*pid, is_value(row["process_name"]) ? row["process_name"] : "",
                             number_in(row["used_gpu_memory"]).value_or(0)});
  }
}

Result<> find(const Tool& tool, Findings& found) {
  TRY_SET(const Captured answer, query(tool));
  if (trim(answer.output) == "No devices were found") return {};
  std::map<int, std::optional<int>> sliced;  // Minor numbers by index.
  for (Row& row : read_rows(answer.output, "index")) {
    const auto index = number_in(row["index"]);
    if (!index || *index > max_index) return tool.failure(answer);
    const std::string address = pci_address(row["pci.bus_id"]);
    const auto minor = minor_number(tool.root(), address);
    found.devices.push_back({.kind = "gpu",
                             .index = *index,
                             .id = is_value(row["uuid"]) ? row["uuid"] : "",
                             .model = row["name"],
                             .memory_mib = number_in(row["memory.total"]).value_or(0),
                             .used_mib = number_in(row["memory.used"]).value_or(0),
                             .fault = fault_in(row),
                             .address = address});
    if (minor) found.devices.back().nodes = {tool.root() / fmt::format("dev/nvidia{}", *minor)};
    if (row["mig.mode.current"] == "Enabled") sliced[*index] = minor;
  }
  // Newer drivers go on to list the other cards, but CUDA may then fail on every one.
  std::string lost;
  if (RE2::PartialMatch(answer.output, R"((Unable to determine the device handle[ -~]*|GPU is lost))", &lost)) {
    return fail("nvidia-smi has lost a card: {}", lost);
  }
  if (answer.code != 0 || found.devices.empty()) return tool.failure(answer);
  if (!sliced.empty()) {
    TRY(replace_with_slices(tool, sliced, found));
  }
  if (tool.wants_holders(found.devices)) add_holders(tool, found);
  return {};
}

// Only in this order do CUDA's indices match nvidia-smi's.
void prepare(Environment& environment) { environment["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"; }

}  // namespace

Vendor nvidia() {
  return {.kind = "gpu",
          .tools = {"nvidia-smi"},
          .pci_ids = "10de:....:030[02]..",  // Not its audio functions and switches.
          .card_node = R"(nvidia(\d+))",
          .shared_nodes = {"nvidiactl", "nvidia-uvm", "nvidia-uvm-tools"},
          .other_nodes = {"nvidia-caps"},
          .variable = "CUDA_VISIBLE_DEVICES",
          .find = find,
          .prepare = prepare};
}

}  // namespace paddock::devices

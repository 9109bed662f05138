#include <re2/re2.h>

#include "tests/runners/devices/host.hpp"
#include "tests/workflows/shared_cases.hpp"

namespace paddock::devices {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using DeviceSamples = workflows::SharedCases;

// A sample is one call's output, and a probe makes several. These make up the others, and tell no health.
void install_nvidia(Host& host, const Json& sample, const std::string& text, int code) {
  if (text_at(sample, {"command"}).contains("--query-compute-apps")) {
    host.answer("nvidia-smi", "--query-gpu=*", "index, uuid\n0, GPU-00000000-0000-0000-0000-000000000000\n");
    host.answer("nvidia-smi", "--query-compute-apps=*", text);
  } else if (!text_at(sample, {"command"}).ends_with("-L")) {
    host.answer("nvidia-smi", "--query-gpu=*", text, code);
    host.answer("nvidia-smi", "-L", "GPU 0: Card (UUID: GPU-0)\n");
  } else {
    std::string rows = "index, name, mig.mode.current\n";
    for (const Json& card : sample["expected"]["cards"]) {
      rows += fmt::format("{}, {}, {}\n", number_at(card, {"index"}), text_at(card, {"model"}),
                          card.contains("mig_devices") ? "Enabled" : "Disabled");
    }
    host.answer("nvidia-smi", "--query-gpu=*", rows);
    host.answer("nvidia-smi", "-L", text);
  }
  host.answer("nvidia-smi", "''", "");
}

void install_kunlunxin(Host& host, const Json& sample, const std::string& text) {
  const std::string command = text_at(sample, {"command"});
  if (std::string address; command.contains("-q") && RE2::PartialMatch(text, R"(\nXPU (\S+))", &address)) {
    const Json& card = sample["expected"]["cards"][0];
    host.answer("xpu-smi", "-m",
                fmt::format("{} 0 {} SN 0 0 0 0 0 0 0 0 0 0 0 0 0 0 {} 0 1.0 \"{}\"\n", address,
                            number_at(card, {"index"}), number_at(card, {"memory_mib"}), text_at(card, {"model"})));
    host.answer("xpu-smi", "-q", text);
    return;
  }
  host.answer("xpu-smi", command.ends_with("-m") ? "-m" : "''", text);
  host.answer("xpu-smi", "''", "Runtime Version: 4.33\n");
  std::string report;
  re2::StringPiece rest{text};
  for (std::string address; RE2::FindAndConsume(&rest, R"((\w{8}:\w\w:00\.0))", &address);) {
    report += fmt::format("XPU {}\n    Minor Number : 0\n", address);
  }
  host.answer("xpu-smi", "-q", report);
}

void install_ascend(Host& host, const Json& sample, const std::string& text) {
  if (!text_at(sample, {"command"}).ends_with("-m")) return host.answer("npu-smi", "info", text);
  std::string table = "| Chip | Bus-Id | Memory-Usage(MB) |\n";
  for (const Json& card : sample["expected"]["cards"]) {
    table += fmt::format("| {} {} | OK | 0 |\n| {} | NA | 0 |\n", number_at(card, {"npu_id"}), text_at(card, {"model"}),
                         number_at(card, {"chip_id"}));
  }
  host.answer("npu-smi", "info", table);
  host.answer("npu-smi", "'info -m'", text);
}

void expect_card(const Host& host, const Json& card, const Device& device) {
  EXPECT_EQ(device.index, number_at(card, {"index"}));
  EXPECT_EQ(device.model, text_at(card, {"model"}));
  EXPECT_EQ(device.memory_mib, number_at(card, {"memory_mib"}));
  if (card.contains("used_mib")) EXPECT_EQ(device.used_mib, number_at(card, {"used_mib"}));
  if (card.contains("node")) EXPECT_EQ(device.nodes, std::vector{host.root() / text_at(card, {"node"}).substr(1)});
  EXPECT_EQ(device.fault.empty(), card["healthy"] != false) << device.fault;
  EXPECT_EQ(device.unleasable, card.contains("mig_enabled") ? "MIG is on, but it has no slice" : "");
}

void expect_processes(const Json& processes, const std::vector<Device>& devices) {
  using Fields = std::array<std::int64_t, 3>;
  std::vector<Fields> expected;
  for (const Json& one : processes)
    expected.push_back({number_at(one, {"index"}), number_at(one, {"pid"}), number_at(one, {"memory_mib"})});
  std::vector<Fields> found;
  for (const Device& device : devices) {
    for (const Holder& holder : device.holders) found.push_back({device.index, holder.pid, holder.memory_mib});
  }
  EXPECT_EQ(found, expected);
}

void expect_cards(const Host& host, const Json& cards, const std::vector<Device>& devices) {
  std::size_t count = 0;
  for (const Json& card : cards) {
    const auto slices = number_at(card, {"mig_devices"});
    count += std::max<std::int64_t>(slices, 1);
    if (slices > 0) {
      const auto is_its_slice = [&](const Device& device) {
        return device.is_slice && device.id.starts_with("MIG-") && device.model.starts_with(text_at(card, {"model"}));
      };
      EXPECT_EQ(std::ranges::count_if(devices, is_its_slice), slices);
      continue;
    }
    const auto device = std::ranges::find(devices, number_at(card, {"index"}), &Device::index);
    ASSERT_NE(device, devices.end());
    expect_card(host, card, *device);
  }
  EXPECT_EQ(devices.size(), count);
}

TEST_F(DeviceSamples, EachIsReadAsItsIndexSays) {
  const Json samples = parse_json(file("devices/index.json").text).value()["samples"];
  ASSERT_GE(samples.size(), 19);
  for (const Json& sample : samples) {
    const std::string name = text_at(sample, {"file"});
    const std::string text = file("devices/" + name).text;
    const Json& expected = sample["expected"];
    SCOPED_TRACE(name);
    Host host;
    if (name.starts_with("nvidia/")) install_nvidia(host, sample, text, expected.value("exit_code", 0));
    if (name.starts_with("kunlunxin/")) install_kunlunxin(host, sample, text);
    if (name.starts_with("ascend/")) install_ascend(host, sample, text);
    if (name.starts_with("intel/")) host.answer("xpu-smi", "'discovery -j'", text);

    const Inventory inventory = devices::discover({.environment = {{"PATH", host.root() / "bin"}},
                                                   .root = host.root(),
                                                   .wants_holders = [](const Device&) { return true; }});
    EXPECT_GT(host.calls(), 0);
    // The card beside NVIDIA's list of processes is made up.
    const bool lists_only_processes = text_at(sample, {"command"}).contains("--query-compute-apps");
    expect_cards(host, lists_only_processes ? Json::parse(R"([{"healthy": null}])") : expected["cards"],
                 inventory.devices);
    if (expected.contains("processes")) expect_processes(expected["processes"], inventory.devices);
    if (expected.contains("error")) {
      ASSERT_EQ(inventory.problems.size(), 1);
      EXPECT_THAT(inventory.problems.begin()->second, HasSubstr(split(text, "\n").front()));
    } else {
      EXPECT_THAT(inventory.problems, IsEmpty());
    }
  }
}

TEST_F(DeviceSamples, AListOfCardsIsEnoughFromAToolThatGivesItForEveryCall) {
  const Json samples = parse_json(file("devices/index.json").text).value()["samples"];
  int tried = 0;
  for (const Json& sample : samples) {
    const std::string name = text_at(sample, {"file"});
    if (!RE2::PartialMatch(name, "/(query-gpu|machine|table|info)-")) continue;
    SCOPED_TRACE(name);
    Host host;
    host.answer(split(text_at(sample, {"command"}), " ").front(), "*", file("devices/" + name).text);
    const Inventory inventory = host.discover();
    EXPECT_THAT(inventory.problems, IsEmpty());
    expect_cards(host, sample["expected"]["cards"], inventory.devices);
    ++tried;
  }
  EXPECT_GE(tried, 10);
}

}  // namespace
}  // namespace paddock::devices

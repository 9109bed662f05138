#include "tests/runners/devices/host.hpp"

namespace paddock::devices {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

template <class T>
std::vector<T> each(const Inventory& inventory, T Device::* member) {
  std::vector<T> values;
  values.reserve(inventory.devices.size());
  for (const Device& device : inventory.devices) values.push_back(device.*member);
  return values;
}

// Two cards. The field is the second's only health field.
std::string gpu_rows(std::string_view field = "gpu_recovery_action", std::string_view value = "None") {
  return fmt::format(
      "index, uuid, pci.bus_id, name, memory.total [MiB], memory.used [MiB], {}\n"
      "0, GPU-a, 00000000:1A:00.0, Card, 1000, 10, [N/A]\n1, GPU-b, 00000000:1B:00.0, Card, [N/A], , {}\n",
      field, value);
}

std::string xpu_row(int index, std::string_view model = "\"P800 OAM\"") {
  return fmt::format("00000000:0{0}:00.0 {0} {0} SN 30 0 0 0 80 1 1 1 1 1 1 0 96 5 900 0 1.0 {1} 0 0\n", index, model);
}

std::string xpu_report(int index, int minor, int recent_errors = 0, std::string_view remap = "NO") {
  return fmt::format(
      "XPU 00000000:0{}:00.0\n  Minor Number : {}\n  Ecc Mode\n    Pending : YES\n  ECC Errors\n    Volatile\n"
      "      DRAM Correctable : 7\n      DRAM Uncorrectable : {}\n    Aggregate\n      DRAM Uncorrectable : 9\n"
      "  Remapped rows\n      Pending : {}\n",
      index, minor, recent_errors, remap);
}

std::string npu_table(std::initializer_list<int> boards, std::string_view health = "OK") {
  std::string table = "| NPU Name | Health | Power(W) |\n| Chip | Bus-Id | Memory-Usage(MB) HBM-Usage(MB) |\n";
  for (const int board : boards) {
    table += fmt::format("| {0} 910B3 | {1} | - 0 / 0 |\n| 0 | 0000:C{0}:00.0 | 0 / 0 10568/ 65536 |\n", board, health);
  }
  return table;
}

TEST(Discover, AHostWithOnlyOtherHardwareHasNoCardAndNoProblem) {
  const Host host;
  host.plug("0000:01:00.1", "10de", "10fa", "040300");
  host.plug("0000:02:00.0", "19e5", "a222", "020000");
  host.plug("0000:03:00.0", "10de", "2330", "030200");
  fs::create_symlink("../vfio-pci", host.root() / "sys/bus/pci/devices/0000:03:00.0/driver");
  host.add_nodes({"nvidiactl"});
  const Inventory inventory = host.discover();
  EXPECT_THAT(inventory.devices, IsEmpty());
  EXPECT_THAT(inventory.problems, IsEmpty());
  EXPECT_THAT(inventory.probed, IsEmpty());
}

TEST(Discover, CardsWithNoToolAreAProblem) {
  const Host host;
  host.plug("0000:02:00.0", "19e5", "d802", "120000");
  host.add_nodes({"nvidia3"});
  EXPECT_THAT(host.discover().problems,
              ElementsAre(Pair("gpu", HasSubstr("dev/nvidia3, but nvidia-smi is not in PATH")),
                          Pair("npu", "there are cards at 0000:02:00.0, but npu-smi is not in PATH")));
}

TEST(Discover, AToolMaySayThereAreNoneUnlessTheBusHasSome) {
  Host host;
  host.answer("nvidia-smi", "*", "No devices were found\n", 6);
  host.answer("xpu-smi", "''", "Runtime Version: 4.31\n| DevID | INODE |\n");
  host.answer("npu-smi", "info", npu_table({}));
  EXPECT_THAT(host.discover().problems, IsEmpty());
  EXPECT_THAT(host.discover().probed, ElementsAre("gpu", "xpu", "npu"));
  host.plug("0000:1a:00.0", "10de", "2330", "030200");
  EXPECT_THAT(host.discover().problems, ElementsAre(Pair("gpu", HasSubstr("0000:1a:00.0"))));
}

TEST(Discover, ASilentToolIsAProblem) {
  Host host;
  for (const char* tool : {"nvidia-smi", "xpu-smi", "npu-smi"}) host.answer(tool, "*", "");
  const Inventory inventory = host.discover();
  EXPECT_EQ(inventory.problems.size(), 3);
  EXPECT_THAT(inventory.problems, Each(Pair(testing::_, HasSubstr("it printed nothing"))));
}

TEST(Discover, ACardMissingFromTheListLeavesTheOthersUsable) {
  Host host;
  host.answer("nvidia-smi", "*", gpu_rows());
  for (const char* address : {"0000:1a:00.0", "0000:1b:00.0"}) host.plug(address, "10de", "2330", "030200");
  EXPECT_THAT(host.discover().problems, IsEmpty());
  host.plug("0000:1c:00.0", "10de", "2330", "030200");
  const Inventory inventory = host.discover();
  EXPECT_EQ(inventory.problems.at("gpu"), "the PCI bus has cards that nvidia-smi does not list: 0000:1c:00.0");
  EXPECT_THAT(each(inventory, &Device::fault), ElementsAre("", ""));
}

TEST(Discover, AHungToolIsAProblemOfItsKindOnly) {
  Host host;
  host.on("nvidia-smi", "*", "sleep 600");
  host.answer("npu-smi", "info", npu_table({0}));
  const Inventory inventory = host.discover(3s);
  EXPECT_THAT(inventory.problems, ElementsAre(Pair("gpu", "nvidia-smi did not answer within 3 seconds")));
  EXPECT_THAT(each(inventory, &Device::kind), ElementsAre("npu"));
  EXPECT_THAT(host.discover(30s, "npu").probed, ElementsAre("npu"));
}

TEST(Discover, VendorsAreAskedSideBySide) {
  Host host;
  const std::string meeting = (host.root() / "meeting").string();
  host.on("nvidia-smi", "*",
          fmt::format("until [ -e '{}' ]; do sleep 0.01; done; echo No devices were found", meeting));
  host.on("xpu-smi", "*", fmt::format("touch '{}'; echo No devices were found", meeting));
  EXPECT_THAT(host.discover().problems, IsEmpty());
}

TEST(Nvidia, OneCallGivesTheCardsAndTheirMinorNumbersGiveTheNodes) {
  Host host;
  host.answer("nvidia-smi", "*", "WARNING: a, b\r\n" + gpu_rows() + "\nWARNING: c\n");
  host.write("proc/driver/nvidia/gpus/0000:1a:00.0/information", "Model: \t Card\nDevice Minor: \t 3\n");
  const Inventory inventory = host.discover();
  EXPECT_THAT(each(inventory, &Device::id), ElementsAre("GPU-a", "GPU-b"));
  EXPECT_THAT(each(inventory, &Device::used_mib), ElementsAre(10, 0));
  EXPECT_THAT(each(inventory, &Device::nodes), ElementsAre(host.nodes({"nvidia3"}), IsEmpty()));
  EXPECT_EQ(host.calls(), 1);
}

TEST(Nvidia, RowsWithNoHeaderAreTheFieldsThatWereAskedFor) {
  Host host;
  host.answer("nvidia-smi", "*",
              "0, GPU-a, 00000000:1A:00.0, Card, 1000, 10, Disabled, None, 0\r\n"
              "1, GPU-b, 00000000:1B:00.0, Card, 1000, 20, Disabled, None, 3\r\n");
  const Inventory inventory = host.discover();
  EXPECT_THAT(inventory.problems, IsEmpty());
  EXPECT_THAT(each(inventory, &Device::used_mib), ElementsAre(10, 20));
  EXPECT_THAT(each(inventory, &Device::fault), ElementsAre("", "3 uncorrected ECC errors"));
}

TEST(Nvidia, RowsWithNoHeaderInAnotherOrderAreAProblem) {
  Host host;
  host.answer("nvidia-smi", "*", "0, Card, GPU-a, 00000000:1A:00.0, 10, 1000\n");
  EXPECT_THAT(host.discover().problems, ElementsAre(Pair("gpu", HasSubstr("cannot read the answer"))));
}

TEST(Nvidia, HealthFields) {
  const struct {
    const char *field, *value, *fault;
  } cases[] = {{"ecc.errors.uncorrected.volatile.total", "2", "2 uncorrected ECC errors"},
               {"ecc.errors.uncorrected.volatile.total", "[Unknown Error]", ""},
               {"remapped_rows.pending", "Yes", "a memory row waits to be remapped"},
               {"remapped_rows.pending", "[GPU requires reset]", "it needs a reset"},
               {"remapped_rows.failure", "1", "a memory row could not be remapped"},
               {"remapped_rows.failure", "0", ""},
               {"retired_pages.pending", "Yes", "a memory page waits to be retired"},
               {"gpu_recovery_action", "Reboot", "the driver asks for recovery: Reboot"},
               {"gpu_recovery_action", "N/A", ""}};
  for (const auto& c : cases) {
    Host host;
    host.answer("nvidia-smi", "*", gpu_rows(c.field, c.value));
    EXPECT_THAT(each(host.discover(), &Device::fault), ElementsAre("", c.fault)) << c.field;
  }
}

TEST(Nvidia, OnlyTheFieldsThatADriverRefusesAreDropped) {
  Host host;
  for (const char* field : {"gpu_recovery_action", "remapped_rows.failure"}) {
    host.answer("nvidia-smi", fmt::format("*{}*", field),
                fmt::format("Field \"{}\" is not a valid field to query.\n", field), 2);
  }
  host.answer("nvidia-smi", "*retired_pages.pending*", gpu_rows("retired_pages.pending", "Yes"));
  const Inventory inventory = host.discover();
  EXPECT_THAT(inventory.problems, IsEmpty());
  EXPECT_THAT(each(inventory, &Device::fault), ElementsAre("", HasSubstr("retired")));
}

TEST(Nvidia, AFailedQueryLeavesNoCardUsable) {
  const struct {
    std::string text;
    int code;
    const char* problem;
  } cases[] = {{"Unable to determine the device handle for GPU2: 0000:1C:00.0: Unknown Error\n" + gpu_rows(), 0,
                "has lost a card: Unable to determine the device handle for GPU2: 0000:1C:00.0"},
               {gpu_rows(), 15, "exit code 15"},
               {gpu_rows() + "2, GPU-c, 0000", 0, "cannot read"}};
  for (const auto& c : cases) {
    Host host;
    host.answer("nvidia-smi", "*", c.text, c.code);
    const Inventory inventory = host.discover();
    EXPECT_THAT(inventory.problems, ElementsAre(Pair("gpu", HasSubstr(c.problem))));
    EXPECT_THAT(each(inventory, &Device::fault), ElementsAre(HasSubstr(c.problem), HasSubstr(c.problem)));
  }
}

TEST(Nvidia, AnIndexTooLargeToNumberSlicesByIsAProblem) {
  Host host;
  host.answer("nvidia-smi", "--query-gpu=*", "index, uuid, mig.mode.current\n21474837, GPU-a, Enabled\n");
  host.answer("nvidia-smi", "*", "GPU 21474837: A100\n  MIG 1g.5gb Device 0: (UUID: MIG-x)\n");
  const Inventory inventory = host.discover();
  EXPECT_THAT(inventory.devices, IsEmpty());
  EXPECT_THAT(inventory.problems, ElementsAre(Pair("gpu", HasSubstr("cannot read the answer"))));
}

TEST(Ascend, ProcessesThatClaimMoreThanIsUsedLeaveNoneToTheSystem) {
  Host host;
  const std::string holder = "| 0 0 | 42 | python | 9223372036854775807 |\n";
  host.answer("npu-smi", "info",
              "| Chip | Bus-Id |\n| 0 310P3 | OK | - |\n| 0 0 | 0000:01:00.0 | 1800 / 21527 |\n| Process id |\n" +
                  holder + holder);
  EXPECT_THAT(each(host.discover(), &Device::system_mib), ElementsAre(0));
}

TEST(Nvidia, SlicesStandInForTheirCard) {
  Host host;
  host.answer("nvidia-smi", "--query-gpu=*",
              "index, uuid, pci.bus_id, name, mig.mode.current, retired_pages.pending\n"
              "0, GPU-a, 00000000:1A:00.0, A100, Enabled, Yes\n1, GPU-b, 00000000:1B:00.0, A100, Disabled, No\n");
  host.answer("nvidia-smi", "-L",
              "GPU 0: A100 (UUID: GPU-a)\n  MIG 3g.20gb  Device  0: (UUID: MIG-x)\n"
              "  MIG 1g.5gb   Device  1: (UUID: MIG-y)\nGPU 1: A100 (UUID: GPU-b)\n");
  host.answer(
      "nvidia-smi", "''",
      "|  0    2   0   0  |     12MiB / 19968MiB  | 42  0 |\n|  0    7   0   1  |  6MiB /  4864MiB | 14  0 |\n");
  host.write("proc/driver/nvidia/gpus/0000:1a:00.0/information", "Device Minor: 2\n");
  host.write("proc/driver/nvidia-caps/mig-minors",
             "gpu0/gi2/access 21\ngpu2/gi2/access 291\ngpu2/gi2/ci0/access 292\ngpu2/gi7/access 336\n"
             "gpu2/gi7/ci0/access 337\n");
  host.plug("0000:1a:00.0", "10de", "20b0", "030200");
  const Inventory inventory = host.discover();
  EXPECT_THAT(inventory.problems, IsEmpty());
  ASSERT_THAT(each(inventory, &Device::index), ElementsAre(1, 100, 101));
  EXPECT_THAT(each(inventory, &Device::id), ElementsAre("GPU-b", "MIG-x", "MIG-y"));
  EXPECT_THAT(each(inventory, &Device::memory_mib), ElementsAre(0, 19968, 4864));
  EXPECT_THAT(each(inventory, &Device::fault), ElementsAre("", HasSubstr("retired"), HasSubstr("retired")));
  EXPECT_EQ(inventory.devices[2].model, "A100 MIG 1g.5gb");
  EXPECT_EQ(inventory.devices[2].nodes,
            host.nodes({"nvidia2", "nvidia-caps/nvidia-cap336", "nvidia-caps/nvidia-cap337"}));
}

TEST(Kunlunxin, TwoCallsGiveMinorNumbersAndHealth) {
  Host host;
  host.answer("xpu-smi", "-m", xpu_row(0) + xpu_row(1) + xpu_row(2));
  host.answer("xpu-smi", "-q", xpu_report(1, 2, 1) + xpu_report(0, 0) + xpu_report(2, 1, 0, "YES"));
  const Inventory inventory = host.discover();
  EXPECT_THAT(each(inventory, &Device::nodes),
              ElementsAre(host.nodes({"xpu0"}), host.nodes({"xpu2"}), host.nodes({"xpu1"})));
  EXPECT_THAT(each(inventory, &Device::fault), ElementsAre("", "1 uncorrected ECC error", HasSubstr("remapped")));
  EXPECT_EQ(host.calls(), 2);
}

TEST(Kunlunxin, ACardWithNoReportIsNotTakenForWell) {
  Host host;
  host.answer("xpu-smi", "-m", xpu_row(0) + xpu_row(1));
  host.answer("xpu-smi", "'-i 0 -q'", xpu_report(0, 0));
  const Inventory inventory = host.discover();
  EXPECT_THAT(each(inventory, &Device::fault), ElementsAre("", HasSubstr("exit code 2")));
  EXPECT_THAT(inventory.problems, ElementsAre(Pair("xpu", HasSubstr("the health of card 1 is unknown"))));
}

TEST(Kunlunxin, AToolWithNoReportsIsJudgedByItsTable) {
  Host host;
  host.answer("xpu-smi", "-m", xpu_row(0) + xpu_row(1));
  EXPECT_THAT(each(host.discover(), &Device::fault), Each(HasSubstr("exit code 2")));
  host.answer("xpu-smi", "''",
              "| 0 P800 OAM N/A | 00000000:00:00.0 N/A |  0 |\n| N/A 37C | 5MiB / 900MiB | 0% |\n"
              "| 1 P800 OAM N/A | 00000000:01:00.0 N/A |  4 |\n| N/A 37C | 5MiB / 900MiB | 0% |\n");
  const Inventory inventory = host.discover();
  EXPECT_THAT(inventory.problems, IsEmpty());
  EXPECT_THAT(each(inventory, &Device::fault), ElementsAre("", "4 uncorrected ECC errors"));
}

TEST(Kunlunxin, ARowCutShortIsAProblem) {
  Host host;
  host.answer("xpu_smi", "-m", xpu_row(0, "R300") + "0000:01:00.0 1 1 SN\n");
  host.answer("xpu_smi", "''", "Runtime Version: 4.33\n| DevID | State | INODE |\n| 0 | N | /dev/xpu4 |\n");
  const Inventory inventory = host.discover();
  EXPECT_THAT(inventory.problems, ElementsAre(Pair("xpu", HasSubstr("0000:01:00.0"))));
  EXPECT_THAT(each(inventory, &Device::nodes), ElementsAre(host.nodes({"xpu4"})));
}

TEST(Kunlunxin, IntelsToolIsAProblemOnlyInFrontOfKunlunxinsCards) {
  Host host;
  host.answer("xpu-smi", "''", "Intel XPU System Management Interface -- v1.2\n");
  EXPECT_THAT(host.discover().problems, IsEmpty());
  EXPECT_THAT(host.discover().probed, IsEmpty());
  host.plug("0000:03:00.0", "2057", "3686", "120000");
  EXPECT_THAT(host.discover().problems, ElementsAre(Pair("xpu", HasSubstr("is another vendor's"))));
}

TEST(Ascend, LogicIdsComeFromTheMapAndCountTheNodes) {
  Host host;
  host.answer("npu-smi", "info", npu_table({3, 7}));
  EXPECT_THAT(host.discover().problems, ElementsAre(Pair("npu", HasSubstr("exit code 2"))));
  host.answer("npu-smi", "'info -m'",
              "\tNPU ID   Chip ID   Chip Logic ID   Chip Name\n\t3  0  0  Ascend 910B3\n\t3  1  -  Mcu\n"
              "\t7  0  1  Ascend 910B3\n");
  EXPECT_THAT(host.discover().devices, Each(Field(&Device::nodes, IsEmpty())));
  host.add_nodes({"davinci7", "davinci3", "davinci_manager"});
  const Inventory inventory = host.discover();
  EXPECT_THAT(each(inventory, &Device::index), ElementsAre(0, 1));
  EXPECT_THAT(each(inventory, &Device::used_mib), ElementsAre(10568, 10568));
  EXPECT_THAT(each(inventory, &Device::nodes), ElementsAre(host.nodes({"davinci3"}), host.nodes({"davinci7"})));
}

TEST(Ascend, AMapMayGivePhysicalIdsAndChipsWithNoState) {
  for (const char* map : {"NPU ID  Chip ID  Chip Logic ID  Chip Phy-ID  Chip Name\n0 0 0 4 A\n1 0 1 5 A\n",
                          "NPU ID  Slot ID  Chip ID  Chip Phy-ID  Chip Name\n0 8 0 4 A\n1 9 0 5 A\n"}) {
    Host host;
    host.answer("npu-smi", "info", npu_table({0}, "Warning"));
    host.answer("npu-smi", "'info -m'", map);
    const Inventory inventory = host.discover();
    EXPECT_THAT(each(inventory, &Device::nodes), ElementsAre(host.nodes({"davinci4"}), host.nodes({"davinci5"})));
    EXPECT_THAT(each(inventory, &Device::fault), ElementsAre(HasSubstr("Warning"), HasSubstr("no state")));
  }
}

}  // namespace
}  // namespace paddock::devices

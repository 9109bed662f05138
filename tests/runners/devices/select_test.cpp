#include "tests/runners/devices/host.hpp"

namespace paddock::devices {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAreArray;

Environment selected(const std::vector<Device>& leased, bool confined) {
  Environment environment{{"FLAGS_selected_gpus", "3"},      {"FLAGS_use_cinn", "1"},
                          {"CUDA_VISIBLE_DEVICES", "7"},     {"CUDA_DEVICE_ORDER", "OAM_ID"},
                          {"NVIDIA_VISIBLE_DEVICES", "all"}, {"XPULINK_VISIBLE_DEVICES", "2,3"}};
  select(leased, confined, environment);
  return environment;
}

TEST(Select, AJobWithNoLeaseSeesNoCard) {
  EXPECT_EQ(selected({}, false), (Environment{{"PADDOCK_DEVICE", "cpu"},
                                              {"PADDOCK_CARDS", ""},
                                              {"FLAGS_use_cinn", "1"},
                                              {"CUDA_VISIBLE_DEVICES", ""},
                                              {"XPU_VISIBLE_DEVICES", ""},
                                              {"ASCEND_RT_VISIBLE_DEVICES", ""},
                                              {"ROCR_VISIBLE_DEVICES", ""},
                                              {"HIP_VISIBLE_DEVICES", ""},
                                              {"ZE_AFFINITY_MASK", "4095"}}));
  EXPECT_THAT(access_to({}).nodes, IsEmpty());
}

TEST(Select, NvidiaGoesByUuidWhereAllAreKnown) {
  std::vector<Device> cards{{"gpu", 3, "GPU-d"}, {"gpu", 2, "GPU-c"}};
  EXPECT_EQ(selected(cards, true).at("CUDA_VISIBLE_DEVICES"), "GPU-c,GPU-d");
  EXPECT_EQ(selected(cards, true).at("PADDOCK_CARDS"), "2,3");
  cards[0].id.clear();
  EXPECT_EQ(selected(cards, true).at("CUDA_VISIBLE_DEVICES"), "2,3");
  EXPECT_EQ(selected(cards, true).at("CUDA_DEVICE_ORDER"), "PCI_BUS_ID");
}

TEST(Select, KunlunxinGetsNoBlankCudaVariable) {
  const Environment environment = selected({{"xpu", 1}}, false);
  EXPECT_EQ(environment.at("XPU_VISIBLE_DEVICES"), "1");
  EXPECT_FALSE(environment.contains("CUDA_VISIBLE_DEVICES"));
  EXPECT_FALSE(environment.contains("CUDA_DEVICE_ORDER"));
}

TEST(Select, NumbersStartAtZeroOnlyWhereTheSandboxHoldsJustTheLease) {
  const Host host;
  host.add_nodes({"davinci0", "davinci2", "davinci10", "davinci_manager", "nvidia0"});
  host.write("etc/ascend_install.info");
  std::vector<Device> cards{{.kind = "npu", .index = 10, .nodes = host.nodes({"davinci10"})},
                            {.kind = "npu", .index = 2, .nodes = host.nodes({"davinci2"})}};
  EXPECT_EQ(selected(cards, false).at("ASCEND_RT_VISIBLE_DEVICES"), "2,10");
  EXPECT_EQ(selected(cards, true).at("ASCEND_RT_VISIBLE_DEVICES"), "0,1");
  EXPECT_EQ(selected(cards, true).at("PADDOCK_CARDS"), "2,10");
  EXPECT_THAT(access_to(cards, host.root()).nodes,
              UnorderedElementsAreArray(host.nodes({"davinci2", "davinci10", "davinci_manager"})));
  EXPECT_THAT(access_to(cards, host.root()).files, ElementsAre(host.root() / "etc/ascend_install.info"));

  for (const auto& nodes : {host.nodes({}), host.nodes({"davinci11"})}) {
    cards[0].nodes = nodes;
    EXPECT_EQ(selected(cards, true).at("ASCEND_RT_VISIBLE_DEVICES"), "2,10");
    EXPECT_THAT(access_to(cards, host.root()).nodes,
                UnorderedElementsAreArray(host.nodes({"davinci0", "davinci2", "davinci10", "davinci_manager"})));
  }
}

TEST(Select, ASliceGetsOnlyItsOwnCapabilities) {
  const Host host;
  host.add_nodes({"nvidia0", "nvidiactl", "nvidia-caps/nvidia-cap21", "nvidia-caps/nvidia-cap30"});
  const std::vector<Device> slice{{.kind = "gpu", .nodes = host.nodes({"nvidia0", "nvidia-caps/nvidia-cap21"})}};
  EXPECT_THAT(access_to(slice, host.root()).nodes,
              UnorderedElementsAreArray(host.nodes({"nvidia0", "nvidiactl", "nvidia-caps/nvidia-cap21"})));
}

TEST(Narrow, KeepsThePositionsInAscendingOrder) {
  Environment environment = selected({{"gpu", 4, "GPU-e"}, {"gpu", 5, "GPU-f"}, {"gpu", 6, "GPU-g"}}, false);
  narrow(std::vector{2, 0, 9}, environment);
  EXPECT_EQ(environment, selected({{"gpu", 4, "GPU-e"}, {"gpu", 6, "GPU-g"}}, false));

  environment = selected({{"xpu", 2}, {"xpu", 3}}, false);
  narrow(std::vector{1}, environment);
  EXPECT_EQ(environment, selected({{"xpu", 3}}, false));

  environment = selected({}, false);
  narrow(std::vector{0}, environment);
  EXPECT_EQ(environment, selected({}, false));
}

}  // namespace
}  // namespace paddock::devices

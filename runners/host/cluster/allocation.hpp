#pragma once

#include <array>

#include "runners/host/devices/devices.hpp"
#include "runners/host/settings.hpp"

// The cards that an engine chose for a job.
namespace paddock::cluster {

// By which engines and their device plugins name cards.
inline constexpr std::array card_variables{
    "CUDA_VISIBLE_DEVICES",   "CUDA_DEVICE_ORDER",    "NVIDIA_VISIBLE_DEVICES", "XPU_VISIBLE_DEVICES",
    "ASCEND_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",    "ASCEND_RT_VISIBLE_DEVICES",
    "ZE_AFFINITY_MASK",       "GPU_DEVICE_ORDINAL"};

// From the environment that the engine gave us. Where that names no cards, they are taken to count from 0.
host::Allocation read_allocation(const std::string& kind, int count, const Environment& environment);

// Their nodes are unknown, so a sandbox shows all that the engine does, and the engine's numbers hold there too.
std::vector<devices::Device> devices_of(const host::Allocation& allocation);

}  // namespace paddock::cluster

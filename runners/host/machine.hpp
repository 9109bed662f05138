#pragma once

#include "runners/host/settings.hpp"

// The state of the host itself, beside its cards.
namespace paddock::host {

// Each process of a job inherits this, with the job's folder.
inline constexpr const char* job_variable = "PADDOCK_JOB_FOLDER";

// Kills the processes of jobs in or below this folder, which only a worker that was itself killed leaves behind.
void kill_leftovers(const fs::path& folder);

inline constexpr std::uintmax_t usual_min_free_bytes = std::uintmax_t{2} << 30;

enum class Room { enough, little, none };
Room room_on_disk(const Settings& settings);

std::string processor_model();

}  // namespace paddock::host

#pragma once

#include "db/runs.hpp"

namespace paddock::db {

// The slot of `paddock run`. Its commits are snapshots, which git does not know.
inline constexpr const char* local_slot = "local";

inline bool is_local(const Run& run) { return run.slot == local_slot; }

}  // namespace paddock::db

#pragma once

#include "base/text/text.hpp"
#include "db/runs.hpp"
#include "db/waivers.hpp"

namespace paddock::db {

// Those of a run's waivers that are of all jobs, or of one of these names. A large matrix may have one for each leg.
std::vector<Waiver> waivers_naming(Database& database, const Run& run, const Strings& names);

}  // namespace paddock::db

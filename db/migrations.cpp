#include "db/migrations.hpp"

#include <array>

#include "db/formats/api.hpp"
#include "db/formats/cases.hpp"
#include "db/formats/clusters.hpp"
#include "db/formats/core.hpp"
#include "db/formats/measures.hpp"
#include "db/formats/policy.hpp"
#include "db/formats/put_off.hpp"
#include "db/formats/report.hpp"
#include "db/formats/runners.hpp"
#include "db/formats/upkeep.hpp"

namespace paddock::db {

// The rows' structs describe the columns. Times are milliseconds since 1970.
std::span<const std::string_view> migrations() {
  static constexpr std::array scripts{formats::core,     formats::runners, formats::cases, formats::policy,
                                      formats::measures, formats::report,  formats::api,   formats::upkeep,
                                      formats::clusters, formats::put_off};
  return scripts;
}

}  // namespace paddock::db

#pragma once

#include <string_view>

namespace paddock::db::formats {

// A lane asks for these before each piece of work, and one commit's lane can hold thousands of checks.
inline constexpr std::string_view put_off = R"sql(
CREATE INDEX work_put_off ON work (queue, lane, not_before) WHERE not_before > 0 AND NOT set_aside;
)sql";

}  // namespace paddock::db::formats

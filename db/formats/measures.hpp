#pragma once

#include <string_view>

namespace paddock::db::formats {

inline constexpr std::string_view measures = R"sql(
)sql";

}  // namespace paddock::db::formats

#pragma once

#include <string_view>

namespace paddock::db::formats {

inline constexpr std::string_view upkeep = R"sql(
CREATE TABLE dropped (kind TEXT, id INT, PRIMARY KEY (kind, id)) STRICT, WITHOUT ROWID;
CREATE INDEX case_failures_of_job ON case_failures (job);
CREATE INDEX case_times_of_forks ON case_times (series, pull) WHERE pull;
CREATE INDEX stashes_of_job ON stashes (job);
)sql";

}  // namespace paddock::db::formats

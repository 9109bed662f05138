#pragma once

#include <string_view>

namespace paddock::db::formats {

inline constexpr std::string_view clusters = R"sql(
CREATE TABLE submissions (
  id INTEGER PRIMARY KEY AUTOINCREMENT, job INT UNIQUE, runner INT, token TEXT UNIQUE, credential TEXT, request TEXT,
  offer TEXT) STRICT;
CREATE INDEX submissions_by_credential ON submissions (credential);
)sql";

}  // namespace paddock::db::formats

#pragma once

#include <string_view>

namespace paddock::db::formats {

inline constexpr std::string_view report = R"sql(
CREATE TABLE reports (
  repository INT, pull INT, sha TEXT, changes INT, stale_since INT, changed_at INT, look_again_at INT, actions_changes INT,
  actions_changes_read INT, actions_failed INT, actions TEXT, digest TEXT, gist TEXT, edited_at INT, edits INT,
  PRIMARY KEY (repository, pull)) STRICT;
CREATE INDEX reports_by_commit ON reports (repository, sha);
CREATE INDEX reports_due ON reports (repository, pull) WHERE stale_since > 0 OR look_again_at > 0;
INSERT INTO reports SELECT repository, pull, sha, 0, 0, 0, 0, 1, 0, 0, '[]', '', '', 0, 0 FROM heads;
)sql";

}  // namespace paddock::db::formats

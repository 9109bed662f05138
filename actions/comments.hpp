#pragma once

#include "actions/api/api.hpp"
#include "db/commands.hpp"

namespace paddock::actions {

// What each comment of ours starts with.
inline constexpr std::string_view marker_start = "<!-- paddock: ";

// The id of our App's comment that starts with the marker, or 0. Comments have no idempotency key, so this is how a
// repeat finds out what an earlier try did.
Task<Result<db::Id>> find_own_comment(Api& api, db::Repository repository, db::Id pull, std::string marker,
                                      Time since = {});

// Makes the pull request's one comment on a topic show the text. Safe to repeat after any failure.
Task<Result<>> post_topic_comment(Api& api, db::Database& database, db::Repository repository, db::Id pull,
                                  std::string topic, std::string markdown, Priority priority);

}  // namespace paddock::actions

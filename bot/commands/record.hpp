#pragma once

#include "bot/commands/request.hpp"
#include "db/people.hpp"

namespace paddock::bot {

// Puts a comment or label that has been decided on record.
inline void record(const Request& request, const std::vector<workflows::Command>& commands) {
  Strings lines;
  for (const auto& command : commands) lines.emplace_back(trim("/" + command.name + " " + command.arguments));
  const db::Comment& comment = request.comment;
  db::record_request(request.context.database, {.who = comment.author,
                                                .via = request.label.name.empty() ? "comment" : "label",
                                                .what = join(lines, "\n"),
                                                .repository = comment.repository,
                                                .pull = comment.pull,
                                                .refused = comment.refused && !comment.started,
                                                .answer = comment.notes});
}

}  // namespace paddock::bot

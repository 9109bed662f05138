#pragma once

#include <optional>
#include <string>

#include "db/github.hpp"
#include "db/queue.hpp"

namespace paddock::bot {

// The little that we keep of a webhook.
struct Notice {
  struct RunNews {
    std::string sha;
    db::RunHint hint;
    bool completed = false;
    bool failed = false;
    bool of_job = false;
  };

  db::Repository repository;  // Its installation is 0 where the event names none.
  std::vector<db::Work> work;
  std::optional<RunNews> run;
};

// The shape, for parse_json_members(), of all that read_event() looks at.
const Json& members_read_of(std::string_view event);

// Nothing for an event that means nothing to us.
std::optional<Notice> read_event(const std::string& event, const std::string& delivery, Json payload, db::Id own_app);

// Whether a missed event could have been work. What the others tell us is read again anyway.
bool is_worth_recovering(std::string_view event, std::string_view action);

}  // namespace paddock::bot

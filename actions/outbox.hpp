#pragma once

#include <string>

#include "actions/api/api.hpp"
#include "db/commands.hpp"
#include "db/queue.hpp"

namespace paddock::actions {

// What we have to show on GitHub. Each request is part of the caller's transaction, and is shown once, whatever fails.
class Outbox {
 public:
  Outbox(Api& api, db::Database& database, Duration deadline);

  void start();

  void react(const db::Comment& comment, const std::string& reaction);
  // Tells a comment's replies apart by its count of them.
  void reply(const db::Comment& comment, const std::string& markdown);
  // `fields` are those of a check run, with its name. This replaces an update of that check that is still waiting.
  // Of one commit's checks, those of lower rank go first.
  void set_check(db::Id repository, const std::string& sha, Json fields, int rank);
  // A pull request has one comment on each topic, which this makes or edits, or makes anew if it was deleted. It
  // replaces an update that is still waiting, and costs no call if the text is unchanged. A topic is a few plain words
  // of ours.
  void set_comment(db::PullKey pull, const std::string& topic, const std::string& markdown,
                   Priority priority = Priority::command);
  // Whether one was ever asked for.
  bool has_comment(db::PullKey pull, const std::string& topic);
  void remove_label(db::PullKey pull, const std::string& label);
  void revoke(const std::string& sealed_token);

  std::int64_t size() { return queue_.size(); }

 private:
  Task<Result<>> send(const db::Work& work);
  Task<Result<>> send_reply(db::Repository repository, Json payload, const db::Work& work);

  Api& api_;
  db::Database& database_;
  db::Queue queue_;
  Time started_at_;
};

}  // namespace paddock::actions

#pragma once

#include "bot/access.hpp"
#include "bot/context.hpp"

// What buttons and the command line ask for, decided by the code that decides comments. An error's status is the
// API's answer.
namespace paddock::bot {

struct RunOrder {
  bool cancels = false;  // Or else it reruns.
  std::string targets;   // As in a comment.
  Strings job_names;     // In place of those, each meant exactly.
  bool full = false;

  std::string as_comment() const;
};

struct Done {
  std::string message;
  db::Id run = 0;  // The one to watch now.
};

// Asks GitHub afresh who the person is to this run. The order is put on record, whether or not it is refused.
Task<Result<Done>> carry_out(Context& context, Person person, db::Repository repository, db::Run run, RunOrder order);

struct DispatchOrder {
  std::string workflow;
  std::string ref;  // Empty for the default branch.
  Json inputs = Json::object();
};

// The file is read first, so that a mistake is told to whoever made it. Outside the server there is no inbox.
Task<Result<std::string>> order_dispatch(actions::Api& api, db::Database& database, Person person,
                                         db::Repository repository, DispatchOrder order, db::Queue* inbox);

}  // namespace paddock::bot

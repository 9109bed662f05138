#pragma once

#include "actions/people.hpp"
#include "base/text/text.hpp"

// What people who come by the API may do.
namespace paddock::bot {

struct Person {
  actions::Account account;  // Its login is empty for a visitor.
  bool is_host = false;      // They hold the server's host, or a token made there, and so every right.
  std::string via;

  bool is_known() const { return !account.login.empty(); }
  bool is_among(const Strings& logins) const;
};

struct Rights {
  bool is_private = true;
  bool reads = false;
  bool writes = false;
};

// GitHub's word on repositories and people, kept for a short while. What it does not answer is denied.
class Access {
 public:
  Access(actions::Api& api, const Strings& owners, Duration memory) : api_(api), owners_(owners), memory_(memory) {}

  Task<Rights> rights(Person person, db::Repository repository);

 private:
  using Clock = std::chrono::steady_clock;

  struct Answer {
    explicit Answer(const Executor& loop) : asking(loop, 1) {}

    Gate asking;
    actions::Role role = actions::Role::none;
    Clock::time_point due;  // From then it is asked for again, though it still serves until it expires.
    Clock::time_point expires;
  };

  // An account with no login stands for the public.
  Task<actions::Role> role_of(db::Repository repository, actions::Account account);
  Task<> ask(db::Repository repository, actions::Account account, std::shared_ptr<Answer> answer);

  actions::Api& api_;
  const Strings& owners_;
  Duration memory_;
  std::map<std::tuple<db::Id, std::string, db::Id>, std::shared_ptr<Answer>> answers_;
};

}  // namespace paddock::bot

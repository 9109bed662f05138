#pragma once

#include "bot/commands/orders.hpp"
#include "db/stashes.hpp"

namespace paddock::dispatch {
class Fleet;
class Waits;
}  // namespace paddock::dispatch

// The API and the dashboard, for a server or for local runs. docs/api.md is the reference.
namespace paddock::app::api {

struct Options {
  actions::OAuthClient oauth;  // Its id is empty where nobody can sign in.
  Strings operators;
  Duration memory_of_access = 1min;
  Duration session = 24h * 7;
};

// What differs between a server's runs and a checkout's.
class Keeper {
 public:
  struct Buttons {
    bool rerun = false;
    bool cancel = false;
    bool cancel_one_job = false;
  };

  virtual ~Keeper() = default;

  virtual std::vector<db::Repository> repositories() = 0;
  virtual Task<bot::Rights> rights(bot::Person person, db::Repository repository) = 0;
  // Which are worth showing; carry_out() still decides.
  virtual Buttons buttons(const bot::Person& person, const bot::Rights& rights, const db::Run& run) = 0;
  virtual Task<Result<bot::Done>> carry_out(bot::Person person, db::Repository repository, db::Run run,
                                            bot::RunOrder order) = 0;
  virtual std::string waits_for(db::Id job, const std::string& runs_on, bool fork) = 0;
};

class Server final : public Keeper {
 public:
  Server(bot::Context& context, net::Client& network, dispatch::Fleet& fleet, dispatch::Waits& waits, Options options,
         std::string public_url);

  std::vector<db::Repository> repositories() override;
  Task<bot::Rights> rights(bot::Person person, db::Repository repository) override;
  Buttons buttons(const bot::Person& person, const bot::Rights& rights, const db::Run& run) override;
  Task<Result<bot::Done>> carry_out(bot::Person person, db::Repository repository, db::Run run,
                                    bot::RunOrder order) override;
  std::string waits_for(db::Id job, const std::string& runs_on, bool fork) override;

  bot::Context& context;
  net::Client& network;
  dispatch::Fleet& fleet;
  const Options options;
  const std::string public_url;

 private:
  dispatch::Waits& waits_;
  bot::Access access_;
};

struct Site {
  // Called on the loop that owns the database.
  Task<net::Response> answer(net::Request request);

  db::Database& database;
  const db::Logs& logs;
  db::Stashes& stashes;
  Keeper& keeper;
  Server* server = nullptr;  // The same as the keeper; null for local runs, whose every reader is the host.
  int waiting_for_logs = 0;
};

}  // namespace paddock::app::api

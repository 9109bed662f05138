#include "app/api/site.hpp"
#include "db/browse.hpp"
#include "runners/dispatch/fleet/fleet.hpp"

namespace paddock::app::api {

Server::Server(bot::Context& context, net::Client& network, dispatch::Fleet& fleet, dispatch::Waits& waits,
               Options options, std::string public_url)
    : context(context),
      network(network),
      fleet(fleet),
      options(std::move(options)),
      public_url(std::move(public_url)),
      waits_(waits),
      access_(context.api, context.options.owners, this->options.memory_of_access) {}

std::vector<db::Repository> Server::repositories() { return db::all_repositories(context.database); }

Task<bot::Rights> Server::rights(bot::Person person, db::Repository repository) {
  return access_.rights(std::move(person), std::move(repository));
}

Keeper::Buttons Server::buttons(const bot::Person& person, const bot::Rights& rights, const db::Run& run) {
  const bool may = rights.writes || (run.kind == db::Run::Kind::pull &&
                                     person.is_among({db::label_of(context.database, run.id).author}));
  return {may && run.state == db::Run::State::active, may, may};
}

Task<Result<bot::Done>> Server::carry_out(bot::Person person, db::Repository repository, db::Run run,
                                          bot::RunOrder order) {
  return bot::carry_out(context, std::move(person), std::move(repository), std::move(run), std::move(order));
}

std::string Server::waits_for(db::Id job, const std::string& runs_on, bool fork) {
  if (const auto word = fleet.word_from_cluster(job)) return word->title + ": " + word->text;
  const dispatch::Demand demand{runs_on, fork};
  const std::string detail = fleet.scheduler().outlook(demand).detail;
  return waits_.explain(demand).title + (detail.empty() ? "" : ": " + detail);
}

}  // namespace paddock::app::api

#include "runners/dispatch/fleet/clusters.hpp"

#include "base/crypto.hpp"
#include "base/text/markdown.hpp"
#include "base/text/unicode.hpp"
#include "db/runners.hpp"
#include "runners/dispatch/fleet/roster.hpp"

namespace paddock::dispatch {
namespace {

using db::Job;

constexpr std::size_t max_word_bytes = 2000;

}  // namespace

Fleet::Clusters::Clusters(Fleet& fleet) : fleet_(fleet) {
  for (auto& row : db::all_submissions(fleet_.database_)) fleet_.changed_jobs_.insert(remember(std::move(row)).row.job);
}

Fleet::Clusters::Entry& Fleet::Clusters::remember(db::Submission row) {
  Entry& entry = entries_[row.job];
  entry.request = Json::parse(row.request).get<protocol::Submit>();
  entry.offer = Json::parse(row.offer).get<protocol::Offer>();
  entry.row = std::move(row);
  jobs_by_name_[entry.request.name] = entry.row.job;
  return entry;
}

void Fleet::Clusters::welcome(Session& cluster) {
  protocol::Keep keep;
  for (const auto& [job, entry] : entries_) {
    const auto queued = entry.row.runner == cluster.runner ? db::find_queued_job(fleet_.database_, job) : std::nullopt;
    if (!queued) continue;
    const Ticket ticket = fleet_.ticket_for(*queued);
    fleet_.scheduler_.hold(cluster.runner, entry.request.name, protocol::Cards(entry.request.cards), &ticket);
    keep.submissions.push_back(entry.request);
  }
  cluster.send(keep);
}

void Fleet::Clusters::submit(Session& cluster, const Ticket& ticket, const protocol::Cards& cards) {
  const Job job = db::find_job(fleet_.database_, ticket.job).value();
  protocol::Submit request{.name = random_token().substr(0, 20),
                           .job = abbreviate(job.name, 200),
                           .kind = cards.empty() ? "cpu" : cards.front().kind,
                           .cards = static_cast<int>(cards.size()),
                           .timeout_minutes = leg_of(job).timeout_minutes};
  const std::string token = std::string{one_job_token_prefix} + random_token() + random_token();
  db::Submission row{.job = job.id,
                     .runner = cluster.runner,
                     .token = hex(sha256(token)),
                     .request = dump_json(request),
                     .offer = dump_json(cluster.offer)};
  fleet_.database_.save(row);
  remember(std::move(row));
  fleet_.scheduler_.hold(cluster.runner, request.name, cards, &ticket);
  request.token = token;
  cluster.send(request);
}

void Fleet::Clusters::hear(const Session& cluster, const protocol::Standing& standing) {
  const auto named = jobs_by_name_.find(standing.name);
  if (named == jobs_by_name_.end() || entries_.at(named->second).row.runner != cluster.runner) return;
  const db::Id job = named->second;
  const Entry& entry = entries_.at(job);
  std::string text{utf8_head(standing.words, max_word_bytes)};
  if (!entry.trouble.empty()) text += "\n" + entry.trouble;
  if (!standing.ended) return entry.trouble.empty() ? tell(job, {entry.offer.engine, text}) : void();
  // A one-job runner that has a result stays until we have it, so this one was cut short.
  fleet_.runs_.take_back(job, {text, true});
  tell(job, {entry.offer.engine, text, true});
  withdraw(job);
}

void Fleet::Clusters::tell(db::Id job, Word word) {
  if (std::exchange(words_[job], word) != word) fleet_.runs_.show_again(job);
}

std::optional<Check> Fleet::Clusters::word_on(db::Id job) const {
  const auto found = words_.find(job);
  if (found == words_.end()) return std::nullopt;
  const Word& word = found->second;
  const std::string engine = word.engine == "Slurm" ? "Slurm" : "Kubernetes";  // Never a runner's own text.
  const std::string text = markdown::code_block(word.text);
  if (!word.is_refusal)
    return Check{.title = "Waiting in " + engine, .summary = engine + " says:\n\n" + text, .text = word.text};
  return Check{.title = engine + " could not start this job",
               .summary = "It stays queued, and will be tried again.\n\n" + text,
               .text = word.text};
}

Result<std::shared_ptr<Fleet::Session>> Fleet::Clusters::greet(ChannelPtr channel, const std::string& credential,
                                                               protocol::Hello hello) {
  const auto row = db::find_submission(fleet_.database_, hex(sha256(credential)));
  if (!row || !entries_.contains(row->job)) return fail("{}", protocol::job_over_message);
  Entry& entry = entries_.at(row->job);
  if (!hello.offer.paused.empty() && hello.held.empty()) {
    entry.trouble = fmt::format("On {}: {}", printable(abbreviate(hello.offer.name)),
                                utf8_head(hello.offer.paused, max_word_bytes));
    return fail("{}", entry.trouble);
  }
  const db::Id runner = entry.one_job_runner();
  if (fleet_.sessions_.contains(runner)) fleet_.part_with(runner, "it has connected again");
  // Its word counts only for what the engine decided.
  protocol::Offer offer = entry.offer;
  offer.name += "/" + abbreviate(hello.offer.name);
  offer.engine.clear();
  offer.granted = std::move(hello.offer.granted);
  offer.granted.resize(entry.request.cards);
  for (auto& card : offer.granted) card.kind = entry.request.kind;
  auto session = fleet_.sessions_[runner] =
      std::make_shared<Session>(Session{runner, std::move(channel), hello.instance, std::move(offer)});
  session->send(protocol::Pulse{fleet_.options_.lease.count()});
  fleet_.adopt_jobs(*session, hello.held);
  start(*session, entry);
  return session;
}

// Does nothing for a job that has started before.
void Fleet::Clusters::start(Session& session, const Entry& entry) {
  auto assignment =
      fleet_.runs_.assign(entry.row.job, {session.runner, session.offer.name, session.instance, session.offer.granted});
  if (!assignment) return;
  assignment->cards.clear();  // They are the engine's to lease.
  session.held[assignment->lease] = entry.row.job;
  session.send(std::move(*assignment));
}

bool Fleet::Clusters::follow(db::Id id) {
  if (!entries_.contains(id) && !words_.contains(id)) return false;
  const auto job = db::find_job(fleet_.database_, id);
  if (job && job->status == Job::Status::queued) return entries_.contains(id);
  words_.erase(id);
  if (entries_.contains(id) && (!job || !job->is_on_runner())) withdraw(id);
  return false;
}

void Fleet::Clusters::withdraw(db::Id job) {
  db::delete_submission(fleet_.database_, entries_.at(job).row.id);
  const Entry entry = std::move(entries_.extract(job).mapped());
  const std::string& name = entry.request.name;
  jobs_by_name_.erase(name);
  bool ends_by_itself = false;
  if (const auto session = fleet_.sessions_.find(entry.one_job_runner()); session != fleet_.sessions_.end()) {
    ends_by_itself = session->second->held.empty();
    session->second->send(protocol::Refuse{std::string{protocol::job_over_message}});
    fleet_.part_with(entry.one_job_runner(), std::string{protocol::job_over_message});
  }
  if (const auto cluster = fleet_.sessions_.find(entry.row.runner); cluster != fleet_.sessions_.end()) {
    fleet_.scheduler_.release(entry.row.runner, name);
    cluster->second->send(ends_by_itself ? protocol::Message{protocol::Release{name}} : protocol::Cancel{name});
  }
  fleet_.changed_jobs_.insert(job);
  fleet_.changed_.notify();
}

void Fleet::Clusters::take_back_from_absent() {
  if (entries_.empty()) return;
  const auto revoked = db::revoked_runners(fleet_.database_);
  const auto is_absent = [&](db::Id runner) {
    // It may be back with no `cluster` section, and then nobody watches what it submitted.
    if (const auto session = fleet_.sessions_.find(runner); session != fleet_.sessions_.end())
      return session->second->offer.engine.empty();
    const auto since = fleet_.offline_since_.find(runner);
    return since != fleet_.offline_since_.end() && now() - std::max(since->second, started_at_) > fleet_.options_.lease;
  };
  std::vector<db::Id> jobs;
  for (const auto& [job, entry] : entries_) {
    if (std::ranges::count(revoked, entry.row.runner) > 0) {
      fleet_.runs_.take_back(job, {"Its runner was revoked."});
      jobs.push_back(job);
    } else if (is_absent(entry.row.runner)) {
      const auto row = db::find_queued_job(fleet_.database_, job);
      if (row && row->is_queued) jobs.push_back(job);
    }
  }
  for (const db::Id job : jobs) {
    withdraw(job);
    words_.erase(job);
    fleet_.runs_.show_again(job);
  }
}

std::optional<Check> Fleet::word_from_cluster(db::Id job) const { return clusters_->word_on(job); }

}  // namespace paddock::dispatch

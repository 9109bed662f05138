// Stands where a test step and the server's calls would, and leaves every choice to the server's own code.
#include "bench/replay/suites.hpp"
#include "runners/dispatch/cases/attempts.hpp"
#include "runners/dispatch/cases/queue.hpp"

namespace paddock::replay {
namespace {

using protocol::CaseKey;
using protocol::CaseResult;

constexpr db::Id repository = 1;
constexpr const char* branch = "main";

std::string series_of(int suite) { return fmt::format("{}-card cases", suite); }
db::Id number_of(int pull) { return pull + 1; }

class Queues : public Suites {
 public:
  explicit Queues(const Day& day)
      : day_(day), database_(db::Database::open(":memory:", db::Database::Survives::crash).value()) {
    for (int index = 0; index < std::ssize(day.cases); ++index) {
      const CaseKey key = keys_.emplace_back(protocol::key_of(std::to_string(index)));
      index_of_[key] = index;
      if (day.scenario.knows_flakes && day.cases[index].is_flaky) {
        database_->save(db::Flake{series_of(day.cases[index].cards), key, "earlier", repository, 0,
                                  fmt::format("refs/heads/{}", branch), now()});
      }
    }
  }

  std::unique_ptr<Step> open(const Attempt& attempt, int suite) override {
    const db::Job job = job_of(attempt);
    db::Share share{.suite = suite_of(job.run, suite, attempt.cards < 2),
                    .job = job.id,
                    .step = std::to_string(suite),
                    .member = dispatch::member_of(job),
                    .workers = attempt.cards / suite};
    for (const db::Share& earlier : db::shares_of_member(*database_, share.member)) {
      if (earlier.step == share.step) share.seat = earlier.seat;
    }
    database_->save(share);
    if (share.seat == 0) share.seat = share.id;
    database_->save(share);
    return std::make_unique<QueuedStep>(*this, job, share.id);
  }

  void blame_card(const Attempt& failed) override {
    dispatch::blame_hardware(*database_, job_of(failed), "it is sick");
  }
  void prepare_rerun(const Attempt& failed) override { dispatch::queue_cases_again(*database_, job_of(failed), true); }
  void merge(int pull) override { db::join_history(*database_, repository, number_of(pull), branch); }

 private:
  class QueuedStep : public Step {
   public:
    QueuedStep(Queues& server, db::Job job, db::Id share) : server_(server), job_(std::move(job)), request_{share} {}

    std::optional<int> take(int /*worker*/) override {
      if (given_.empty()) ask();
      if (given_.empty()) return std::nullopt;
      const CaseKey key = given_.front();
      given_.pop_front();
      return server_.index_of_.at(key);
    }

    void record(int /*worker*/, int index, bool passed, Duration took) override {
      std::erase(request_.holding, server_.keys_[index]);
      request_.results.push_back({.name = std::to_string(index),
                                  .outcome = passed ? CaseResult::Outcome::passed : CaseResult::Outcome::failed,
                                  .milliseconds = took.count(),
                                  .tries = ++tries_[index]});
    }

    bool close() override {
      db::Database& database = *server_.database_;
      const db::Share share = db::find_share(database, request_.share).value();
      const auto report = dispatch::make_report(database, job_, share, {});
      dispatch::end_share(database, share, report);
      if (db::open_shares(database, share.suite).empty()) server_.queues_.erase(share.suite);
      return report.counted_failures() == 0 && !report.was_cut_short;
    }

   private:
    void ask() {
      request_.idle = 1;
      const auto reply = server_.exchange(job_, request_);
      request_.results.clear();
      for (const auto* keys : {&reply.cases, &reply.retries}) {
        std::ranges::copy(*keys, std::back_inserter(given_));
        std::ranges::copy(*keys, std::back_inserter(request_.holding));
      }
    }

    Queues& server_;
    db::Job job_;
    protocol::ExchangeCases request_;
    std::deque<CaseKey> given_;
    std::map<int, int> tries_;
  };

  db::Job job_of(const Attempt& attempt) {
    const std::string sha = fmt::format("{}.{}", attempt.commit.pull, attempt.commit.number);
    db::Id& id = runs_[sha];
    if (id == 0) {
      db::Run run{.repository = repository,
                  .kind = db::Run::Kind::pull,
                  .pull = number_of(attempt.commit.pull),
                  .sha = sha,
                  .base_ref = branch,
                  .default_branch = branch,
                  .tested_commit = sha};
      database_->save(run);
      id = run.id;
    }
    return {.id = attempt.id,
            .run = id,
            .parent = id,
            .name = std::to_string(attempt.job),
            .attempt = attempt.number,
            .lease = std::to_string(attempt.id)};
  }

  db::Id suite_of(db::Id run, int cards, bool is_shared) {
    const std::string series = series_of(cards);
    if (const auto known = db::find_suite(*database_, run, series)) return known->id;
    db::Suite suite{.run = run,
                    .key = series,
                    .name = is_shared ? series : "",
                    .framework = "ctest",
                    .series = series,
                    .subject = fmt::format("{} of run {}", series, run)};
    database_->save(suite);
    std::vector<CaseKey> list;
    for (const int index : day_.suite(cards)) list.push_back(keys_[index]);
    db::add_list(*database_, suite.id, series, dispatch::store_keys(list));
    return suite.id;
  }

  protocol::ExchangeCases::Reply exchange(const db::Job& job, const protocol::ExchangeCases& request) {
    db::Share share = db::find_share(*database_, request.share).value();
    const db::Suite suite = db::find_suite(*database_, share.suite);
    auto& queue = queues_[suite.id];
    if (!queue || queue->version() != suite.version) queue = std::make_unique<dispatch::SuiteQueue>(*database_, suite);
    return queue->exchange(job, std::move(share), request).value();
  }

  const Day& day_;
  std::unique_ptr<db::Database> database_;
  std::vector<CaseKey> keys_;
  std::map<CaseKey, int> index_of_;
  std::map<std::string, db::Id> runs_;
  std::map<db::Id, std::unique_ptr<dispatch::SuiteQueue>> queues_;
};

}  // namespace

std::unique_ptr<Suites> shared_queues(const Day& day) { return std::make_unique<Queues>(day); }

}  // namespace paddock::replay

#include "bench/replay/replay.hpp"

#include <span>

#include "bench/replay/suites.hpp"

namespace paddock::replay {
namespace {

// host::CardPool needs a real clock and a vendor's tool, so its rules are restated here with their defaults.
constexpr Duration probe_interval = 30s;
constexpr Duration check_time = 10s;  // After each job, for the probe and a self-test.
constexpr int max_losses = 2;

double hours(Duration time) { return std::chrono::duration<double, std::ratio<3600>>{time}.count(); }

class Replay {
 public:
  Replay(const Day& day, const Side& side)
      : day_(day),
        side_(side),
        runners_(side.has_scheduler ? scheduled_runners(day.scenario) : fixed_runners(day.scenario)),
        suites_(side.has_queues ? shared_queues(day) : fixed_stripes(day, side.retries)),
        runs_(day.scenario.pulls) {}

  Figures play() {
    for (int pull = 0; pull < day_.scenario.pulls; ++pull) after(day_.opened_at(pull), [=, this] { push({pull, 0}); });
    if (day_.scenario.has_sick_card) {
      after(sick_at + (side_.has_queues ? probe_interval : operator_time), [this] {
        if (!side_.has_queues || !taken_.contains(day_.sick_card)) withdraw();
      });
    }
    while (!events_.empty()) {
      const auto event = events_.extract(events_.begin());
      pass_time(event.key() - clock_);
      event.mapped()();
      while (const auto granted = runners_->next()) start(jobs_.at(granted->attempt), granted->cards);
    }
    return figures_;
  }

 private:
  struct Job {
    Attempt attempt;
    std::vector<int> suites;
    int losses = 0;
    std::vector<int> cards;
    std::size_t steps_done = 0;
    std::unique_ptr<Step> step;
    std::set<int> busy_workers;
    std::set<int> tried;
    bool has_failed = false;
  };

  // Of a pull request's newest commit.
  struct Run {
    int unfinished = 0;
    int reruns = 0;
    std::vector<const Job*> failed;
    std::map<int, int> tries;  // On well cards.
    std::set<int> passed;
    bool shows_breakage = false;
  };

  void after(Duration wait, std::function<void()> event) { events_.emplace(clock_ + wait, std::move(event)); }

  void pass_time(Duration time) {
    const int out_of_service = is_withdrawn_ && !taken_.contains(day_.sick_card) ? (side_.has_scheduler ? 1 : 2) : 0;
    const int free = hosts * cards_per_host - static_cast<int>(taken_.size()) - out_of_service;
    figures_.card_hours += hours(time * taken_.size());
    figures_.stranded_hours += hours(time * std::min(free, cards_wanted_));
    clock_ += time;
  }

  void withdraw() {
    if (!std::exchange(is_withdrawn_, true)) runners_->mark(day_.sick_card, Runners::Health::withdrawn);
  }

  void push(Commit commit) {
    runs_[commit.pull] = {};
    figures_.needed_hours += hours(day_.work(1) + 2 * day_.work(2));
    enqueue({.commit = commit, .path = build_time + day_.work(1) / 2}, {});
  }

  void enqueue_tests(Commit commit) {
    const Duration stripe = day_.work(1) / 2;
    if (!side_.has_one_card_jobs) return enqueue({.commit = commit, .cards = 2, .path = stripe + day_.work(2)}, {1, 2});
    for (const int job : {0, 1}) enqueue({.commit = commit, .job = job, .cards = 1, .path = stripe}, {1});
    enqueue({.commit = commit, .job = 2, .cards = 2, .path = day_.work(2)}, {2});
  }

  void enqueue(Attempt attempt, std::vector<int> suites, int losses = 0) {
    attempt.id = std::ssize(jobs_) + 1;
    jobs_[attempt.id] = {attempt, std::move(suites), losses};
    ++runs_[attempt.commit.pull].unfinished;
    cards_wanted_ += attempt.cards;
    runners_->add(attempt);
  }

  void run_again(const Job& job, int losses) {
    suites_->prepare_rerun(job.attempt);
    Attempt next = job.attempt;
    ++next.number;
    enqueue(next, job.suites, losses);
  }

  void start(Job& job, const std::vector<int>& cards) {
    job.cards = cards;
    cards_wanted_ -= job.attempt.cards;
    for (const int card : cards) {
      if (!taken_.insert(card).second) throw std::logic_error("a card was leased twice");
    }
    after(cards.empty() ? build_time : set_up_time, [this, &job] { next_step(job); });
  }

  void next_step(Job& job) {
    if (job.steps_done == job.suites.size()) return end(job);
    job.step = suites_->open(job.attempt, job.suites[job.steps_done]);
    feed_workers(job);
  }

  void feed_workers(Job& job) {
    for (int worker = 0; worker < job.attempt.cards / job.suites[job.steps_done]; ++worker) {
      if (job.busy_workers.contains(worker)) continue;
      if (const auto index = job.step->take(worker)) run_case(job, worker, *index);
    }
    if (!job.busy_workers.empty()) return;
    if (!job.step->close()) job.has_failed = true;
    job.step.reset();
    ++job.steps_done;
    next_step(job);
  }

  bool has_sick_card(std::span<const int> cards) const {
    return std::ranges::any_of(cards, [&](int card) { return day_.is_sick(card, clock_); });
  }

  void run_case(Job& job, int worker, int index) {
    const Commit commit = job.attempt.commit;
    Run& run = runs_[commit.pull];
    const Case& one = day_.cases[index];
    const bool is_sick = has_sick_card(std::span{job.cards}.subspan(worker, one.cards));
    const bool passed = !is_sick && day_.passes(commit, index, run.tries[index]++);
    const Duration took = is_sick ? std::min(one.time, sick_case_time) : one.time;
    if (passed) run.passed.insert(index);
    if (!is_sick && day_.broken_case(commit) == index) run.shows_breakage = true;
    job.busy_workers.insert(worker);
    after(job.tried.insert(index).second ? took : restart_time + took, [=, this, &job] {
      job.busy_workers.erase(worker);
      job.step->record(worker, index, passed, took);
      feed_workers(job);
    });
  }

  // Only a job that has failed waits for its cards' check.
  void end(Job& job) {
    if (!side_.has_queues) {
      for (const int card : job.cards) taken_.erase(card);
      return conclude(job, false);
    }
    for (const int card : job.cards) runners_->mark(card, Runners::Health::checking);
    after(check_time, [this, &job] {
      const bool is_sick = has_sick_card(job.cards);
      for (const int card : job.cards) {
        taken_.erase(card);
        runners_->mark(card, Runners::Health::well);
      }
      if (is_sick) withdraw();
      if (job.has_failed) conclude(job, is_sick);
    });
    if (!job.has_failed) conclude(job, false);
  }

  void conclude(const Job& job, bool blames_card) {
    const Commit commit = job.attempt.commit;
    Run& run = runs_[commit.pull];
    runners_->release(job.attempt.id);
    if (job.cards.empty()) enqueue_tests(commit);
    if (blames_card) suites_->blame_card(job.attempt);
    if (blames_card && job.losses < max_losses) {
      run_again(job, job.losses + 1);
    } else if (job.has_failed) {
      run.failed.push_back(&job);
    }
    if (--run.unfinished == 0) show_author(commit);
  }

  // Authors never mistake their own failure for another's, and rerun only the failed jobs, never the build.
  void show_author(Commit commit) {
    Run& run = runs_[commit.pull];
    if (run.failed.empty()) {
      if (run.passed.size() != day_.cases.size())
        throw std::logic_error("a run is green, though a case has not passed");
      figures_.minutes.push_back(60 * hours(clock_ - day_.opened_at(commit.pull)));
      suites_->merge(commit.pull);
    } else if (run.shows_breakage) {
      after(day_.time_to_mend(commit), [=, this] { push({commit.pull, commit.number + 1}); });
    } else {
      ++figures_.reruns;
      after(day_.time_to_rerun(commit, run.reruns++), [this, &run] {
        for (const Job* job : std::exchange(run.failed, {})) run_again(*job, 0);
      });
    }
  }

  const Day& day_;
  const Side& side_;
  std::unique_ptr<Runners> runners_;
  std::unique_ptr<Suites> suites_;
  Duration clock_{0};
  std::multimap<Duration, std::function<void()>> events_;
  std::vector<Run> runs_;  // By pull request.
  std::map<std::int64_t, Job> jobs_;
  std::set<int> taken_;
  int cards_wanted_ = 0;
  bool is_withdrawn_ = false;
  Figures figures_;
};

}  // namespace

Figures replay(const Day& day, const Side& side) { return Replay{day, side}.play(); }

}  // namespace paddock::replay

#include "runners/host/testing/pool.hpp"

#include "runners/host/devices/devices.hpp"

namespace paddock::testing {
namespace {

constexpr Duration tick = 20ms;       // How late a timeout, or a case that waits behind a long one, may be noticed.
constexpr Duration patience = 300ms;  // With few cases, the time that the collecting process has to do them alone.
constexpr Duration time_to_clean_up = 1min;  // Once the step is stopped.

}  // namespace

Pool::Pool(Suite& suite, Framework& framework, int workers, bool is_shared)
    : suite_(suite),
      framework_(framework),
      queue_(suite, framework.catalog, is_shared),
      environment_(suite.job.environment()),
      cards_(split(environment_["PADDOCK_CARDS"], ",").size()),
      slots_(workers),
      was_cancelled_(suite.job.is_cancelled()) {
  // Whichever there are more of share the others.
  for (std::size_t i = 0; cards_ > 0 && i < std::max(cards_, slots_.size()); ++i)
    slots_[i % slots_.size()].cards.push_back(static_cast<int>(i % cards_));
}

Result<> Pool::run() {
  if (const auto collected = collect(); !collected) {
    suite_.add_problem(collected.error().message);
    return {};
  }
  TRY(list_cases());
  auto outcome = run_cases();
  if (outcome) outcome = finish_workers();
  for (Slot& slot : slots_) slot.worker.reset();
  // No result of this job's tells of these failures.
  for (const auto& [id, result] : early_) {
    if (result.outcome == Outcome::failed && framework_.is_case(id) && outcome)
      suite_.add_problem(fmt::format("{} failed when it ran for the cases that depend on it", result.name));
  }
  clean_up();
  if (queue_.unknown() > 0) {
    suite_.add_problem(fmt::format(
        "the case lists differ between the suite's jobs or between attempts: this job did not collect {} of the cases "
        "that it was given; make their names the same each time, or rerun with --full",
        queue_.unknown()));
  }
  return outcome;
}

Result<> Pool::collect() {
  // A rerun may have work for only one.
  const bool is_first_attempt = workflows::to_text(json_at(suite_.job.github(), {"run_attempt"})) == "1";
  if (is_first_attempt && framework_.collects_in_each_worker()) {
    for (Slot& slot : std::span{slots_}.subspan(1)) {
      TRY_SET(slot.worker, framework_.make_worker(environment_of({{&slot}})));
    }
  }
  TRY_SET(slots_[0].worker, framework_.collect(environment_of({{slots_.data()}}), [&](Worker& worker) {
    auto waited = wait(&worker);
    worker.advance();
    for (Slot& slot : slots_) {
      if (slot.worker) slot.worker->advance();
    }
    return waited;
  }));
  if (framework_.catalog.size() == 0) return fail("no cases were found");
  if (framework_.catalog.size() > protocol::max_cases) return fail("there are more than {} cases", protocol::max_cases);
  return {};
}

Result<> Pool::list_cases() {
  Catalog& catalog = framework_.catalog;
  catalog.seal(suite_.job.log);
  std::vector<protocol::CaseKey> keys;
  for (CaseId id = 0; id < catalog.size(); ++id) {
    if (framework_.is_case(id)) keys.push_back(catalog.key(id));
    if (keys.size() * sizeof keys[0] < protocol::chunk_bytes && id + 1 < catalog.size()) continue;
    TRY(suite_.job.call(protocol::AddCases{.share = suite_.share}, protocol::pack_keys(keys)));
    keys.clear();
  }
  listed_at_ = Clock::now();
  return {};
}

Result<> Pool::run_cases() {
  for (;;) {
    for (Slot& slot : slots_) attend(slot);
    if (std::ranges::all_of(slots_, &Slot::is_retired)) return {};
    TRY(queue_.take_answer());
    is_gathering_ = wants_choice_ = false;
    for (Slot& slot : slots_) {
      if (const auto dealt = deal(slot); !dealt) {
        suite_.add_problem(dealt.error().message);
        return {};
      }
    }
    if (queue_.is_done()) return {};
    int idle = static_cast<int>(std::ranges::count_if(slots_, [](const Slot& slot) {
      return slot.is_free() || (slot.worker && slot.worker->is_long_lived() && slot.worker->held().empty());
    }));
    // What waits for a worker to start is that worker's. What waits for another case is nobody's.
    const bool is_blocked = !queue_.cases.empty() && !framework_.turn_for(queue_.cases.front());
    if (!is_blocked) idle -= static_cast<int>(std::min<std::size_t>(idle, queue_.cases.size() + queue_.retries.size()));
    if (wants_choice_) idle = static_cast<int>(slots_.size());
    queue_.call_if_due(is_gathering_ ? 0 : idle);
    TRY(wait());
  }
}

// An exit code can still fail the step, and a tool may write its files only now.
Result<> Pool::finish_workers() {
  for (Slot& slot : slots_) {
    if (slot.worker && slot.worker->is_starting()) slot.worker.reset();
    if (slot.worker) slot.worker->finish();
  }
  while (std::ranges::any_of(slots_, [](const Slot& slot) { return slot.worker != nullptr; })) {
    TRY(wait());
    for (Slot& slot : slots_) attend(slot);
  }
  return {};
}

void Pool::clean_up() {
  const bool is_stopped = suite_.job.is_cancelled() != was_cancelled_ || Clock::now() >= suite_.job.deadline;
  was_cancelled_ = suite_.job.supervisor().has_heard_cancel();
  const host::Scoped deadline{suite_.job.deadline, is_stopped ? Clock::now() + time_to_clean_up : suite_.job.deadline};
  const auto run_one = [&](CaseId id) -> Result<> {
    Slot& slot = slots_[0];
    errands_.insert(id);
    TRY_SET(slot.worker, framework_.make_worker(environment_));
    TRY(slot.worker->take({{id}}));
    for (attend(slot); slot.worker; attend(slot)) TRY(wait());
    return {};
  };
  while (const auto id = framework_.next_clean_up()) {
    const auto ran = run_one(*id);
    if (!ran || early_[*id].outcome == Outcome::failed)
      suite_.add_problem(fmt::format("the clean-up {} failed{}", framework_.catalog.title(*id),
                                     ran ? "" : ": " + ran.error().message));
    if (!ran) return;
  }
}

Result<> Pool::wait(const Worker* other) {
  suite_.flush_log();
  std::vector<pollfd> sources;
  if (other != nullptr) other->watch(sources);
  bool has_news = false;
  for (const Slot& slot : slots_) {
    if (!slot.worker) continue;
    if (!slot.worker->has_ended()) slot.worker->watch(sources);
    has_news |= other == nullptr && slot.worker->has_ended();
  }
  host::Supervisor& supervisor = suite_.job.supervisor();
  supervisor.wait_until(Clock::now() + (has_news ? 0ms : tick), std::move(sources));
  if (supervisor.has_heard_cancel() != was_cancelled_) return fail("the job was cancelled");
  if (Clock::now() >= suite_.job.deadline) return fail("it ran out of time");
  return {};
}

// Takes a worker's news, and its cases if it has ended or is slow.
void Pool::attend(Slot& slot) {
  if (!slot.worker) return;
  Worker& worker = *slot.worker;
  worker.advance();
  for (Event& event : worker.take_events()) {
    if (const auto* started = std::get_if<Started>(&event);
        started != nullptr && announced_.insert(started->id).second) {
      const std::string& title = framework_.catalog.title(started->id);
      suite_.say(errands_.contains(started->id) ? fmt::format("Running {} for the cases that need it", title)
                 : slot.is_retrying             ? fmt::format("Retrying {} in a process of its own", title)
                                                : fmt::format("{} Testing {}", queue_.next_count(), title));
    } else if (auto* finished = std::get_if<Finished>(&event)) {
      slot.false_starts = 0;
      on_finished(std::move(*finished));
    } else if (const auto* problem = std::get_if<Error>(&event)) {
      suite_.add_problem(problem->message);
    }
  }
  auto& queue = slot.is_retrying ? queue_.retries : queue_.cases;
  const auto back =
      worker.has_ended() ? std::vector<CaseId>{worker.held().begin(), worker.held().end()} : worker.recall();
  queue.insert(queue.begin(), back.begin(), back.end());
  if (!worker.has_ended()) return;
  if (const std::string& why = worker.false_start(); !why.empty()) {
    ++slot.false_starts;
    slot.is_retired() ? suite_.add_problem(why) : suite_.note("Starting again, as " + why);
  }
  slot.worker.reset();
  slot.is_used = slot.is_retrying = false;
  for (Slot& other : slots_) {
    if (other.lent_to == &slot) other.lent_to = nullptr;
  }
}

void Pool::on_finished(Finished finished) {
  auto& [id, result] = finished;
  announced_.erase(id);
  result.name = framework_.catalog.title(id);
  framework_.complete(id, result);
  if (errands_.erase(id) == 0) {
    queue_.record(id, std::move(result));
    return;
  }
  if (result.outcome == Outcome::failed) suite_.show(result);
  early_[id] = std::move(result);
}

Result<> Pool::deal(Slot& slot) {
  if (slot.is_free()) TRY(start_worker(slot, queue_.retries.empty() ? queue_.cases : queue_.retries));
  if (!slot.worker || slot.worker->room() == 0) return {};
  if (queue_.retries.empty()) return feed(slot);
  if (!slot.is_used) {
    slot.is_used = slot.is_retrying = true;
    const CaseId id = queue_.retries.front();
    queue_.retries.pop_front();
    TRY(slot.worker->take({{id}}));
  }
  slot.worker->finish();
  return {};
}

// For the first case that can start. Only a worker that is not long-lived gets it at once.
Result<> Pool::start_worker(Slot& slot, std::deque<CaseId>& from) {
  if (is_gathering_ || !needs_another_worker()) return {};
  const bool is_retry = &from == &queue_.retries;
  for (auto next = from.begin(); next != from.end();) {
    if (auto early = early_.extract(*next); early && !is_retry) {
      suite_.say(fmt::format("{} Testing {}: it has run already", queue_.next_count(), early.mapped().name));
      queue_.record(*next, std::move(early.mapped()));
      next = from.erase(next);
      continue;
    }
    const auto turn = framework_.turn_for(*next++);
    if (!turn) continue;
    const auto gathered = gather(slot, *turn);
    is_gathering_ = gathered.empty();
    if (is_gathering_) return {};
    TRY_SET(slot.worker, framework_.make_worker(environment_of(gathered)));
    if (slot.worker->is_long_lived()) return {};
    for (Slot* other : std::span{gathered}.subspan(1)) other->lent_to = &slot;
    if (!is_retry && slot.worker->room() > 1) return feed(slot);
    slot.is_retrying = is_retry;
    if (std::erase(from, turn->id) == 0) errands_.insert(turn->id);
    return slot.worker->take({{turn->id}});
  }
  return {};
}

bool Pool::needs_another_worker() const {
  const auto starting =
      std::ranges::count_if(slots_, [](const Slot& slot) { return slot.worker && slot.worker->is_starting(); });
  if (std::ssize(queue_.cases) + std::ssize(queue_.retries) <= starting) return false;
  const bool first_may_do =
      framework_.collects_in_each_worker() && slots_[0].worker && queue_.total() <= std::ssize(slots_);
  return !first_may_do || Clock::now() - listed_at_ >= patience;
}

Result<> Pool::feed(Slot& slot) {
  auto& queue = queue_.cases;
  const std::size_t count = std::min(slot.worker->room(), (queue.size() + slots_.size() - 1) / slots_.size());
  if (count == 0) return {};
  std::vector<CaseId> chosen;
  const auto choose = [&](std::size_t span, const auto& wants) {
    const auto end = queue.begin() + static_cast<std::ptrdiff_t>(std::min(span, queue.size()));
    const auto is_taken = [&](CaseId id) { return chosen.size() < count && wants(id) && (chosen.push_back(id), true); };
    queue.erase(std::remove_if(queue.begin(), end, is_taken), end);
  };
  if (const auto warm = slot.worker->warm_prefix(); !warm.empty()) {
    choose(queue.size(), [&](CaseId id) { return framework_.catalog.name(id).starts_with(warm); });
    if (chosen.empty() && !slot.worker->held().empty()) return {};
    if (chosen.empty() && queue_.can_widen()) {
      wants_choice_ = true;
      return {};
    }
  }
  // Long cases tend to be neighbours, and a batch cannot be recalled. So it leaves some of them to each other worker.
  const std::size_t stride = slot.worker->is_long_lived() ? 1 : slots_.size();
  if (std::size_t place = 0; chosen.empty())
    choose(count * stride, [&](CaseId /*id*/) { return place++ % stride == 0; });
  slot.is_used = true;
  return slot.worker->take(chosen);
}

// The slot and enough other free ones, or none yet.
std::vector<Pool::Slot*> Pool::gather(Slot& slot, const Turn& turn) {
  const std::size_t slots = std::min<std::size_t>(std::max(turn.slots, cards_ == 0 ? turn.cards : 1), slots_.size());
  const std::size_t cards = std::min<std::size_t>(turn.cards, cards_);
  std::vector<Slot*> gathered{&slot};
  std::set<int> have{slot.cards.begin(), slot.cards.end()};
  for (Slot& other : slots_) {
    if (&other == &slot || !other.is_free()) continue;
    if (gathered.size() >= slots && (have.size() >= cards || have.contains(other.cards.front()))) continue;
    gathered.push_back(&other);
    have.insert(other.cards.begin(), other.cards.end());
  }
  return gathered.size() >= slots && have.size() >= cards ? gathered : std::vector<Slot*>{};
}

Environment Pool::environment_of(std::span<Slot* const> slots) const {
  Environment environment = environment_;
  environment["PADDOCK_WORKER"] = std::to_string(slots.front() - slots_.data());
  std::set<int> cards;
  for (const Slot* slot : slots) cards.insert(slot->cards.begin(), slot->cards.end());
  if (!cards.empty()) devices::narrow(std::vector<int>{cards.begin(), cards.end()}, environment);
  return environment;
}

}  // namespace paddock::testing

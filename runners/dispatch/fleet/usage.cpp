#include "runners/dispatch/fleet/usage.hpp"

#include <cmath>

#include "db/browse.hpp"
#include "db/runners.hpp"
#include "runners/dispatch/fleet/placement.hpp"

namespace paddock::dispatch {
namespace {

constexpr int steps = 96;

class Meter {
 public:
  Meter(Time until, Duration period) : until_(until), usage_{.step = period / steps} {
    usage_.from = until - until.time_since_epoch() % usage_.step - usage_.step * (steps - 1);
  }

  Time from() const { return usage_.from; }

  KindUsage& of(std::string_view kind) {
    if (kind.empty()) kind = "cpu";
    const auto found = std::ranges::find(usage_.kinds, kind, &KindUsage::kind);
    if (found != usage_.kinds.end()) return *found;
    return usage_.kinds.emplace_back(std::string{kind}, 0, std::vector<double>(steps), std::vector<double>(steps));
  }

  void add(const db::JobSpan& job) {
    KindUsage& kind = of(std::string_view{job.cards}.substr(0, job.cards.find(' ')));
    spread(kind.waiting, job.queued_at, job.started_at, 1);
    spread(kind.busy, job.started_at, job.finished_at, std::ranges::count(job.cards, ',') + 1);
  }

  void spread(std::vector<double>& means, Time start, Time end, std::ptrdiff_t weight) const {
    start = std::max(start, usage_.from);
    end = std::min(end, until_);
    for (auto i = (start - usage_.from) / usage_.step; start < end; ++i) {
      const Time step_start = usage_.from + usage_.step * i;
      const Time step_end = std::min(step_start + usage_.step, until_);
      const Duration inside = std::min(end, step_end) - std::exchange(start, step_end);
      means[i] += static_cast<double>(weight * inside.count()) / static_cast<double>((step_end - step_start).count());
    }
  }

  Usage finish() {
    std::ranges::sort(usage_.kinds, {}, &KindUsage::kind);
    for (KindUsage& kind : usage_.kinds) {
      for (auto* means : {&kind.busy, &kind.waiting}) {
        for (double& mean : *means) mean = std::round(mean * 10'000) / 10'000;
      }
    }
    return std::move(usage_);
  }

 private:
  Time until_;
  Usage usage_;
};

}  // namespace

Usage usage_of_fleet(db::Database& database, Time until, Duration period) {
  Meter meter{until, period};
  for (const db::Runner& runner : db::all_runners(database)) {
    if (runner.revoked || !runner.connected) continue;
    const auto offer = Json::parse(runner.offer).get<protocol::Offer>();
    meter.of("cpu").capacity += offer.slots;
    for (const protocol::Card& card : offer.cards) ++meter.of(card.kind).capacity;
  }
  for (const db::JobSpan& job : db::spans_ending_after(database, meter.from())) meter.add(job);
  for (const db::LiveJob& job : db::running_jobs(database))
    meter.add({job.queued_at, job.started_at, until, job.cards});
  for (const db::LiveJob& job : db::queued_jobs(database))
    meter.spread(meter.of(Demand{job.runs_on}.requirement().device).waiting, job.queued_at, until, 1);
  return meter.finish();
}

}  // namespace paddock::dispatch

#include "runners/dispatch/waivers.hpp"

#include "base/text/markdown.hpp"
#include "runners/dispatch/checks.hpp"
#include "runners/dispatch/graph/job_tree.hpp"
#include "workflows/rerun/job_names.hpp"

namespace paddock::dispatch {

Waivers::Waivers(std::vector<db::Waiver> waivers) : waivers_(std::move(waivers)) {
  for (std::size_t i = 0; i < waivers_.size(); ++i) {
    if (waivers_[i].kind == db::Waiver::Kind::job) by_name_.try_emplace(waivers_[i].subject, i);
    if (waivers_[i].kind == db::Waiver::Kind::all && !of_all_) of_all_ = i;
  }
}

Waivers::Waivers(db::Database& database, const db::Run& run)
    : Waivers(run.kind == db::Run::Kind::pull
                  ? db::waivers_on(database, {run.repository, run.pull}, run.sha, run.base_ref)
                  : std::vector<db::Waiver>{}) {}

const db::Waiver* Waivers::of(const std::string& name) const {
  if (waivers_.empty()) return nullptr;
  for (const auto& form : workflows::forms_of(name)) {
    if (const auto found = by_name_.find(form); found != by_name_.end()) return &waivers_[found->second];
  }
  return of_all_ ? &waivers_[*of_all_] : nullptr;
}

const db::Waiver* Waivers::excusing(const db::Job& job) const {
  const bool is_tolerated_failure = job.tolerated && job.conclusion == db::Job::Conclusion::failure;
  return job.status != db::Job::Status::done || is_tolerated_failure ? of(job.name) : nullptr;
}

bool ended_waived(const db::Job& job) {
  return job.tolerated && job.conclusion == db::Job::Conclusion::failure &&
         (job.detail == stopped_by_waiver || !leg_of(job).continue_on_error);
}

void show_as_waived(Check& check, const db::Waiver& waiver) {
  check.state = Check::State::success;
  check.title = "Waived by " + waiver.given_by;
  check.summary =
      fmt::format("Waived by {} with {}, for this head only.\n\n{}", markdown::code(waiver.given_by),
                  waiver.label.empty() ? "`/skip-ci`" : "the label " + markdown::code(waiver.label), check.summary);
}

}  // namespace paddock::dispatch

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runners/dispatch/checks.hpp"
#include "runners/dispatch/graph/progress.hpp"
#include "runners/dispatch/selection.hpp"
#include "runners/protocol/messages.hpp"

namespace paddock::dispatch {

// The triggers that Runs::add_event was given, which a run that starts afresh must be given again.
inline constexpr std::string_view later_events_document = "later events";

// Where a job goes.
struct Destination {
  db::Id runner = 0;
  std::string name;
  std::string instance;
  protocol::Cards cards;
};

// The life of runs and their jobs. Each call is one transaction, or part of the caller's, and touches no socket.
class Runs {
 public:
  // With no checks, as in a local run, nothing is published.
  Runs(db::Database& database, Origin& origin, Checks* checks);

  // Called for each row that changes, before the change is committed.
  void observe(std::function<void(const db::Job&)> observer) { observers_.push_back(std::move(observer)); }

  // Stores a new run, held or preparing, in place of its slot's earlier one.
  db::Run open(db::Run run);
  // The run has its tested commit by now. With no trigger, it has no jobs.
  void start(db::Run run, Plan plan, const Trigger* trigger);
  // Starts what a later event on the same head triggers, such as a label: now, or else when the run starts.
  void add_event(const db::Run& run, const Trigger& trigger);
  void fail(db::Run run, std::string problem, std::string detail);
  // Stores a change to its state or its review.
  void update(db::Run run);
  // Ends a slot's run, and cancels what is unfinished.
  void retire(db::Id repository, const std::string& slot, const std::string& why);

  // Starts another attempt of these finished jobs and of all that depend on them. Siblings go on.
  void rerun(const db::Run& run, const Restart& restart);
  void cancel(const db::Run& run, const std::set<db::Id>& jobs, const std::string& why);
  // Jobs with always() still run, unless this is forced or is the second time.
  void cancel_all(const db::Run& run, const std::string& why, bool forced);

  // Gives effect to a pull request's waivers as they are now stored.
  void follow_waivers(const db::Run& run);
  // Publishes a check that something other than a job has a part in.
  void show_check(db::Id repository, const std::string& sha, const std::string& name);

  // Gives a queued job to a runner; nothing if it has failed instead.
  std::optional<protocol::Assign> assign(db::Id id, const Destination& to);
  // Ends a job that no runner has.
  void conclude(db::Id id, db::Job::Conclusion conclusion, std::string detail);
  // Takes a runner's word that the job has stopped. The result counts unless the job had been ended already.
  void finish(db::Id id, const protocol::Finish& result);
  // The runner no longer has the job. It is queued again, twice at most for losses.
  void take_back(db::Id id, const Setback& setback);
  // Publishes the check of a job that is still queued, as what it waits for has changed.
  void show_again(db::Id id);

  JobTree tree_of(db::Id id);

 private:
  using Work = std::function<void(Progress&)>;

  void remember(db::Id run, Plan plan);
  Progress progress_of(db::Id run, std::deque<Consequence>& consequences);
  void change(db::Id run, const Work& work);
  void change_job(db::Id id, const std::function<void(Progress&, db::Job&)>& work);
  void retire(db::Run run, const std::string& why, bool for_newer_run);

  db::Database& database_;
  Origin& origin_;
  Checks* checks_;
  std::vector<std::function<void(const db::Job&)>> observers_;
  std::map<db::Id, std::shared_ptr<JobTree::Fixed>> fixed_;
};

}  // namespace paddock::dispatch

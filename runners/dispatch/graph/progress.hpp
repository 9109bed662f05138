#pragma once

#include <deque>
#include <functional>
#include <set>

#include "runners/dispatch/graph/job_tree.hpp"
#include "runners/dispatch/waivers.hpp"

namespace paddock::dispatch {

// What one run's change means for a run that shares a concurrency group with it, which may be itself.
struct Consequence {
  db::Id run = 0;
  db::Id job_to_cancel = 0;  // 0 if a group has only become free.
  std::string why;
};

// Each is a check, and GitHub gives an App 5,000 calls an hour.
inline constexpr std::size_t max_jobs_in_run = 4096;

// Why a job's runner no longer has it.
struct Setback {
  std::string why;
  bool is_loss = false;  // The job may have caused it, so its number is limited.
};

// The rules by which one run's jobs move on. It works within the caller's transaction.
class Progress {
 public:
  Progress(db::Database& database, JobTree tree, std::function<void(const db::Job&)> on_change,
           std::deque<Consequence>& consequences);

  JobTree& tree() { return tree_; }
  const std::set<std::string>& changed_names() const { return changed_names_; }

  // Beside that workflow's earlier jobs in this run, if it has any, unless the new ones would all be skipped.
  void start_workflow(const std::string& path, const Trigger& trigger);

  // Plans, admits and completes all that can be.
  void advance();

  void finish(db::Job& job, db::Job::Conclusion conclusion, std::string detail);
  // Unless forced, the jobs of a call are left to their conditions, so that always() jobs still run.
  void cancel(db::Job& row, const std::string& why, bool forced);
  // With all that depends on it, at any level.
  void rerun(db::Job& row, bool full);
  // Queues another row for the same attempt.
  void requeue(db::Job& job, const std::string& why);
  void save(db::Job& row);

  // Turns the targets of waivers that came before the run had jobs into those jobs' names.
  void resolve_waivers();
  // Brings the jobs into line with the waivers, after one has come or gone.
  void follow_waivers();

 private:
  using Legs = Result<std::vector<workflows::Leg>>;

  // In progress.cpp.
  db::Job& add(db::Job row);
  void add_placeholders(db::Job& call);
  void discard(db::Job& row, const std::string& why);
  void end(db::Job& row, db::Job::Conclusion conclusion, std::string detail);
  void supersede(db::Job& job, const std::string& why);
  void restart(db::Job& row, bool may_keep_passes = false);
  void restart_dependents(const db::Job& row, const std::function<bool(const db::Job&)>& is_wanted);
  static std::string fail_fast_reason(const db::Job& failed);
  void reopen(db::Job& call, db::Job::Status status);
  bool outlives_cancellation(const db::Job& row);
  void overshadow_earlier(const db::Job& row);
  bool would_do_anything(const db::Job& root);

  // In advance.cpp.
  bool advance_call(db::Job& call);
  bool plan_ready_jobs(db::Job& call);
  void expand(db::Job& call, std::vector<db::Job*> rows, const Legs& legs);
  void copy_cancellations(const db::Job& from, const db::Job& to);
  void apply_leg(db::Job& row, workflows::Leg leg);
  Result<> prepare_call(db::Job& row, workflows::Leg& leg, std::string_view event);
  bool admit(const std::vector<db::Job*>& siblings);
  bool complete(db::Job& call);

  // In waive.cpp.
  const db::Waiver* waiver_of(const db::Job& row);
  void add_waiver(db::Waiver from, const std::string& name);
  void hand_waiver_on(const db::Job& placeholder, const db::Job& row);
  void stop_for_waiver(db::Job& row);
  void reconsider_after(db::Job& row);
  void waive(db::Job& row);
  void unwaive(db::Job& row);

  // In paths.cpp.
  void enqueue(db::Job& row);
  Duration path_after(const workflows::Workflow& workflow, const std::string& key);

  // In concurrency.cpp.
  Result<bool> hold_groups(const db::Job& row, const std::vector<workflows::Claim>& groups);
  void hand_groups_down(db::Job& call);
  void release_groups(db::Id job);

  db::Database& database_;
  JobTree tree_;
  std::function<void(const db::Job&)> on_change_;
  std::deque<Consequence>& consequences_;
  std::set<std::string> changed_names_;
  std::optional<Waivers> waivers_;  // Read when first needed.
  std::map<std::pair<std::string, std::string>, Duration> paths_;
};

}  // namespace paddock::dispatch

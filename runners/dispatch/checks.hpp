#pragma once

#include <functional>
#include <optional>
#include <string>

#include "db/logs.hpp"
#include "db/runs.hpp"
#include "db/stashes.hpp"
#include "runners/protocol/messages.hpp"

namespace paddock::dispatch {

inline constexpr std::string_view summary_check = "Paddock";

// What one check on a commit should show.
struct Check {
  // From best to worst, for where several things share a name.
  enum class State { skipped, success, queued, in_progress, cancelled, failure };

  db::Id repository = 0;
  std::string sha;
  std::string name;
  State state = State::queued;
  std::string title;
  std::string summary;  // These two are Markdown.
  std::string text;
  std::string details_url;
  Time started_at;
  Time completed_at;
  std::vector<protocol::Annotation> annotations;
};

// The name of the run's document that holds a job's protocol::Report.
std::string report_document(db::Id job);

// Empty without a public address.
std::string artifact_url(const std::string& public_url, const db::Stash& artifact);

// Works each check out from what is stored, so that the order in which things happened cannot matter.
class Checks {
 public:
  // Called within the transaction that changed the check.
  using Publish = std::function<void(const Check&)>;

  Checks(db::Database& database, const db::Logs& logs, db::Stashes& stashes, std::string public_url, Publish publish);

  // Gives the title and summary that say what a queued job waits for.
  using ExplainWait = std::function<Check(const db::Run&, const db::Job&)>;
  void explain_waits_with(ExplainWait explain) { explain_wait_ = std::move(explain); }

  void refresh(db::Id repository, const std::string& sha, const std::string& name);

 private:
  std::vector<Check> contributions(const db::Run& run, const std::string& name, bool& worth_showing);
  Check of_job(const db::Run& run, const db::Job& job) const;
  void add_results(const db::Run& run, const db::Job& job, Check& check) const;
  void add_cases(const db::Job& job, Check& check) const;
  std::optional<Check> of_run(const db::Run& run);

  db::Database& database_;
  const db::Logs& logs_;
  db::Stashes& stashes_;
  std::string public_url_;
  Publish publish_;
  ExplainWait explain_wait_;
};

}  // namespace paddock::dispatch

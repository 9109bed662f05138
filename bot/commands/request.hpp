#pragma once

#include <optional>
#include <string>
#include <vector>

#include "actions/reruns/workflow_run.hpp"
#include "bot/context.hpp"
#include "db/waivers.hpp"
#include "workflows/config.hpp"
#include "workflows/rerun/targets.hpp"

namespace paddock::bot {

inline constexpr std::size_t shortest_sha = 7;

// One comment or label, with all that was read to decide on it. Its commands are decided within one transaction.
struct Request {
  struct Label {
    std::string name;        // Empty for a comment.
    Time added_at;           // On GitHub's clock.
    std::string head;        // The pull request's then.
    bool must_stay = false;  // Even if it is refused, as a workflow in GitHub Actions may read it.
  };

  Context& context;
  db::Comment comment;  // For a label it has no id, and is not stored.
  Label label;
  Time written_at;
  actions::Pull pull;
  bool is_writer = false;
  bool author_writes = false;  // These three are read only for the commands that need them.
  Result<bool> may_waive = false;
  Strings branches;
  Result<workflows::Config> policy;
  std::vector<actions::WorkflowRun> actions_runs;  // The newest of each workflow.

  db::Id only_run = 0;  // For a button, which is on one run's page.

  // On Paddock's own runners: the pull request's run and, for a writer, that of the push of its head.
  std::vector<db::Run> own_runs() const;
  // On both hosts, and the policy checks.
  std::vector<workflows::KnownJob> known_jobs() const;
  int attempt_limit() const { return is_writer ? 0 : max_attempts; }

  // Whether it is sure to be about the present head; else this refuses. `sha` is empty if it names none, and `command`
  // is what to type before the SHA. The pushes of a trusted author are no trap.
  bool means_head(const std::string& sha, const std::string& command, bool trusts_author);
  // Whether the head replaced another after this was written.
  bool was_overtaken() const;

  // Each adds a paragraph to the reply.
  void note(const std::string& text);
  void refuse(const std::string& text);

  void wish(const actions::WorkflowRun& run, db::Wish wish);
  void waive(db::Waiver::Kind kind, const std::string& subject);
};

// The names as code, between commas; only the first few of many.
std::string list_names(const Strings& names);

}  // namespace paddock::bot

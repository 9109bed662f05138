#pragma once

#include "bot/context.hpp"

// Gets runs of .paddock/workflows from their event to the dispatcher.
namespace paddock::bot {

// What a run is prepared from, now or when it starts afresh.
struct Cause {
  dispatch::Trigger trigger;
  std::string commit;        // What to test; empty to merge the run's pull request.
  std::string compare_with;  // For that commit's path filters.
  bool asked_for = false;    // By a person, which outweighs [skip ci].

  PADDOCK_JSON(Cause, trigger, commit, compare_with, asked_for)
};

// `payload` becomes github.event.
dispatch::Trigger make_trigger(const Context& context, const db::Repository& repository, std::string event,
                               Json payload);

Cause cause_of(Context& context, const db::Run& run);

// These three are part of the caller's transaction. A run's slot is its ref unless it has another.
void open_run(Context& context, db::Run run, const Cause& cause);
void release_run(Context& context, db::Run held);
// With a pull request as it is now, in place of the one in the stored event.
void start_afresh(Context& context, const db::Run& run, const Json& pull = {});

// Adds the jobs that measure coverage to a selection that names the check `Coverage`.
workflows::Selection with_coverage_jobs(Context& context, const db::Run& run, workflows::Selection selection);

// Fetches a run's tree, then starts its jobs.
Task<Result<>> prepare_run(Context& context, Event event);

}  // namespace paddock::bot

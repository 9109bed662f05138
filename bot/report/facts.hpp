#pragma once

#include "bot/context.hpp"
#include "bot/report/render.hpp"
#include "db/reports.hpp"
#include "workflows/rerun/rules.hpp"

// Gathers what a report says.
namespace paddock::bot {

struct ReportSources {
  const db::Logs& logs;
  dispatch::Checks::ExplainWait explain_wait;
};

// All but GitHub Actions' jobs. It lets other work on the loop go between jobs.
Task<ReportFacts> stored_facts(Context& context, const ReportSources& sources, db::Repository repository,
                               db::Report report);

// The excerpts of `earlier` are not asked for again.
Task<Result<std::vector<ReportedJob>>> read_actions_jobs(Context& context, db::Repository repository, db::Report report,
                                                         std::vector<ReportedJob> earlier);

// Gives the first few failed jobs a command, having checked that it means that job and no other.
void add_commands(ReportFacts& facts, const workflows::Rules& rules);

}  // namespace paddock::bot

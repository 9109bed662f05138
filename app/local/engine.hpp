#pragma once

#include "app/commands.hpp"
#include "app/local/checkout.hpp"
#include "app/local/origin.hpp"
#include "app/local/report.hpp"
#include "runners/dispatch/runs.hpp"

namespace paddock::app {

// What was asked of `paddock run`, kept for `paddock rerun`.
struct Invocation {
  Strings files;
  std::string event;
  Json inputs = Json::object();
  std::string git_url;
  std::string runner_file;

  static constexpr std::string_view document = "invocation";
  PADDOCK_JSON(Invocation, files, event, inputs, git_url, runner_file)
};

struct LocalEngine {
  const LocalOptions& options;
  const Checkout& checkout;
  const fs::path& data;
  const Invocation& setting;  // Its git_url and runner_file alone.
  db::Database& database;
  dispatch::Origin& origin;
  dispatch::Runs& runs;
  Executor workers;
  Report& report;
};

fs::path local_data(const LocalOptions& options, const Checkout& checkout);

// Queues jobs, and names their run.
using Begin = Task<Result<db::Id>> (*)(LocalEngine&);

// Runs the server's database and dispatcher, and a runner, in this process. Once the run has ended the process exits,
// so this returns only with an error.
Result<> run_engine(const LocalOptions& options, Begin begin, bool continues_last_run);

}  // namespace paddock::app

#pragma once

#include <string>

#include "base/json.hpp"
#include "base/system/file.hpp"
#include "base/text/text.hpp"

// What the command line can ask for. Each gives the exit code.
namespace paddock::app {

int serve(const fs::path& config);
int run_runner(const fs::path& config);

struct LocalOptions {
  Strings workflow_files;
  std::string event = "push";
  Strings rerun_words;
  Strings rerun_jobs;  // Exact names, in place of words.
  bool full = false;
  fs::path data;
  fs::path runner_file;
  Strings secrets;
  Strings variables;
  Strings inputs;
  std::string git_url;  // Empty for that of the run, or GitHub's.
  bool json = false;
};

int run_locally(const LocalOptions& options);
int rerun_locally(const LocalOptions& options);
// Serves the kept runs until it is interrupted. With no address it takes a free port.
int serve_locally(const LocalOptions& options, const std::string& address, bool starts_run);

// For the commands that work on a server's data, on its host.
struct AdminOptions {
  fs::path config;
  std::string repository;
  std::string name;  // Of a secret, or of a workflow file.
  bool is_variable = false;
  std::string ref;
  Strings inputs;
  bool json = false;
};

int set_secret(const AdminOptions& options);
int list_secrets(const AdminOptions& options);
int remove_secret(const AdminOptions& options);
int dispatch_workflow(const AdminOptions& options);

struct RunnerOptions {
  std::string verb;
  std::string name;
  std::string kind;  // Of a card; empty for the whole runner.
  int index = 0;
  std::string reason;
};

int list_runners(const fs::path& config, bool json);
int order_runner(const fs::path& config, const RunnerOptions& options, bool json);

struct TokenOptions {
  fs::path config;
  std::string name;
  std::string user;
  int days = 0;
  std::int64_t id = 0;
  bool json = false;
};

int create_token(const TokenOptions& options);
int list_tokens(const TokenOptions& options);
int revoke_token(const TokenOptions& options);

// NAME=VALUE each, as an object.
Result<Json> parse_assignments(const Strings& assignments, std::string_view option);

struct ExplainOptions {
  std::vector<fs::path> rules;
  fs::path jobs;
  std::string comment;
  bool json = false;
};

int explain(const ExplainOptions& options);
int list_devices(bool json);
int list_cases(const std::vector<fs::path>& files, const std::string& derive);

int check(const std::vector<fs::path>& paths, bool json);
int eval(const fs::path& context_file, const std::string& expression);

}  // namespace paddock::app

#include <re2/re2.h>

#include "base/text/unicode.hpp"
#include "runners/host/cluster/engine.hpp"

namespace paddock::cluster {
namespace {

using State = EngineJob::State;

std::string for_shell(std::string text) {
  RE2::GlobalReplace(&text, "'", R"('\\'')");
  return "'" + text + "'";
}

// A job's name reaches file names, accounting records and sites' own scripts.
std::string plain_name(std::string_view name) {
  const std::string plain = join(alphanumeric_words(name), "-");
  return std::string{utf8_head("paddock-" + plain, 64)};
}

State state_of(std::string_view state) {
  constexpr std::array ends{"BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
                            "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED",  "TIMEOUT"};
  if (std::ranges::count(ends, state) > 0) return State::ended;
  return state == "PENDING" ? State::waiting : State::running;
}

class Slurm final : public Engine {
 public:
  Slurm(ClusterSettings settings, const std::string& owner)
      : settings_(std::move(settings)), mark_("paddock:" + owner + ":") {}

  Result<EngineJob> submit(const protocol::Submit& request, const std::string& order) const override {
    Strings command{"sbatch", "--output=/dev/null", "--chdir=/"};
    command.insert(command.end(), settings_.options.begin(), settings_.options.end());
    // A job that Slurm started again would find its token spent.
    command.insert(command.end(), {"--parsable", "--no-requeue", "--nodes=1", "--ntasks=1",
                                   "--job-name=" + plain_name(request.job), "--comment=" + mark_ + request.name,
                                   fmt::format("--time={}", time_limit_minutes(settings_, request))});
    if (request.cards > 0)
      command.push_back(fmt::format("--gres={}:{}", settings_.resources.at(request.kind), request.cards));
    const std::string script = fmt::format("#!/bin/sh\nexport {}={}\nexec {} runner --one-job\n", order_variable,
                                           for_shell(order), for_shell(settings_.program));
    TRY_SET(const std::string answer, run_tool(command, script));
    EngineJob job{.name = request.name};
    if (!RE2::PartialMatch(answer, R"((?m)^(\d+)(?:;.*)?$)", &job.id))
      return fail("sbatch gave no job id: {}", abbreviate(answer, 200));
    return job;
  }

  Result<std::vector<EngineJob>> list() const override {
    TRY_SET(const std::string table, run_tool({"squeue", "--me", "--all", "--noheader", "--states=all",
                                               "--Format=JobID:|,State:|,exit_code:|,NodeList:|,Comment:|,Reason:|"}));
    const RE2 row{R"((\d+)\|(\w+)\|(\d*)\|([^|]*)\|)" + mark_ + R"((\w+)\|(.*)\|)"};
    std::vector<EngineJob> jobs;
    for (const std::string& line : split(table, "\n")) {
      EngineJob job;
      std::string state;
      std::string status;
      std::string node;
      std::string reason;
      if (!RE2::FullMatch(line, row, &job.id, &state, &status, &node, &job.name, &reason)) continue;
      job.state = state_of(state);
      job.is_history = job.state == State::ended;
      job.words = fmt::format("Slurm job {} is {}", job.id, state);
      if (!node.empty()) job.words += " on " + node;
      if (reason != "None") job.words += ": " + reason;
      if (state == "FAILED")
        job.words +=
            fmt::format(", with exit code {}", exit_code(static_cast<int>(std::strtol(status.c_str(), nullptr, 10))));
      jobs.push_back(std::move(job));
    }
    return jobs;
  }

  Result<> remove(const std::vector<EngineJob>& jobs) const override {
    Strings command{"scancel", "--quiet"};
    const auto bare = command.size();
    for (const EngineJob& job : jobs) {
      if (job.state != State::ended && !job.id.empty()) command.push_back(job.id);
    }
    if (command.size() > bare) TRY(run_tool(command));
    return {};
  }

 private:
  ClusterSettings settings_;
  std::string mark_;  // Starts the comment of each of our jobs.
};

}  // namespace

std::unique_ptr<Engine> make_slurm(ClusterSettings settings, const std::string& owner) {
  return std::make_unique<Slurm>(std::move(settings), owner);
}

}  // namespace paddock::cluster

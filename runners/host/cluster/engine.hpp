#pragma once

#include "base/system/process.hpp"
#include "runners/host/settings.hpp"

// Slurm and Kubernetes, as much as it takes to have them start one-job runners.
namespace paddock::cluster {

// A runner file's `cluster`, less what is in the offer.
struct ClusterSettings {
  Duration poll = 5s;
  std::string program;                           // paddock, on the nodes.
  std::string work;                              // On the nodes; empty for their temporary folder.
  std::map<std::string, std::string> resources;  // The engine's name for each kind of card.
  int time_limit_minutes = 0;                    // 0 for no limit beside the job's own.
  Strings options;                               // For every sbatch, or every kubectl.
  Json pod_template;
};

// What the engine says of one submission.
struct EngineJob {
  enum class State { waiting, running, ended };

  std::string name;  // The submission's.
  std::string id;    // The engine's.
  State state = State::waiting;
  std::string words;
  bool is_history = false;  // It has ended, and the engine will forget it unasked.
};

// An engine sees only the jobs of one owner. Each call blocks, any thread may make it, and a failure is in the
// engine's own words.
class Engine {
 public:
  virtual ~Engine() = default;

  // The order is secret, and reaches the one-job runner in its environment.
  virtual Result<EngineJob> submit(const protocol::Submit& request, const std::string& order) const = 0;
  virtual Result<std::vector<EngineJob>> list() const = 0;
  // Leaves nothing of these, whether they wait, run, have ended or are gone.
  virtual Result<> remove(const std::vector<EngineJob>& jobs) const = 0;
};

std::unique_ptr<Engine> make_slurm(ClusterSettings settings, const std::string& owner);
std::unique_ptr<Engine> make_kubernetes(ClusterSettings settings, std::string owner);

inline constexpr const char* order_variable = "PADDOCK_ORDER";

// How long the engine should let a job run: its timeout, and the time that it has to wind up.
int time_limit_minutes(const ClusterSettings& settings, const protocol::Submit& request);

// Runs one of an engine's programs, and gives its standard output. The input is in no file and no argument.
Result<std::string> run_tool(const Strings& command, std::string_view input = {});

}  // namespace paddock::cluster

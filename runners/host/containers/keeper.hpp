#pragma once

#include "runners/host/containers/orders.hpp"

namespace paddock::containers {

// A job's keeper, seen from the runner. It clears up once it is let go, which the runner's death does too.
class KeeperProcess {
 public:
  // Only notes the job down, since most have no container. The settings and cards must outlast it.
  void expect(const host::Settings& settings, const host::JobFolder& job, std::span<const devices::Device> cards,
              bool fork, const std::string& repository);
  // Starts it, unless it runs. Gives its socket.
  Result<std::string> find();
  void let_go();
  // Ends once the job's containers are gone.
  Task<> await_end(const Executor& workers);

 private:
  const host::Settings* settings_ = nullptr;
  std::span<const devices::Device> cards_;
  Orders orders_;
  KeeperFolder folder_;
  File lifeline_;
  pid_t process_ = 0;
  bool is_let_go_ = false;
};

// For a runner that is starting: what keepers that were killed have left.
void clear_leftovers(const fs::path& work);

// The main functions of a keeper, and of this program in a container.
int run_keeper(const fs::path& folder);
int hand_back_inside(const fs::path& folder, const fs::path& model);

// Null unless the arguments ask for one of those.
std::optional<int> run_own_process(std::span<char*> arguments);

inline constexpr int lifeline_descriptor = 3;
inline constexpr int listener_descriptor = 4;

}  // namespace paddock::containers

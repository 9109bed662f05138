#pragma once

#include "base/system/process.hpp"
#include "runners/protocol/calls.hpp"

// A job never reaches Docker or Podman. Its worker asks a keeper, which the runner starts outside the sandbox when the
// job first needs one. The job's code can ask the same, so the keeper trusts no request.
namespace paddock::containers {

inline constexpr const char* keeper_argument = "--container-keeper";
// These two start this program inside a container.
inline constexpr const char* launch_argument = "--container-launch";
inline constexpr const char* hand_back_argument = "--container-hand-back";

// In the job's folder. The worker in a job's container connects to it, to take the job over.
inline constexpr const char* hand_over_socket = "hand-over";
inline constexpr const char* home_inside = "/github/home";
inline constexpr const char* home_in_temp = "_github_home";

// The worker's call to the runner.
struct FindKeeper {
  using Reply = std::string;  // Its socket.

  int unused = 0;

  static constexpr std::string_view operation = "keeper";
  PADDOCK_JSON(FindKeeper, unused)
};

// A container as a workflow or an action asks for it.
struct Wanted {
  std::string image;
  std::string username;
  std::string password;
  std::string dockerfile;  // In place of an image; relative to the job's folder.
  std::string build_key;   // A Dockerfile is built once for each of these.
  std::string options;
  Strings ports;
  Strings volumes;
  Environment environment;
  std::string entrypoint;
  Strings arguments;

  PADDOCK_JSON(Wanted, image, username, password, dockerfile, build_key, options, ports, volumes, environment,
               entrypoint, arguments)
};

// One for each connection, with a descriptor for output. Closing the sending side stops the work. The reply has
// `error` or `result`.
struct Request {
  // check: fails if `wanted` would be refused.
  // start: gives the container's entry in the `job` context.
  // await: ends once the service is healthy.
  // probe: fails if the container has ended.
  // logs: writes the container's last lines to the output.
  // act: runs a Docker action to its end.
  std::string operation;
  std::string service;  // Empty for the job's own container.
  Wanted wanted;

  PADDOCK_JSON(Request, operation, service, wanted)
};

// What this program starts in a container. It comes in a file, so that no secret is in the engine's command line or
// records, and no variable of the job's reaches the engine or its hooks.
struct Program {
  Strings arguments;  // None for the job's worker.
  Environment environment;
  std::string job_folder;
  Strings node;  // The command for the host's Node, if it is lent.

  PADDOCK_JSON(Program, arguments, environment, job_folder, node)
};

}  // namespace paddock::containers

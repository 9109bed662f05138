#pragma once

#include <vector>

#include "base/async/task.hpp"
#include "base/system/file.hpp"
#include "runners/protocol/messages.hpp"

namespace paddock::host {

// How a host's cards are watched.
struct HealthSettings {
  Duration interval = 30s;
  Duration probe_limit = 30s;
  Duration self_test_limit = 2min;
  Duration settle = 5s;  // For a job's memory to be given back.
  int max_idle_memory_percent = 20;
  std::map<std::string, std::string> self_tests;  // Shell commands, by kind.
};

// A folder of the host that sandboxes show.
struct SharedFolder {
  fs::path path;
  bool writable = false;  // Never for a fork's job.
};

// What jobs may ask of Docker or Podman.
struct ContainerSettings {
  std::string engine = "auto";  // Or docker, podman or none.
  std::string pull = "always";  // Or missing.
  std::string forks = "run";    // Or none, or build for Dockerfiles too.
  Strings images;               // Patterns; empty for any image.
  Strings options;              // Allowed beside the usual ones, but never to a fork's job.

  PADDOCK_JSON(ContainerSettings, engine, pull, forks, images, options)
};

// What a cluster's engine gave a one-job runner, in place of a lease.
struct Allocation {
  protocol::Cards cards;
  std::string model;
  std::map<std::string, std::string> variables;  // The engine's own names for the cards.
  int cores = 0;                                 // 0 if it does not say.
};

struct Settings {
  protocol::Offer offer;  // With the cards that were listed by hand, and 0 slots where their number was left open.
  bool finds_cards = true;
  HealthSettings health;
  fs::path home;  // The runner file's folder.
  fs::path work;
  std::vector<fs::path> private_folders;  // Hidden from sandboxes, even where they lie in a folder that is shown.
  std::vector<SharedFolder> shared_folders;
  Duration silence_limit = 1h;
  std::optional<std::uintmax_t> min_free_bytes;
  std::optional<Allocation> allocation;
  ContainerSettings containers;
};

struct Services {
  Executor loop;
  Executor workers;  // For what blocks.
  Settings settings;
};

// The architecture as GitHub labels it.
#ifdef __aarch64__
inline constexpr std::string_view architecture = "ARM64";
#else
inline constexpr std::string_view architecture = "X64";
#endif

}  // namespace paddock::host

#pragma once

#include "runners/host/sandbox.hpp"

namespace paddock::containers {

// What the runner tells a job's keeper. It stays on disk until all that the job had of the engine is gone.
struct Orders {
  std::string id;      // Random. It is in the name and the label of everything that is made for the job.
  std::string engine;  // docker or podman.
  host::ContainerSettings settings;
  bool fork = false;
  std::string job_root;
  std::string repository;               // Without its owner.
  std::map<std::string, bool> folders;  // The runner file's, and whether each is writable.
  Strings private_folders;
  Strings card_options;
  Environment card_variables;
  std::string card_problem;  // Why its cards cannot go into a container.

  host::JobFolder job() const { return {job_root}; }
  std::string name() const { return "paddock-" + id; }
  std::string label() const { return "paddock.job=" + id; }
  bool is_podman() const { return engine == "podman"; }

  PADDOCK_JSON(Orders, id, engine, settings, fork, job_root, repository, folders, private_folders, card_options,
               card_variables, card_problem)
};

// A keeper's own folder, which no job sees.
struct KeeperFolder {
  fs::path root;

  fs::path orders() const { return root / "orders.json"; }
  fs::path last_image() const { return root / "image"; }  // Of a container that could write to the job's folder.
  fs::path scratch() const { return root / "scratch"; }
  fs::path empty() const { return scratch() / "empty"; }
};

}  // namespace paddock::containers

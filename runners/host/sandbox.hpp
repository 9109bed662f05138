#pragma once

#include "runners/host/devices/devices.hpp"
#include "runners/host/settings.hpp"

namespace paddock::host {

// The folders of one job.
struct JobFolder {
  fs::path root;

  fs::path writable() const { return root / "job"; }  // All that the job may change.
  fs::path packs() const { return root / "packs"; }   // It may read these.
  fs::path log() const { return root / "log"; }       // It cannot see this.
};

// The caller puts the worker's own descriptors before those of the files.
struct JobLaunch {
  Launch launch;
  std::vector<File> files;  // To be kept until it has started.
};

// How to start this program as a job's worker: in bubblewrap, unless the settings say none.
JobLaunch launch_worker(const Settings& settings, const JobFolder& folder, std::span<const devices::Device> cards,
                        bool fork);

// Starts a worker as for a job, and waits for it. Blocks.
Result<> try_empty_job(const Settings& settings);

// Fails, with bubblewrap's own words, where a sandbox is wanted and cannot start.
Result<> try_sandbox(const Settings& settings);

}  // namespace paddock::host

#pragma once

#include "app/settings/runner_file.hpp"

// `paddock runner` on and for a cluster.
namespace paddock::app {

// Returns only if it cannot start.
Result<> run_cluster_runner(const RunnerSettings& settings);

int run_one_job_runner();

}  // namespace paddock::app

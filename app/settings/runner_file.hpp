#pragma once

#include "base/system/log_format.hpp"
#include "base/text/diagnostic.hpp"
#include "runners/host/cluster/engine.hpp"

namespace paddock::app {

struct RunnerSettings {
  std::string server;
  std::string token;
  fs::path ca_file;
  LogFormat log_format = LogFormat::text;
  host::Settings host;
  std::optional<cluster::ClusterSettings> cluster;
};

// A local run has no use for the server and its token.
enum class RunnerUse { daemon, local_run };

Result<RunnerSettings> parse_runner_file(SourceFile source, RunnerUse use);

}  // namespace paddock::app

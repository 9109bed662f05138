#pragma once

#include <array>
#include <expected>
#include <span>
#include <string_view>

#include "base/result.hpp"
#include "workflows/policy/policy.hpp"
#include "workflows/quarantine.hpp"
#include "workflows/rerun/rules.hpp"

namespace paddock::workflows {

enum class Trust { writers, contributors, everyone };

// A repository's policy.
struct Config {
  Trust trust = Trust::writers;
  Rules rules;
  Quarantine quarantine;
  Policy policy;
  bool report = true;
};

inline constexpr std::array<std::string_view, 3> config_paths{".paddock/config.yml", ".github/workflows/re-run.yml",
                                                              ".github/workflows/rerun.yml"};

// Reads any of config_paths, or files like them: one with a `jobs` key is a re-run workflow, any other a config.yml.
// The error holds the rendered diagnostics.
Result<Config> parse_config(std::span<const SourceFile> files);

// Adds one such file to a config. Mistakes go to the reader.
void read_config(yaml::Reader& reader, Config& config);

}  // namespace paddock::workflows

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "workflows/model/workflow.hpp"

namespace paddock::workflows {

// What a step's `uses` names.
struct ActionRef {
  enum class Kind {
    local,
    remote,
    image,
    checkout,
    upload_artifact,
    download_artifact,
    cache,
    cache_restore,
    cache_save,
    test,
    results,
    coverage,
    benchmark
  };

  Kind kind = Kind::local;  // All but the first three are built in.
  std::string repository;   // owner/name
  std::string path;         // The action's folder, within the workspace or that repository; never outside it.
  std::string ref;          // For an image, all of docker://NAME.
};

inline constexpr int max_test_workers = 256;  // Of a paddock/test step.

// Fails for a malformed reference, and for one that Paddock cannot run.
Result<ActionRef> parse_action_ref(std::string_view uses);

// An action.yml.
struct Action {
  struct Input {
    std::string name;
    std::string default_value;  // May hold ${{ }}.
    bool required = false;
    std::string deprecation;
  };

  bool composite = false;  // Else Docker if it has an image, or JavaScript.
  std::vector<Input> inputs;
  Json outputs = Json::object();  // A composite's, each holding ${{ }}.
  std::vector<Step> steps;
  int node_version = 0;
  std::string pre, main, post;  // Scripts, relative to its folder. Many start with ../ For Docker, entrypoints.
  std::string pre_if = "always()";
  std::string post_if = "always()";
  std::string image;                 // docker://NAME, or a Dockerfile relative to its folder.
  std::optional<Strings> arguments;  // These and the variables may hold ${{ }}.
  Json env = Json::object();
};

// All that `paddock check` has to say about an action.yml.
Diagnostics check_action(const SourceFile& source);

// The error holds the rendered diagnostics, of mistakes or of what Paddock cannot run.
Result<Action> parse_action(const SourceFile& source);

}  // namespace paddock::workflows

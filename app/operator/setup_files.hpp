#pragma once

#include "app/operator/commands.hpp"
#include "base/json.hpp"

namespace paddock::app {

// GitHub gives an App's key once, so whatever could keep it from being written is found out first.
Result<> check_files_can_be_written(const SetupOptions& options);

// `app` is GitHub's answer to the manifest. No file is ever replaced.
Result<> write_server_files(const SetupOptions& options, const Json& app);

}  // namespace paddock::app

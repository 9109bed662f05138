#pragma once

#include "app/settings/reader.hpp"
#include "runners/host/settings.hpp"

namespace paddock::app {

// The runner file's `containers`.
host::ContainerSettings read_containers(SettingsReader& reader, const yaml::Node* node);

}  // namespace paddock::app

#pragma once

#include "app/settings/reader.hpp"
#include "runners/host/cluster/engine.hpp"

namespace paddock::app {

// Reads `cluster` of a runner file, and puts its engine and kinds in the offer. Nothing if there is none.
std::optional<cluster::ClusterSettings> read_cluster(SettingsReader& reader, const yaml::Node* root,
                                                     protocol::Offer& offer);

}  // namespace paddock::app

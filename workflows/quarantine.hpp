#pragma once

#include "base/time.hpp"
#include "base/yaml/reader.hpp"

namespace paddock::workflows {

// Test cases that still run and are shown, but whose failure fails no job.
struct QuarantineEntry {
  std::string pattern;  // A case's name, in which * stands for any text.
  std::string owner;
  std::string expires;  // Its last day, in UTC: 2027-03-31.
  std::string device;   // Empty for every kind.

  bool covers(std::string_view name, std::string_view kind) const;
  bool has_expired(Time at) const { return format_iso_time(at).substr(0, expires.size()) > expires; }
};

using Quarantine = std::vector<QuarantineEntry>;

Quarantine read_quarantine(yaml::Reader& reader, const yaml::Node* list);

}  // namespace paddock::workflows

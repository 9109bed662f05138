#pragma once

#include <deque>

#include "runners/host/worker/log.hpp"
#include "runners/protocol/cases.hpp"

namespace paddock::testing {

using CaseId = std::uint32_t;  // A case's place in its catalog.

// The cases that a step has collected.
class Catalog {
 public:
  CaseId add(std::string_view name);
  std::size_t size() const { return names_.size(); }
  const std::string& name(CaseId id) const { return names_[id]; }  // As its framework knows it.

  // Gives each case its title and key, once all are added.
  void seal(const host::Log& log);
  // The name that is shown and sent: one line of bounded length, with no secret, and no other case's.
  const std::string& title(CaseId id) const;
  protocol::CaseKey key(CaseId id) const { return keys_[id]; }
  std::optional<CaseId> find(protocol::CaseKey key) const;

 private:
  void sort_by_key();

  std::deque<std::string> names_;
  std::map<CaseId, std::string> titles_;  // Those that differ from their names.
  std::vector<protocol::CaseKey> keys_;
  std::vector<std::pair<protocol::CaseKey, CaseId>> by_key_;
};

}  // namespace paddock::testing

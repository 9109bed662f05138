#pragma once

#include <map>

#include "db/runs.hpp"
#include "db/waivers.hpp"

namespace paddock::dispatch {

struct Check;

// The waivers that hold for one pull request, head and base.
class Waivers {
 public:
  explicit Waivers(std::vector<db::Waiver> waivers);
  // Only a pull request's own run has any.
  Waivers(db::Database& database, const db::Run& run);

  // Null if the job or check of that name is not waived.
  const db::Waiver* of(const std::string& name) const;
  // The same, but null too for a job that has ended in some other way.
  const db::Waiver* excusing(const db::Job& job) const;

 private:
  std::vector<db::Waiver> waivers_;
  std::optional<std::size_t> of_all_;
  std::map<std::string, std::size_t> by_name_;
};

// The detail of a job that a waiver ended, or kept from starting.
inline constexpr std::string_view stopped_by_waiver = "It did not run to its end, as it is waived.";

// Whether a job's row is a tolerated failure because of a waiver, and not of continue-on-error.
bool ended_waived(const db::Job& job);

// Makes a check pass, and say who waived it.
void show_as_waived(Check& check, const db::Waiver& waiver);

}  // namespace paddock::dispatch

#pragma once

#include <map>

#include "db/runs.hpp"
#include "db/waivers.hpp"

namespace paddock::dispatch {

// The waivers that hold for one pull request, head and base.
class Waivers {
 public:
  explicit Waivers(std::vector<db::Waiver> waivers);
  // Only a pull request's own run has any.
  Waivers(db::Database& database, const db::Run& run);

  // Null if the job or check of that name is not waived.
  const db::Waiver* of(const std::string& name) const;
  bool empty() const { return waivers_.empty(); }

 private:
  std::vector<db::Waiver> waivers_;
  std::optional<std::size_t> of_all_;
  std::map<std::string, std::size_t> by_name_;
};

// For a check's title.
std::string waived_title(const db::Waiver& waiver);
// A paragraph for its summary.
std::string describe(const db::Waiver& waiver);

}  // namespace paddock::dispatch

#include "db/named_waivers.hpp"

namespace paddock::db {

std::vector<Waiver> waivers_naming(Database& database, const Run& run, const Strings& names) {
  if (run.kind != Run::Kind::pull) return {};
  const auto select = [&](std::string_view which, const auto&... values) {
    return database.select<Waiver>(
        fmt::format("WHERE repository = ? AND pull = ? AND sha = ? AND base_ref = ? AND {} ORDER BY id", which),
        run.repository, run.pull, run.sha, run.base_ref, values...);
  };
  auto waivers = select("kind = 'all'");
  for (const auto& name : names)
    std::ranges::move(select("kind = 'job' AND subject = ?", name), back_inserter(waivers));
  return waivers;
}

}  // namespace paddock::db

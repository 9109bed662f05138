#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "tests/chance.hpp"
#include "workflows/plan/matrix.hpp"

namespace paddock::workflows {
namespace {

using Leg = std::map<std::string, std::string>;

struct Matrix {
  std::vector<std::pair<std::string, Strings>> axes;
  std::vector<Leg> exclude;
  std::vector<Leg> include;

  Json as_json() const {
    Json json = Json::object();
    if (!include.empty()) json["include"] = include;  // Its place among the keys must not matter.
    for (const auto& [key, values] : axes) json[key] = values;
    if (!exclude.empty()) json["exclude"] = exclude;
    return json;
  }
};

Matrix any_matrix(Chance& chance) {
  const Strings values{"a", "b", "c", "d", "e"};
  const auto any_entry = [&](const Strings& keys) {
    Leg entry;
    for (const auto& key : chance.some_of(keys, 1, 3)) entry[key] = chance.one_of(values);
    return entry;
  };
  Matrix matrix;
  Strings keys = chance.some_of(Strings{"os", "card", "python", "mode", "shard"}, 0, 5);
  for (const auto& key : keys) matrix.axes.emplace_back(key, chance.some_of(values, 1, 5));
  for (auto left = keys.empty() ? 0 : chance.between(0, 4); left > 0; --left) matrix.exclude.push_back(any_entry(keys));
  keys.insert(keys.end(), {"extra", "other"});
  for (auto left = chance.between(0, 4); left > 0; --left) matrix.include.push_back(any_entry(keys));
  return matrix;
}

bool agree(const Leg& one, const Leg& other) {
  return std::ranges::all_of(
      one, [&](const auto& pair) { return !other.contains(pair.first) || other.at(pair.first) == pair.second; });
}

// The rules one after another, with no regard for cost or limits.
std::vector<Leg> expected_legs(const Matrix& matrix) {
  std::vector<Leg> originals(matrix.axes.empty() ? 0 : 1);
  for (const auto& [key, values] : matrix.axes) {
    for (const Leg& shorter : std::exchange(originals, {})) {
      for (const auto& value : values) originals.emplace_back(shorter)[key] = value;
    }
  }
  for (const Leg& entry : matrix.exclude) std::erase_if(originals, [&](const Leg& leg) { return agree(entry, leg); });

  std::vector<Leg> legs = originals;
  for (const Leg& entry : matrix.include) {
    bool was_added = false;
    for (std::size_t i = 0; i < originals.size(); ++i) {
      if (!agree(entry, originals[i])) continue;
      was_added = true;
      for (const auto& [key, value] : entry) legs[i][key] = value;
    }
    if (!was_added) legs.push_back(entry);
  }
  return legs;
}

TEST(MatrixProperty, ExpandsAsTheRulesSay) {
  std::map<std::string, int> seen;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    Chance chance{seed};
    const Matrix matrix = any_matrix(chance);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, dump_json(matrix.as_json())));
    const auto expected = expected_legs(matrix);
    const auto combinations = expand_matrix(matrix.as_json());
    ++seen[expected.empty() ? "none" : expected.size() > 256 ? "too many" : "some"];
    ASSERT_EQ(combinations.has_value(), !expected.empty() && expected.size() <= 256);
    if (!combinations) continue;
    std::vector<Leg> legs;
    for (const auto& combination : *combinations) legs.push_back(combination.values.get<Leg>());
    ASSERT_EQ(legs, expected);
  }
  EXPECT_EQ(seen.size(), 3);
}

}  // namespace
}  // namespace paddock::workflows

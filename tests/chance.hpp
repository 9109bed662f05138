#pragma once

#include <random>
#include <vector>

namespace paddock {

// Seeded choices for property tests. They are the same with any standard library, as its distributions are not.
class Chance {
 public:
  explicit Chance(unsigned seed) : engine_(seed) {}

  std::size_t between(std::size_t least, std::size_t most) { return least + (engine_() % (most - least + 1)); }
  bool one_in(std::size_t count) { return between(1, count) == 1; }
  auto one_of(const auto& items) { return items[between(0, items.size() - 1)]; }

  // Different ones, in any order.
  template <class T>
  std::vector<T> some_of(std::vector<T> items, std::size_t least, std::size_t most) {
    const std::size_t count = std::min(between(least, most), items.size());
    for (std::size_t i = 0; i < count; ++i) std::swap(items[i], items[between(i, items.size() - 1)]);
    items.resize(count);
    return items;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace paddock

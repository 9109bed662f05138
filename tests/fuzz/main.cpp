// One program holds every target: `fuzzers --target=NAME [libFuzzer's options]`. With no target it lists them.
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <random>
#include <span>
#include <string>

#include "tests/fuzz/target.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace paddock::fuzz {
namespace {

auto& targets() {
  static std::map<std::string_view, void (*)(std::string_view)> all;
  return all;
}

void (*chosen)(std::string_view) = nullptr;

}  // namespace

Target::Target(std::string_view name, void (*take)(std::string_view)) { targets()[name] = take; }

void require(bool holds, std::source_location where) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: this input breaks the property\n", where.file_name(), where.line());
  std::abort();
}

}  // namespace paddock::fuzz

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  using namespace paddock::fuzz;
  for (const auto& [name, take] : targets()) {
    if (*count > 1 && (*arguments)[1] == fmt::format("--target={}", name)) chosen = take;
  }
  if (chosen != nullptr) return 0;
  for (const auto& [name, take] : targets()) fmt::print("{}\n", name);
  std::exit(*count > 1 ? 2 : 0);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  paddock::fuzz::chosen({reinterpret_cast<const char*>(data), size});
  return 0;
}

// Now and then it repeats a short piece many times. libFuzzer's own steps are too small to reach deep recursion, or
// time and memory that grow faster than the input.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  std::minstd_rand random{seed};
  if (size == 0 || size >= max_size || random() % 200 != 0)
    return LLVMFuzzerMutate(data, size, std::min(size + 256, max_size));
  const std::size_t start = random() % size;
  const std::size_t length = 1 + (random() % std::min<std::size_t>(size - start, random() % 2 == 0 ? 4 : 64));
  const std::size_t added = (max_size - size) / length * length;
  std::memmove(data + start + added, data + start, size - start);
  for (std::size_t at = added; at-- > 0;) data[start + at] = data[start + at + length];
  return size + added;
}

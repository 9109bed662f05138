#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>
#include <vector>

// One line of a case list, parsed. Its views point into the line.
namespace paddock::tensor {

inline constexpr std::size_t max_line_bytes = 65536;

struct Value {
  enum class Kind : std::uint8_t { integer, real, string, constant, dtype, place, tensor, list, tuple, slice, complex };

  Kind kind;
  std::string_view text;     // As typed. A tensor's is its dtype, and a string's has no quotes.
  std::string_view wrapper;  // The name before the bracket: `Dtype`, `list`, or the `X.Size` around a tensor's shape.
  std::string_view keyword;
  std::size_t parts = 0;  // How many values it holds: items, or a tensor's dimensions. They follow it.
};

// Flat, so that a million lines are parsed into the same memory.
struct Call {
  std::string_view api;
  std::vector<Value> values;
};

struct Mistake {
  std::size_t offset;  // In bytes.
  std::string message;
  std::string hint;
};

std::expected<void, Mistake> parse_call(std::string_view line, Call& call);

}  // namespace paddock::tensor

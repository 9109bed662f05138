#pragma once

#include <functional>

#include "base/json.hpp"
#include "base/text/diagnostic.hpp"
#include "base/text/text.hpp"

// Lists of one-line calls to a tensor library's operators.
namespace paddock::tensor {

inline constexpr std::size_t max_list_bytes = std::size_t{1} << 30;  // For each file.

struct Variants {
  bool zero_size = false;
  bool zero_dim = false;
};

// "zero-size, zero-dim", either, or nothing.
Result<Variants> parse_variants(std::string_view text);

// Gives each case of the files once, in its canonical spelling: the listed ones, and then the variants that are not
// among them. If any line is bad it gives none, and the error holds the rendered diagnostics.
using CaseSink = std::function<void(std::string_view line, bool is_derived)>;
Result<> read_cases(std::span<const SourceFile> files, Variants variants, const CaseSink& sink);

// The text before a case's first bracket.
std::string_view operator_of(std::string_view line);

// One case, as the `call` that the Python worker takes.
Result<Json> describe_call(std::string_view line);

}  // namespace paddock::tensor

#include "workflows/tensor/cases.hpp"

#include <cstdio>

#include "app/commands.hpp"
#include "app/exit.hpp"

namespace paddock::app {

int list_cases(const std::vector<fs::path>& files, const std::string& derive) {
  const auto variants = tensor::parse_variants(derive);
  if (!variants) return complain(variants.error());
  std::vector<SourceFile> sources;
  for (const auto& file : files) {
    auto text = read_file(file, tensor::max_list_bytes);
    if (!text) return complain(text.error());
    sources.push_back({file.string(), std::move(*text)});
  }
  const bool wants_derived = variants->zero_size || variants->zero_dim;
  bool has_cases = false;
  const auto read = tensor::read_cases(sources, *variants, [&](std::string_view line, bool is_derived) {
    has_cases = true;
    if (is_derived != wants_derived) return;
    std::fwrite(line.data(), 1, line.size(), stdout);
    std::fputc('\n', stdout);
  });
  if (!read) return complain(read.error(), finding);
  if (!has_cases) return complain({"there is no case in these files"}, finding);
  // A reader such as `head` may leave early.
  if (std::fflush(stdout) != 0 && errno != EPIPE) return complain(system_failure("write the cases").error());
  return success;
}

}  // namespace paddock::app

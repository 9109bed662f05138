#include "workflows/model/filter.hpp"

#include <re2/re2.h>

#include "base/text/unicode.hpp"

namespace paddock::workflows {
namespace {

constexpr std::size_t max_bytes = 4096;

std::string to_regex(std::string_view pattern) {
  std::string regex = "(?s)";
  char quantifier = '*';  // Of the last element; the start, like a star, has nothing to repeat.
  bool starts_segment = true;
  while (!pattern.empty()) {
    auto taken = first_characters(pattern, 1);
    if (taken == "?" || taken == "+") {
      if (quantifier == '\0') {
        regex += quantifier = taken[0];
      } else if (quantifier != '*' && quantifier != taken[0]) {
        regex.back() = quantifier = '*';
      }
    } else if (starts_segment && pattern.starts_with("**/")) {  // Also matches no folder at all.
      taken = pattern.substr(0, 3);
      regex += "(?:.*/)?";
      quantifier = '*';
    } else if (taken == "*") {
      taken = pattern.substr(0, pattern.find_first_not_of('*'));
      regex += taken.size() > 1 ? ".*" : "[^/]*";
      quantifier = '*';
    } else if (taken == "[") {
      taken = pattern.substr(0, std::min(pattern.find(']'), pattern.size() - 1) + 1);
      regex += taken;
      quantifier = '\0';
    } else {
      const bool escapes = taken == "\\" && pattern.size() > 1;
      if (escapes) taken = first_characters(pattern, 2);
      regex += RE2::QuoteMeta(std::string{taken.substr(escapes ? 1 : 0)});
      quantifier = '\0';
    }
    starts_segment = taken.ends_with('/');
    pattern.remove_prefix(taken.size());
  }
  return regex;
}

}  // namespace

Filter::Filter(const Strings& patterns) {
  for (const auto& pattern : patterns) {
    if (pattern.size() <= max_bytes) patterns_.push_back(compile(pattern));
  }
}

Filter::Pattern Filter::compile(std::string_view pattern) {
  const bool excludes = pattern.starts_with('!');
  return {std::make_shared<const RE2>(to_regex(pattern.substr(excludes ? 1 : 0)), RE2::Quiet), excludes};
}

Result<> Filter::check(std::string_view pattern) {
  if (pattern.size() > max_bytes) return fail("the pattern is longer than {} bytes", max_bytes);
  if (pattern.contains('[') && !compile(pattern).regex->ok())
    return fail("{} is not a valid pattern", quote(abbreviate(pattern)));
  return {};
}

bool Filter::matches(std::string_view text) const {
  for (auto i = patterns_.size(); i-- > 0;) {
    if (RE2::FullMatch({text.data(), text.size()}, *patterns_[i].regex)) return !patterns_[i].excludes;
  }
  return false;
}

}  // namespace paddock::workflows

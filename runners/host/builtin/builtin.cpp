#include "runners/host/builtin/builtin.hpp"

#include <charconv>

namespace paddock::host {

std::string Invocation::text(std::string_view name, std::string otherwise) const {
  std::string given{trim(text_at(inputs, {name}))};
  return given.empty() ? std::move(otherwise) : std::move(given);
}

Result<bool> Invocation::flag(std::string_view name, bool otherwise) const {
  const std::string given = ascii_lower(text(name, otherwise ? "true" : "false"));
  if (given != "true" && given != "false") return fail("{} must be true or false, not {}", name, quote(given));
  return given == "true";
}

Result<int> Invocation::number(std::string_view name, int otherwise) const {
  const std::string given = text(name, std::to_string(otherwise));
  int value = -1;
  const auto [end, error] = std::from_chars(given.data(), given.data() + given.size(), value);
  if (end != given.data() + given.size() || value < 0) return fail("{} must be 0 or more, not {}", name, quote(given));
  return value;
}

Result<double> Invocation::decimal(std::string_view name, double otherwise, std::pair<double, double> range) const {
  const std::string given = text(name, std::to_string(otherwise));
  double value = -1;
  const auto* end = std::from_chars(given.data(), given.data() + given.size(), value).ptr;
  if (end == given.data() + given.size() && value >= range.first && value <= range.second) return value;
  return fail("{} must be a plain number from {} to {}, not {}", name, range.first, range.second, quote(given));
}

Builtin find_builtin(workflows::ActionRef::Kind kind) {
  using Kind = workflows::ActionRef::Kind;
  switch (kind) {
    case Kind::checkout: return checkout;
    case Kind::upload_artifact: return upload_artifact;
    case Kind::download_artifact: return download_artifact;
    case Kind::cache: return restore_and_save_cache;
    case Kind::cache_restore: return restore_cache;
    case Kind::cache_save: return save_cache;
    case Kind::test: return run_tests;
    case Kind::results: return read_results;
    case Kind::coverage: return report_coverage;
    case Kind::benchmark: return run_benchmarks;
    case Kind::local:
    case Kind::image:
    case Kind::remote: break;
  }
  return nullptr;
}

}  // namespace paddock::host

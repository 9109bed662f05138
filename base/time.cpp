#include "base/time.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>

namespace paddock {
namespace {

Time from_fields(std::tm fields) { return Time{std::chrono::seconds{timegm(&fields)}}; }

}  // namespace

Time now() { return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()); }

std::string format_iso_time(Time time) {
  return fmt::format("{:%FT%T}Z",
                     fmt::gmtime(std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count()));
}

Time parse_iso_time(const std::string& text) {
  std::tm fields{};
  if (strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &fields) == nullptr) return {};
  std::tm zone{};
  if (const auto start = text.find_first_of("Z+-", 19); start != std::string::npos) strptime(&text[start], "%z", &zone);
  return from_fields(fields) - std::chrono::seconds{zone.tm_gmtoff};
}

Time parse_http_time(const std::string& text) {
  std::tm fields{};
  return strptime(text.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &fields) == nullptr ? Time{} : from_fields(fields);
}

std::string format_duration(Duration duration) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(duration).count();
  if (seconds >= 7200) return fmt::format("{} hours", seconds / 3600);
  if (seconds >= 120) return fmt::format("{} minutes", seconds / 60);
  return fmt::format("{} second{}", seconds, seconds == 1 ? "" : "s");
}

Duration backoff(int failures, Duration longest) {
  return std::min<Duration>(500ms * (1 << std::clamp(failures, 0, 20)), longest);
}

}  // namespace paddock

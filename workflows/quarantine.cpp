#include "workflows/quarantine.hpp"

#include <fnmatch.h>

#include "base/text/unicode.hpp"

namespace paddock::workflows {
namespace {

std::string read_day(yaml::Reader& reader, const yaml::Node* node) {
  const auto day = reader.string(node);
  if (day && format_iso_time(parse_iso_time(*day + "T00:00:00Z")) != *day + "T00:00:00Z")
    reader.error(*node, quote(abbreviate(*day)) + " is not a date", "write it like 2027-03-31");
  return day.value_or("");
}

}  // namespace

bool QuarantineEntry::covers(std::string_view name, std::string_view kind) const {
  if (!device.empty() && device != kind) return false;
  // Names are full of brackets, which must stand for themselves.
  std::string escaped;
  for (const char c : pattern) escaped += c == '[' || c == '?' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return ::fnmatch(escaped.c_str(), std::string{name}.c_str(), 0) == 0;
}

Quarantine read_quarantine(yaml::Reader& reader, const yaml::Node* list) {
  Quarantine entries;
  for (const auto* item : reader.list(list)) {
    if (item->is_scalar()) {
      reader.error(*item, "a quarantined case needs an owner and an expiry",
                   "write it like {case: NAME, owner: alice, expires: 2027-03-31}");
      continue;
    }
    const auto* fields = reader.mapping(item, {"case", "owner", "expires", "device", "reason"});
    const auto text = [&](std::string_view key, std::string_view example) {
      const auto* node = reader.required(fields, key, example);
      const auto value = reader.string(node);
      if (value && trim(*value).empty())
        reader.error(*node, fmt::format("{} is empty", key), fmt::format("write it like {}", example));
      return std::string{trim(value.value_or(""))};
    };
    const auto* expires = reader.required(fields, "expires", "expires: 2027-03-31");
    QuarantineEntry entry{text("case", "case: tests/test_add.py::test_empty"), text("owner", "owner: alice"),
                          read_day(reader, expires),
                          reader.choice(yaml::child(fields, "device"), {"cpu", "gpu", "xpu", "npu"}).value_or("")};
    if (!entry.expires.empty() && entry.has_expired(now()))
      reader.warning(*expires, "this quarantine has expired, so the case's failures count again",
                     "remove the entry, or give it a later date");
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace paddock::workflows

#include "app/api/call.hpp"

#include <fmt/ranges.h>

#include <charconv>

#include "base/net/url.hpp"

namespace paddock::app::api {

std::optional<std::int64_t> parse_number(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

net::Response json_response(const Json& value, int status) {
  return {.status = status, .headers = {{"content-type", "application/json"}}, .body = dump_json(value) + "\n"};
}

bool Call::is_operator() const {
  return site.server != nullptr && (person.is_host || person.is_among(site.server->options.operators));
}

const db::Repository* Call::find_readable(db::Id id) const {
  const auto found = std::ranges::find(readable, id, [](const Readable& each) { return each.repository.id; });
  return found == readable.end() ? nullptr : &found->repository;
}

std::string Call::text(std::string_view name) const { return net::form_field(query, name).value_or(""); }

Result<std::int64_t> Call::number(std::string_view name, std::int64_t otherwise, std::int64_t least,
                                  std::int64_t most) const {
  const std::string given = text(name);
  if (given.empty()) return otherwise;
  if (const auto value = parse_number(given); value && *value >= least && *value <= most) return *value;
  const bool is_bounded = most < std::numeric_limits<std::int64_t>::max();
  return fail("`{}` takes a whole number from {}{}", name, least, is_bounded ? fmt::format(" to {}", most) : "");
}

Result<std::string> Call::choice(std::string_view name, std::span<const std::string_view> choices) const {
  std::string given = text(name);
  if (given.empty() || std::ranges::count(choices, given) > 0) return given;
  return fail("`{}` takes one of: {}", name, fmt::join(choices, ", "));
}

Result<> Call::expect_body(const Json& example) const {
  for (const auto& [name, value] : body.items()) {
    if (!example.contains(name))
      return fail("{} is not known here; the body is like {}", quote(name), dump_json(example));
    if (std::string_view{value.type_name()} != example[name].type_name())
      return fail("`{}` must be like {}", name, dump_json(example[name]));
  }
  return {};
}

}  // namespace paddock::app::api

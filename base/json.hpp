#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace paddock {

// Keys keep their order, which matrix job names and toJSON() show.
using Json = nlohmann::ordered_json;

Result<Json> parse_json(std::string_view text);

// Bytes that are not UTF-8 become U+FFFD.
std::string dump_json(const Json& value, int indent = -1);

// Readers for other people's JSON, where any level may be missing or null. They give null, "" or 0 then.
using JsonPath = std::initializer_list<std::string_view>;
const Json& json_at(const Json& root, JsonPath path);
std::string text_at(const Json& root, JsonPath path);
std::int64_t number_at(const Json& root, JsonPath path);

}  // namespace paddock

// Makes a struct convertible to and from Json. Missing members keep their defaults. As templates, these are compiled
// only where they are used, and not in every source that sees the struct.
#define PADDOCK_JSON(Type, ...)                                               \
  template <std::same_as<::paddock::Json> Value>                              \
  friend void to_json(Value& nlohmann_json_j, const Type& nlohmann_json_t) {  \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))  \
  }                                                                           \
  template <std::same_as<::paddock::Json> Value>                              \
  friend void from_json(const Value& json, Type& value) {                     \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(PADDOCK_JSON_READ, __VA_ARGS__)) \
  }
#define PADDOCK_JSON_READ(member) \
  if (const auto found = json.find(#member); found != json.end()) found->get_to(value.member);

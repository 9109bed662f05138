#include "runners/protocol/messages.hpp"

#include "base/json_room.hpp"

namespace paddock::protocol {
namespace {

template <std::size_t index = 0>
Result<Message> of_type(std::string_view type, const Json& fields) {
  if constexpr (index == std::variant_size_v<Message>) {
    return fail("a message of the unknown type {}", quote(utf8_head(type, 40)));
  } else {
    using Type = std::variant_alternative_t<index, Message>;
    if (type == Type::type) return Message{fields.get<Type>()};
    return of_type<index + 1>(type, fields);
  }
}

}  // namespace

std::string describe(const Cards& cards) {
  Strings names;
  for (const auto& card : cards) names.push_back(fmt::format("{} {}", card.kind, card.index));
  return names.empty() ? "no card" : join(names, ", ");
}

// One line of JSON, and then any bytes.
std::string encode(const Message& message) {
  const auto write = [](const auto& fields) {
    Json object = Json::object();
    make_room(object, 16);
    to_json(object, fields);
    std::string text = fmt::format("{{\"type\":\"{}\",\"fields\":{}}}\n", fields.type, dump_json(object));
    if constexpr (requires { fields.bytes; }) text += fields.bytes;
    return text;
  };
  return std::visit(write, message);
}

Result<Message> decode(std::string_view bytes) try {
  const auto line_end = bytes.find('\n');
  if (line_end == std::string_view::npos) return fail("a message with no end");
  TRY_SET(const Json json, parse_json(bytes.substr(0, line_end)));
  TRY_SET(Message message, of_type(text_at(json, {"type"}), json_at(json, {"fields"})));
  const auto take_bytes = [&](auto& fields) {
    if constexpr (requires { fields.bytes; }) fields.bytes = bytes.substr(line_end + 1);
  };
  std::visit(take_bytes, message);
  return message;
} catch (const Json::exception& error) {
  return fail("a malformed message: {}", error.what());
}

}  // namespace paddock::protocol

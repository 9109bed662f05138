#include "runners/protocol/messages.hpp"

#include "tests/fuzz/target.hpp"

namespace paddock::fuzz {
namespace {

void take_message(std::string_view bytes) {
  const auto message = protocol::decode(bytes);
  if (!message) return require(message.error().message.size() < 1000);
  const std::string encoded = protocol::encode(*message);
  const auto again = protocol::decode(encoded);
  require(again && again->index() == message->index() && protocol::encode(*again) == encoded);
}

const Target messages{"messages", take_message};

}  // namespace
}  // namespace paddock::fuzz

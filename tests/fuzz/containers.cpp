// A container's image, and on the next line its options, as a fork's job asks for them. No engine is called.
#include "runners/host/containers/rules.hpp"
#include "tests/fuzz/target.hpp"

namespace paddock::fuzz {
namespace {

void take_container(std::string_view text) {
  const std::string image{text.substr(0, text.find('\n'))};
  const auto granted = containers::grant({.image = image, .options = std::string{text.substr(image.size())}},
                                         {.id = "1", .fork = true}, {"/nonexistent"});
  if (!granted) return;
  require(!granted->image.starts_with('-') && granted->image.contains('/'));
  for (const std::string& option : granted->options) {
    require(option.starts_with("--") && !option.contains('\n'));
    if (option.starts_with("--publish")) require(option.starts_with("--publish=127.0.0.1:"));
    if (!option.starts_with("--mount")) continue;
    require(option.starts_with("--mount=type=volume,"));
    const std::string from_target = option.substr(option.find(",target=") + std::string_view{",target="}.size());
    const fs::path target = fs::path{from_target.substr(0, from_target.find(','))}.lexically_normal();
    require(target != "/" && !is_within(target, "/proc") && !is_within(target, "/sys"));
  }
}

const Target container_options{"containers", take_container};

}  // namespace
}  // namespace paddock::fuzz

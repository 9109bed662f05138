// An input holds a tool's answers in the order of the calls, parted by form feeds. A leading ! is exit code 1.
#include "runners/host/devices/vendor.hpp"
#include "tests/fuzz/target.hpp"

namespace paddock {
namespace {

std::string_view answers;

}  // namespace

// The linker takes this in place of the real one, so no process starts.
Result<Captured> capture(Launch /*launch*/, Duration /*limit*/) {
  const std::string_view answer = answers.substr(0, answers.find('\f'));
  answers.remove_prefix(std::min(answer.size() + 1, answers.size()));
  return answer.starts_with('!') ? Captured{1, std::string{answer.substr(1)}} : Captured{0, std::string{answer}};
}

namespace fuzz {
namespace {

template <devices::Vendor (*vendor)()>
void take_answers(std::string_view input) {
  static const devices::Probe probe{
      .environment = {}, .root = "/nonexistent", .wants_holders = [](const devices::Device&) { return true; }};
  answers = input;
  devices::Findings found;
  if (const auto outcome = vendor().find({"tool", probe}, found); !outcome)
    return require(!outcome.error().message.empty());
  for (const auto& device : found.devices) {
    require(device.index >= 0 && device.memory_mib >= 0 && device.used_mib >= 0);
    require(device.system_mib >= 0 && device.system_mib <= device.used_mib);
    // A sandbox is shown these.
    for (const auto& node : device.nodes) require(is_within(node.lexically_normal(), probe.root / "dev"));
  }
}

const Target nvidia{"nvidia", take_answers<devices::nvidia>};
const Target ascend{"ascend", take_answers<devices::ascend>};
const Target kunlunxin{"kunlunxin", take_answers<devices::kunlunxin>};

}  // namespace
}  // namespace fuzz
}  // namespace paddock

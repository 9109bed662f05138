#include "runners/protocol/cases.hpp"

#include <bit>
#include <cstring>

#include "base/crypto.hpp"

namespace paddock::protocol {

static_assert(std::endian::native == std::endian::little, "keys are sent and stored as they lie in memory");

CaseKey key_of(std::string_view name) { return unpack_keys(sha256(name)).front(); }

std::string pack_keys(std::span<const CaseKey> keys) {
  return {reinterpret_cast<const char*>(keys.data()), keys.size_bytes()};
}

std::vector<CaseKey> unpack_keys(std::string_view bytes) {
  std::vector<CaseKey> keys(bytes.size() / sizeof(CaseKey));
  if (!keys.empty()) std::memcpy(keys.data(), bytes.data(), keys.size() * sizeof(CaseKey));
  return keys;
}

}  // namespace paddock::protocol

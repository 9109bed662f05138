#include "base/net/peer.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <fstream>
#include <sstream>

namespace paddock::net {
namespace {

// One end of a connection, as each of the kernel's two tables spells it. An IPv6 socket can reach an IPv4 address.
struct End {
  std::string in_v4_table;
  std::string in_v6_table;
};

End end_of(int socket, decltype(&::getsockname) ask) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (ask(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0) return {};
  if (address.ss_family == AF_INET) {
    const auto& v4 = reinterpret_cast<const sockaddr_in&>(address);
    const std::string text = fmt::format("{:08X}:{:04X}", v4.sin_addr.s_addr, ntohs(v4.sin_port));
    return {text, fmt::format("{:024X}{}", htonl(0xffff), text)};
  }
  const auto& v6 = reinterpret_cast<const sockaddr_in6&>(address);
  std::string text;
  for (const std::uint32_t word : v6.sin6_addr.s6_addr32) text += fmt::format("{:08X}", word);
  return {.in_v6_table = fmt::format("{}:{:04X}", text, ntohs(v6.sin6_port))};
}

std::optional<uid_t> find_owner(const char* table, const std::string& from, const std::string& to) {
  const std::string ends = fmt::format(": {} {} ", from, to);
  std::ifstream lines{table};
  for (std::string line; !from.empty() && !to.empty() && std::getline(lines, line);) {
    const auto at = line.find(ends);
    if (at == std::string::npos) continue;
    std::string skipped;
    uid_t user = 0;
    ino_t inode = 0;
    std::istringstream{line.substr(at + ends.size())} >> skipped >> skipped >> skipped >> skipped >> user >> skipped >>
        inode;
    if (inode != 0) return user;  // A closed socket has none, and may be listed as root's.
  }
  return std::nullopt;
}

}  // namespace

std::optional<uid_t> user_at_other_end(int socket) {
  const End ours = end_of(socket, ::getsockname);
  const End theirs = end_of(socket, ::getpeername);
  // A reading can miss a line while other sockets come and go.
  for (int reading = 0; reading < 3; ++reading) {
    if (const auto user = find_owner("/proc/net/tcp", theirs.in_v4_table, ours.in_v4_table)) return user;
    if (const auto user = find_owner("/proc/net/tcp6", theirs.in_v6_table, ours.in_v6_table)) return user;
  }
  return std::nullopt;
}

}  // namespace paddock::net

#include "runners/host/containers/link.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstring>

namespace paddock::containers {
namespace {

constexpr std::size_t max_descriptors = 2;
constexpr std::uint32_t max_body_bytes = 32 << 20;

// A parcel starts with its body's size, and the descriptors travel with that.
struct Head {
  std::uint32_t size = 0;
  iovec data{&size, sizeof size};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(max_descriptors * sizeof(int))> control{};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

// An address holds only 107 bytes, so it goes by way of an open folder.
Result<File> open_socket(const fs::path& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  TRY_SET(const File folder, File::open(path.parent_path(), O_PATH | O_DIRECTORY));
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}/{}", folder.descriptor(), path.filename().string())
      .copy(address.sun_path, sizeof address.sun_path - 1);
  File socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  if (attach(socket.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return system_failure("open the socket " + path.string());
  return socket;
}

}  // namespace

Result<File> listen_at(const fs::path& path) {
  TRY_SET(File socket, open_socket(path, ::bind));
  fs::permissions(path, fs::perms::all);
  if (::listen(socket.descriptor(), 8) != 0) return system_failure("listen");
  return socket;
}

Result<File> connect_to(const fs::path& path) { return open_socket(path, ::connect); }

Result<File> accept_from(const File& listener) {
  File socket{::accept4(listener.descriptor(), nullptr, nullptr, SOCK_CLOEXEC)};
  if (socket.descriptor() < 0) return system_failure("accept a connection");
  const timeval patience{.tv_sec = 20};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    ::setsockopt(socket.descriptor(), SOL_SOCKET, option, &patience, sizeof patience);
  return socket;
}

Result<> send_parcel(const File& socket, const Json& body, const std::vector<int>& descriptors) {
  const std::string text = dump_json(body);
  Head head;
  head.size = text.size();
  const std::size_t bytes = std::min(descriptors.size(), max_descriptors) * sizeof(int);
  head.message.msg_controllen = bytes == 0 ? 0 : CMSG_SPACE(bytes);
  if (cmsghdr* rights = CMSG_FIRSTHDR(&head.message)) {
    *rights = {.cmsg_len = CMSG_LEN(bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(rights), descriptors.data(), bytes);
  }
  if (::sendmsg(socket.descriptor(), &head.message, MSG_NOSIGNAL) != sizeof head.size)
    return system_failure("send a message");
  return socket.write(text);
}

Result<Parcel> receive_parcel(const File& socket) {
  Head head;
  const auto count = ::recvmsg(socket.descriptor(), &head.message, MSG_WAITALL | MSG_CMSG_CLOEXEC);
  Parcel parcel;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&head.message);
      count > 0 && rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    std::vector<int> descriptors((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    std::memcpy(descriptors.data(), CMSG_DATA(rights), descriptors.size() * sizeof(int));
    for (const int descriptor : descriptors) parcel.files.emplace_back(descriptor);
  }
  if (count != sizeof head.size || head.size > max_body_bytes) return fail("the other end has gone");
  std::string text(head.size, '\0');
  if (::recv(socket.descriptor(), text.data(), text.size(), MSG_WAITALL) != std::ssize(text))
    return fail("the other end has gone");
  TRY_SET(parcel.body, parse_json(text));
  return parcel;
}

bool is_readable(const File& file, int wait_milliseconds) {
  pollfd source{file.descriptor(), POLLIN};
  return ::poll(&source, 1, wait_milliseconds) > 0;
}

}  // namespace paddock::containers

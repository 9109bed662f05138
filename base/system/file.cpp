#include "base/system/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>

#include "base/crypto.hpp"

namespace paddock {

std::unexpected<Error> system_failure(std::string_view doing) {
  return fail("cannot {}: {}", doing, std::generic_category().message(errno));
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Result<File> File::open(const fs::path& path, int flags, int mode) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor < 0) return system_failure("open " + path.string());
  return File{descriptor};
}

std::int64_t File::size() const {
  struct stat status{};
  return ::fstat(descriptor_, &status) == 0 ? status.st_size : 0;
}

Result<std::string> File::read_at(std::int64_t offset, std::size_t most) const {
  std::string bytes(most, '\0');
  const auto count = ::pread(descriptor_, bytes.data(), most, offset);
  if (count < 0) return system_failure("read a file");
  bytes.resize(count);
  return bytes;
}

Result<> File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return system_failure("write");
    if (count > 0) bytes.remove_prefix(count);
  }
  return {};
}

Result<> File::sync() const {
  if (::fdatasync(descriptor_) != 0) return system_failure("write to the disk");
  return {};
}

Result<std::string_view> append_from(const fs::path& path, std::int64_t offset, std::string_view bytes) {
  TRY_SET(const File file, File::open(path, O_WRONLY | O_CREAT | O_APPEND));
  if (offset < 0 || offset > file.size()) return fail("{} would have a gap", path.filename().string());
  bytes.remove_prefix(std::min<std::size_t>(file.size() - offset, bytes.size()));
  TRY(file.write(bytes));
  return bytes;
}

Result<std::string> read_file(const fs::path& path, std::size_t limit) {
  TRY_SET(const File file, File::open(path, O_RDONLY));
  const auto too_large = [&] {
    constexpr std::array units{"bytes", "KiB", "MiB", "GiB"};
    const std::size_t unit = std::min<std::size_t>(std::countr_zero(limit) / 10, units.size() - 1);
    return fail("{} is larger than {} {}", path.string(), limit >> (unit * 10), units.at(unit));
  };
  std::string bytes;
  std::array<char, 65536> block;
  while (const auto count = ::read(file.descriptor(), block.data(), block.size())) {
    if (count < 0) return system_failure("read " + path.string());
    // Small files, and those with no size such as pipes, are simply read.
    if (bytes.empty() && std::cmp_equal(count, block.size()) && std::cmp_greater(file.size(), limit))
      return too_large();
    bytes.append(block.data(), count);
    if (bytes.size() > limit) return too_large();
  }
  return bytes;
}

Result<> write_file(const fs::path& path, std::string_view bytes) {
  TRY_SET(const File file, File::open(path, O_WRONLY | O_CREAT | O_TRUNC));
  return file.write(bytes);
}

Result<std::string> sha256_of_file(const fs::path& path) {
  TRY_SET(const File file, File::open(path, O_RDONLY));
  Sha256 hash;
  for (std::int64_t offset = 0;;) {
    TRY_SET(const std::string block, file.read_at(offset, 256 << 10));
    if (block.empty()) return hex(hash.finish());
    hash.add(block);
    offset += std::ssize(block);
  }
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

Result<> remove_tree(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return {};
  for (fs::recursive_directory_iterator entry{path, error}, end; entry != end; entry.increment(error)) {
    if (fs::is_directory(entry->symlink_status(error))) fs::permissions(*entry, fs::perms::owner_all, error);
  }
  fs::remove_all(path, error);
  if (error) return fail("cannot remove {}: {}", path.string(), error.message());
  return {};
}

Result<> make_private_folder(const fs::path& path) {
  std::error_code error;
  if (fs::create_directories(path, error)) fs::permissions(path, fs::perms::owner_all, error);
  if (error) return fail("cannot make the folder {}: {}", path.string(), error.message());
  return {};
}

Result<File> claim_folder(const fs::path& path) {
  TRY(make_private_folder(path));
  TRY_SET(File folder, File::open(path, O_RDONLY | O_DIRECTORY));
  if (::flock(folder.descriptor(), LOCK_EX | LOCK_NB) != 0) {
    return fail("another paddock is using {}; stop it, or choose another folder", path.string());
  }
  return folder;
}

}  // namespace paddock

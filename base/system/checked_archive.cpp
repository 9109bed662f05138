#include "base/system/checked_archive.hpp"

#include <fcntl.h>

#include "base/crypto.hpp"
#include "base/system/archive.hpp"
#include "base/system/handover.hpp"

namespace paddock {
namespace {

constexpr std::string_view frame_start{"\x50\x2a\x4d\x18\x20\0\0\0", 8};  // Skippable, with 32 bytes.
constexpr std::int64_t frame_bytes = 40;
constexpr int quick_compression = 3;

Result<> write_with_sum(const fs::path& folder, const File& file) {
  std::vector<ArchiveEntry> entries;
  for (const auto& entry : fs::recursive_directory_iterator{folder})
    entries.push_back({entry, entry.path().lexically_relative(folder)});
  Sha256 sum;
  TRY(write_archive(entries, quick_compression, [&](std::string_view bytes) {
    sum.add(bytes);
    return file.write(bytes);
  }));
  TRY(file.write(std::string{frame_start} + sum.finish()));
  return file.sync();
}

ByteSource first_bytes(const File& file, std::int64_t count) {
  return [&file, count, offset = std::int64_t{0}]() mutable {
    auto block = file.read_at(offset, std::min<std::int64_t>(count - offset, 1 << 20));
    if (block) offset += std::ssize(*block);
    return block;
  };
}

}  // namespace

Result<> write_checked_archive(const fs::path& folder, const fs::path& archive) {
  const fs::path draft = fmt::format("{}.{}.partial", archive.string(), random_token().substr(0, 8));
  TRY_SET(const File file, File::open(draft, O_WRONLY | O_CREAT | O_EXCL, 0600));
  auto written = write_with_sum(folder, file);
  if (written) written = move_to_new_name(draft, archive);
  fs::remove(draft);
  return written;
}

Result<> extract_checked_archive(const fs::path& archive, const fs::path& folder) {
  TRY_SET(const File file, File::open(archive, O_RDONLY));
  const std::int64_t length = std::max<std::int64_t>(file.size() - frame_bytes, 0);
  TRY_SET(const std::string frame, file.read_at(length, frame_bytes));
  if (!frame.starts_with(frame_start)) return fail("{} is cut short, or is no backup", archive.string());
  Sha256 sum;
  for (const ByteSource next = first_bytes(file, length);;) {
    TRY_SET(const std::string block, next());
    if (block.empty()) break;
    sum.add(block);
  }
  if (frame.substr(frame_start.size()) != sum.finish())
    return fail("{} is damaged: its sum is wrong", archive.string());
  return extract_archive(first_bytes(file, length), [&](const std::string& name) { return Destination{folder, name}; });
}

}  // namespace paddock

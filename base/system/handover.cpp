#include "base/system/handover.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace paddock {

Result<> write_new_file(const fs::path& path, std::string_view bytes, int mode) {
  TRY_SET(const File file, File::open(path, O_WRONLY | O_CREAT | O_EXCL, mode));
  TRY(file.write(bytes));
  return file.sync();
}

Result<> move_to_new_name(const fs::path& file, const fs::path& name) {
  if (::link(file.c_str(), name.c_str()) != 0) return system_failure("create " + name.string());
  fs::remove(file);
  return {};
}

Result<> give_to_owner_of(const fs::path& folder, const fs::path& made) {
  struct stat owner{};
  if (::stat(folder.c_str(), &owner) != 0) return system_failure("read " + folder.string());
  if (::geteuid() != 0 || owner.st_uid == 0) return {};
  if (fs::is_directory(fs::symlink_status(made))) {
    for (const auto& entry : fs::directory_iterator{made}) TRY(give_to_owner_of(folder, entry));
  }
  if (::lchown(made.c_str(), owner.st_uid, owner.st_gid) != 0) return system_failure("give away " + made.string());
  return {};
}

}  // namespace paddock

#pragma once

#include "base/system/file.hpp"

// Putting files in place for a service, with no harm to what is there.
namespace paddock {

// These two fail where the name is taken.
Result<> write_new_file(const fs::path& path, std::string_view bytes, int mode);
Result<> move_to_new_name(const fs::path& file, const fs::path& name);

// What root makes in another user's folder would be of no use to that user. This gives them a file, or a whole tree.
Result<> give_to_owner_of(const fs::path& folder, const fs::path& made);

}  // namespace paddock

#pragma once

#include "base/system/file.hpp"

// A folder as a .tar.zst that ends with its own SHA-256, in a frame that other readers skip.
namespace paddock {

// The file appears only once it is whole, and only its owner can read it.
Result<> write_checked_archive(const fs::path& folder, const fs::path& archive);

// Writes nothing unless the sum is right. As with extract_archive(), the working folder changes.
Result<> extract_checked_archive(const fs::path& archive, const fs::path& folder);

}  // namespace paddock

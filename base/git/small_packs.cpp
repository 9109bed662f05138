#include "base/git/small_packs.hpp"

namespace paddock::git {
namespace {

constexpr std::uintmax_t most_objects = 200;

// An index has a fixed part, and a hash, a checksum and an offset for each object.
constexpr std::uintmax_t most_index_bytes = 1072 + most_objects * 28;

struct Copying {
  Odb from;
  Odb to;
};

int copy_object(const git_oid* id, void* payload) {
  const auto& [from, to] = *static_cast<Copying*>(payload);
  Handle<git_odb_object, git_odb_object_free> object;
  if (const int code = git_odb_read(object.out(), from, id); code < 0) return code;
  git_oid written;
  return git_odb_write(&written, to, git_odb_object_data(object), git_odb_object_size(object),
                       git_odb_object_type(object));
}

}  // namespace

std::set<fs::path> pack_indexes_of(git_repository* repository) {
  std::set<fs::path> indexes;
  std::error_code none;
  for (const auto& entry : fs::directory_iterator{fs::path{git_repository_path(repository)} / "objects/pack", none}) {
    if (entry.path().extension() == ".idx") indexes.insert(entry);
  }
  return indexes;
}

Result<> unpack_if_small(const fs::path& index) {
  if (fs::file_size(index) > most_index_bytes) return {};
  Copying copying;
  git_odb_backend* backend = nullptr;
  TRY(check(git_odb_new(copying.from.out())));
  TRY(check(git_odb_backend_one_pack(&backend, index.c_str())));
  TRY(check(git_odb_add_backend(copying.from, backend, 1)));
  // With the loose objects alone, as a database that has an object already writes nothing.
  TRY(check(git_odb_new(copying.to.out())));
  // A power cut could leave an empty file, which counts as its object, so that no fetch would bring that again.
  constexpr int with_fsync = 1;
  TRY(check(git_odb_backend_loose(&backend, index.parent_path().parent_path().c_str(), -1, with_fsync, 0, 0)));
  TRY(check(git_odb_add_backend(copying.to, backend, 1)));
  TRY(check(git_odb_foreach(copying.from, copy_object, &copying)));
  fs::remove(index);
  fs::remove(fs::path{index}.replace_extension(".pack"));
  return {};
}

}  // namespace paddock::git

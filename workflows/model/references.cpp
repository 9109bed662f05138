#include "workflows/model/references.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/text/unicode.hpp"

namespace paddock::workflows {
namespace {

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7F'; }

// These names end up in URLs, folder names and git's arguments, so nothing is taken that could mean more there.
bool is_repository_part(std::string_view name) {
  return !name.empty() && name != "." && name != ".." &&
         ascii_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.-") == std::string::npos;
}

bool is_git_ref(std::string_view ref) {
  return !ref.empty() && !ref.starts_with('-') && !ref.starts_with('/') && !ref.contains("..") &&
         ref.find_first_of(" ~^:?*[\\@") == std::string_view::npos;
}

// ./PATH or OWNER/NAME[/PATH]@REF, with the path in its normal form.
std::optional<WorkflowRef> split_reference(std::string_view uses) {
  if (std::ranges::any_of(uses, is_control)) return std::nullopt;
  WorkflowRef result;
  const bool local = uses.starts_with("./") || uses.starts_with(".\\");
  const auto at = local ? uses.size() : uses.find('@');
  if (at == std::string_view::npos) return std::nullopt;
  auto parts = split(uses.substr(0, at), "/\\");
  if (!local) {
    result.ref = uses.substr(at + 1);
    if (parts.size() < 2 || !is_repository_part(parts[0]) || !is_repository_part(parts[1]) || !is_git_ref(result.ref))
      return std::nullopt;
    result.repository = parts[0] + "/" + parts[1];
    parts.erase(parts.begin(), parts.begin() + 2);
  }
  result.path = std::filesystem::path{join(parts, "/")}.lexically_normal().string();
  if (result.path.ends_with('/')) result.path.pop_back();
  if (result.path == ".") result.path.clear();
  return result;
}

std::unexpected<BadActionRef> refused(std::string hint) {
  return std::unexpected(BadActionRef{.hint = std::move(hint)});
}

}  // namespace

std::optional<WorkflowRef> parse_workflow_ref(std::string_view uses) {
  auto result = split_reference(uses);
  if (!result || result->path.contains('@')) return std::nullopt;
  const std::filesystem::path path{result->path};
  const auto folder = path.parent_path().string();
  const auto extension = ascii_lower(path.extension().string());
  if ((folder != paddock_folder && folder != github_folder) || (extension != ".yml" && extension != ".yaml"))
    return std::nullopt;
  return result;
}

std::expected<ActionRef, BadActionRef> read_action_ref(std::string_view uses) {
  using Kind = ActionRef::Kind;
  static const std::map<std::string, Kind> built_in{{"actions/checkout/", Kind::checkout},
                                                    {"actions/upload-artifact/", Kind::upload_artifact},
                                                    {"actions/download-artifact/", Kind::download_artifact},
                                                    {"actions/cache/", Kind::cache},
                                                    {"actions/cache/restore", Kind::cache_restore},
                                                    {"actions/cache/save", Kind::cache_save},
                                                    {"paddock/test/", Kind::test},
                                                    {"paddock/results/", Kind::results},
                                                    {"paddock/coverage/", Kind::coverage},
                                                    {"paddock/benchmark/", Kind::benchmark}};
  if (constexpr std::string_view scheme = "docker://"; uses.starts_with(scheme)) {
    if (uses == scheme || uses.contains(' ') || std::ranges::any_of(uses, is_control))
      return std::unexpected(BadActionRef{true, "write it like docker://alpine:3"});
    return ActionRef{.kind = Kind::image, .ref = std::string{uses}};
  }
  const auto parts = split_reference(uses);
  if (!parts) return std::unexpected(BadActionRef{true, "write owner/repository@ref or ./folder"});
  if (parts->path == ".." || parts->path.starts_with("../"))
    return refused("keep the action within the workspace or its repository");
  const auto name = ascii_lower(parts->repository + "/" + parts->path);
  if (name.starts_with("paddock/") && (!built_in.contains(name) || parts->ref != "v1"))
    return refused(
        "Paddock's own steps are paddock/test, paddock/results, paddock/coverage and paddock/benchmark, each @v1");
  if (name == "actions/upload-artifact/merge")
    return refused("use actions/download-artifact with merge-multiple, and upload the result");
  ActionRef action{parts->repository.empty() ? Kind::local : Kind::remote, parts->repository, parts->path, parts->ref};
  if (const auto found = built_in.find(name); found != built_in.end()) action.kind = found->second;
  return action;
}

Result<ActionRef> parse_action_ref(std::string_view uses) {
  auto action = read_action_ref(uses);
  if (action) return std::move(*action);
  return fail("{} {}; {}", quote(abbreviate(uses)),
              action.error().malformed ? "does not name an action" : "is not an action that Paddock supports",
              action.error().hint);
}

}  // namespace paddock::workflows

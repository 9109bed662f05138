#pragma once

#include <string>
#include <string_view>

namespace paddock::git {

inline std::string branch_ref(std::string_view branch) { return std::string{"refs/heads/"}.append(branch); }

inline bool is_branch(std::string_view ref) { return ref.starts_with("refs/heads/"); }
inline bool is_tag(std::string_view ref) { return ref.starts_with("refs/tags/"); }

// Without refs/heads/, refs/tags/ or refs/pull/. A name that is short already stays as it is.
inline std::string short_name(std::string_view ref) {
  constexpr std::string_view root = "refs/";
  return std::string{ref.starts_with(root) ? ref.substr(ref.find('/', root.size()) + 1) : ref};
}

}  // namespace paddock::git

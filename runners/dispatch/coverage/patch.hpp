#pragma once

#include "base/git/change.hpp"
#include "runners/protocol/measures.hpp"

// How coverage reports meet a repository's files and a change's lines. No I/O.
namespace paddock::dispatch {

// The repository's path for each reported one that has one. Tests often run in a container or on an installed copy, so
// paths are matched by their ends.
std::map<std::string, std::string> match_paths(const Strings& reported, const Strings& repository);

struct PatchLine {
  int tested = 0;  // Its number in the merge, and in the head, where annotations go.
  int shown = 0;
  bool has_words = false;  // It is not blank, a comment or a lone bracket.
  PADDOCK_JSON(PatchLine, tested, shown, has_words)
};

// A file has no lines here if it was too large to compare.
using Patch = std::map<std::string, std::vector<PatchLine>>;

Patch make_patch(const git::Changes& tested, const git::Changes& of_head);

struct LineCount {
  std::int64_t hit = 0;
  std::int64_t total = 0;

  double percent() const { return total == 0 ? 100 : 100.0 * static_cast<double>(hit) / static_cast<double>(total); }
  PADDOCK_JSON(LineCount, hit, total)
};

struct Measurement {
  LineCount project;
  LineCount patch;
  Strings unreported;  // Changed files that should be in the reports, and are not. Their lines count as missed.
  Strings unread;      // Those that are or should be there, and whose changed lines are not known.
  std::vector<protocol::Annotation> missed;
};

void merge_into(protocol::CoveredLines& lines, const protocol::CoveredLines& more);

Measurement measure(const protocol::CoveredFiles& files, const Patch& patch, const Strings& exclude);

}  // namespace paddock::dispatch

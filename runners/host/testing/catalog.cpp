#include "runners/host/testing/catalog.hpp"

#include "base/crypto.hpp"
#include "base/text/unicode.hpp"

namespace paddock::testing {
namespace {

constexpr std::size_t max_title_bytes = 2000;

std::string title_of(const std::string& name, const host::Log& log) {
  std::string title = log.masked(name);
  if (!std::ranges::all_of(title, [](char c) { return c >= ' ' && c <= '~'; })) title = printable(title);
  if (title.size() <= max_title_bytes) return title;
  return fmt::format("{}... {}", utf8_head(title, max_title_bytes), hex(sha256(title).substr(0, 4)));
}

}  // namespace

CaseId Catalog::add(std::string_view name) {
  names_.emplace_back(name);
  return static_cast<CaseId>(names_.size() - 1);
}

void Catalog::seal(const host::Log& log) {
  keys_.reserve(size());
  for (CaseId id = 0; id < size(); ++id) {
    std::string title = title_of(names_[id], log);
    keys_.push_back(protocol::key_of(title));
    if (title != names_[id]) titles_[id] = std::move(title);
  }
  // A numbered title may itself be another case's.
  for (bool renamed = true; std::exchange(renamed, false);) {
    sort_by_key();
    for (std::size_t i = 1, count = 1; i < by_key_.size(); ++i) {
      const auto [key, id] = by_key_[i];
      count = key == by_key_[i - 1].first ? count + 1 : 1;
      if (count == 1) continue;
      titles_[id] = fmt::format("{} #{}", title(id), count);
      keys_[id] = protocol::key_of(titles_[id]);
      renamed = true;
    }
  }
}

void Catalog::sort_by_key() {
  by_key_.resize(size());
  for (CaseId id = 0; id < size(); ++id) by_key_[id] = {keys_[id], id};
  std::ranges::sort(by_key_);
}

const std::string& Catalog::title(CaseId id) const {
  const auto found = titles_.find(id);
  return found == titles_.end() ? names_[id] : found->second;
}

std::optional<CaseId> Catalog::find(protocol::CaseKey key) const {
  const auto found = std::ranges::lower_bound(by_key_, std::pair{key, CaseId{0}});
  if (found == by_key_.end() || found->first != key) return std::nullopt;
  return found->second;
}

}  // namespace paddock::testing

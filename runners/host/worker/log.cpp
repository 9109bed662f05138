#include "runners/host/worker/log.hpp"

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <cstring>
#include <vector>

namespace paddock::host {
namespace {

constexpr std::size_t max_pending_bytes = 1 << 20;

using Span = std::pair<std::size_t, std::size_t>;

// Rules out nearly every place in a text without a search, however many the secrets are.
class Starts {
 public:
  explicit Starts(const Strings& secrets) {
    for (const auto& secret : secrets) {
      if (secret.size() >= hashed_bytes) {
        by_hash_[hash_of(secret.data())] = true;
      } else {
        of_short_ones_[static_cast<unsigned char>(secret[0])] = true;
      }
    }
  }

  bool may_start(const char* at, std::size_t left) const {
    return (left >= hashed_bytes && by_hash_[hash_of(at)]) || of_short_ones_[static_cast<unsigned char>(*at)];
  }

 private:
  static constexpr std::size_t hashed_bytes = sizeof(std::uint32_t);
  static constexpr unsigned hash_bits = 18;

  static std::size_t hash_of(const char* bytes) {
    std::uint32_t word = 0;
    std::memcpy(&word, bytes, hashed_bytes);
    return (word * 0x9E3779B1U) >> (32 - hash_bits);
  }

  std::bitset<std::size_t{1} << hash_bits> by_hash_;
  std::bitset<256> of_short_ones_;
};

// Secrets are kept in order, for longest_at_start().
void add_in_order(Strings& secrets, std::string secret) {
  const auto place = std::ranges::lower_bound(secrets, secret);
  if (place == secrets.end() || *place != secret) secrets.insert(place, std::move(secret));
}

// The size of the longest secret that the text starts with, or 0. Such a secret sorts before the text, and also starts
// every secret between the two.
std::size_t longest_at_start(std::string_view text, const Strings& secrets) {
  for (;;) {
    const auto next = std::ranges::upper_bound(secrets, text);
    if (next == secrets.begin()) return 0;
    const std::string& nearest = *std::prev(next);
    if (text.starts_with(nearest)) return nearest.size();
    text = {text.begin(), std::ranges::mismatch(text, nearest).in1};
  }
}

// The stretches of text that any secret covers, with overlapping ones joined.
std::vector<Span> covered(std::string_view text, const Strings& secrets) {
  std::vector<Span> spans;
  if (secrets.empty()) return spans;
  const Starts starts{secrets};
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t size =
        starts.may_start(&text[at], text.size() - at) ? longest_at_start(text.substr(at), secrets) : 0;
    if (size == 0) continue;
    if (spans.empty() || at >= spans.back().second) spans.emplace_back(at, at);
    spans.back().second = std::max(spans.back().second, at + size);
  }
  return spans;
}

// For text that overlapping secrets cover up to its last `longest` bytes. From the place that this gives it is still
// covered, so what lies before can be dropped, and whatever overlaps its end is still found.
std::size_t start_of_last_secrets(std::string_view text, const Strings& secrets, std::size_t longest) {
  if (text.size() <= 2 * longest) return 0;
  const std::size_t from = text.size() - (2 * longest);
  for (const auto& [start, end] : covered(text.substr(from), secrets)) {
    if (end > longest) return from + start;
  }
  return 0;
}

std::string mask(std::string_view text, const Strings& secrets) {
  std::string result;
  std::size_t copied = 0;
  for (const auto& [start, end] : covered(text, secrets)) {
    result.append(text.substr(copied, start - copied)).append("***");
    copied = end;
  }
  return result.append(text.substr(copied));
}

}  // namespace

void Log::add_mask(std::string_view secret) {
  for (auto& line : split(secret, "\r\n")) add_in_order(masks_, std::move(line));
}

std::string Log::masked(std::string_view text) const { return mask(text, masks_); }

std::string Log::masked_error(std::string_view text) const {
  constexpr std::size_t fragment_bytes = 10;
  text = utf8_head(text, 8 << 10);
  Strings parts = masks_;
  for (std::size_t at = 0; at + fragment_bytes <= text.size(); ++at) {
    const auto fragment = text.substr(at, fragment_bytes);
    if (std::ranges::any_of(masks_, [&](const auto& secret) { return secret.contains(fragment); }))
      add_in_order(parts, std::string{fragment});
  }
  return mask(text, parts);
}

void Log::write(std::string_view bytes) {
  pending_ += bytes;
  if (const auto last_break = bytes.rfind('\n'); last_break != std::string_view::npos) {
    const std::size_t whole = pending_.size() - bytes.size() + last_break + 1;
    write_lines(std::string_view{pending_}.substr(0, whole));
    pending_.erase(0, whole);
  }
  if (pending_.size() > max_pending_bytes) write_start_of_long_line();
}

void Log::say(std::string_view line) { emit(std::string{at_line_start_ ? "" : "\n"}.append(line).append("\n")); }

void Log::flush() { write_lines(std::exchange(pending_, {})); }

void Log::write_lines(std::string_view lines) {
  std::size_t searched = std::exchange(in_long_line_, false) ? lines.find('\n') : 0;
  std::size_t written = 0;
  for (auto at = lines.find("::", searched); command_handler_ && at != std::string_view::npos;
       at = lines.find("::", searched)) {
    const auto start = lines.rfind('\n', at) + 1;
    const auto end = std::min(lines.find('\n', at), lines.size());
    searched = end;
    if (!trim(lines.substr(start, at - start)).empty()) continue;
    emit(lines.substr(written, start - written));
    const std::string_view line = lines.substr(at, end - at);
    written = command_handler_(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)))
                  ? std::min(end + 1, lines.size())
                  : start;
  }
  emit(lines.substr(written));
}

// Keeps back enough that a secret which has only begun to arrive stays whole.
void Log::write_start_of_long_line() {
  std::size_t longest = 0;
  for (const auto& mask : masks_) longest = std::max(longest, mask.size());
  std::size_t cut = pending_.size() - std::min(longest, pending_.size());
  for (const auto& [start, end] : covered(pending_, masks_)) {
    if (start < cut && cut < end) cut = start;
  }
  emit(std::string_view{pending_}.substr(0, cut));
  pending_.erase(0, cut > 0 ? cut : start_of_last_secrets(pending_, masks_, longest));
  in_long_line_ = true;
}

void Log::emit(std::string_view text) {
  if (text.empty()) return;
  at_line_start_ = text.ends_with('\n');
  masks_.empty() ? sink_(text) : sink_(masked(text));
}

}  // namespace paddock::host

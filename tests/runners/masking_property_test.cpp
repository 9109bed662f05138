#include <gtest/gtest.h>

#include <algorithm>

#include "base/text/text.hpp"
#include "runners/host/worker/log.hpp"
#include "tests/chance.hpp"

namespace paddock::host {
namespace {

// From so few letters, secrets overlap themselves and each other all the time.
std::string any_text(Chance& chance, std::string_view letters, std::size_t least, std::size_t most) {
  std::string text(chance.between(least, most), ' ');
  for (char& letter : text) letter = chance.one_of(letters);
  return text;
}

// How many stars stand for a stretch is no part of the property.
std::string with_single_stars(std::string text) {
  const auto rest = std::ranges::unique(text, [](char a, char b) { return a == '*' && b == '*'; });
  text.erase(rest.begin(), rest.end());
  return text;
}

// Every byte of every occurrence is hidden, and no other.
std::string expected_log(const std::string& text, const Strings& secrets) {
  std::string hidden = text;
  for (const auto& line : split(join(secrets, "\n"), "\n")) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text.compare(at, line.size(), line) == 0) hidden.replace(at, line.size(), line.size(), '*');
    }
  }
  return with_single_stars(hidden);
}

// The first `at_once` bytes are one write, and the rest come in small pieces.
std::string actual_log(std::string_view text, const Strings& secrets, Chance& chance, std::size_t at_once = 0) {
  std::string shown;
  Log log{[&](std::string_view bytes) { shown += bytes; }};
  log.on_command([](std::string_view) { return false; });
  for (const auto& secret : secrets) log.add_mask(secret);
  for (std::size_t size = at_once; !text.empty(); size = chance.between(0, 8)) {
    log.write(text.substr(0, size));
    text.remove_prefix(std::min(size, text.size()));
  }
  log.flush();
  return with_single_stars(shown);
}

Strings any_secrets(Chance& chance, std::string_view letters) {
  Strings secrets(chance.between(1, 4));
  for (auto& secret : secrets) secret = any_text(chance, letters, 2, 7);
  return secrets;
}

TEST(MaskingProperty, HidesExactlyTheSecretsHoweverWritesAreSplit) {
  int with_stars = 0;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    Chance chance{seed};
    const Strings secrets = any_secrets(chance, "aaabbb::\n");
    const std::string text = any_text(chance, "aaaabbbb::: \r\n", 0, 120);
    const std::string expected = expected_log(text, secrets);
    ASSERT_EQ(actual_log(text, secrets, chance), expected) << "seed " << seed;
    with_stars += expected.contains('*') ? 1 : 0;
  }
  EXPECT_GT(with_stars, 1000);
}

// A line of over a MiB is passed on before it ends. The cut falls among the secrets.
TEST(MaskingProperty, HoldsWhereALongLineIsCut) {
  const std::string padding((1 << 20) - 30, 'x');
  for (unsigned seed = 0; seed < 60; ++seed) {
    Chance chance{seed};
    const Strings secrets = any_secrets(chance, "ab");
    const std::string text = any_text(chance, "ab", 60, 80);
    const std::string shown = actual_log(padding + text, secrets, chance, padding.size());
    ASSERT_TRUE(shown.starts_with(padding)) << "seed " << seed;
    ASSERT_EQ(shown.substr(padding.size()), expected_log(text, secrets)) << "seed " << seed;
  }
}

TEST(MaskingProperty, HoldsWhereAllOfALongLineIsSecret) {
  std::string text;
  while (text.size() < (1 << 20) + 40) text += "abc";
  for (unsigned seed = 0; seed < 3; ++seed) {
    Chance chance{seed};
    ASSERT_EQ(actual_log(text + "ab.", {"abcabcab", "cab"}, chance, 1 << 20), "*.") << "seed " << seed;
    ASSERT_EQ(actual_log(text + "a" + "xyz.", {"abca", "axyz"}, chance, text.size() + 1 + seed), "*.") << seed;
  }
}

}  // namespace
}  // namespace paddock::host

#pragma once

#include <source_location>
#include <string_view>

namespace paddock::fuzz {

// A global of this type adds a target. targets.toml gives it seeds and a dictionary under the same name.
struct Target {
  Target(std::string_view name, void (*take)(std::string_view input));
};

// A property of every input. Breaking it is a crash, so that libFuzzer keeps the input.
void require(bool holds, std::source_location where = std::source_location::current());

}  // namespace paddock::fuzz

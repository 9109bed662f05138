#pragma once

// Compiled once, and put before every source.

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <expected>
#include <filesystem>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/async/task.hpp"
#include "base/json.hpp"

#ifndef __clang_analyzer__
namespace paddock {

// Never called. The templates that it uses are instantiated here once, and not again in each source.
inline Task<Result<>> use_common_templates(Json json, std::string text, std::int64_t number) {
  std::vector<std::string> texts{text};
  std::map<std::string, std::string> map{{text, text}};
  std::set<std::string> set{text};
  texts.push_back(map[text]);
  set.insert(texts.emplace_back(text));
  json = {{"text", text}, {"number", number}, {"flag", true}, {"texts", texts}, {"map", map}, {"literal", "a"}};
  json[text] = json["text"];
  json.push_back(Json::array());
  for (const auto& [key, value] : json.items()) value.get_to(text);
  if (json == true || json.contains(text)) json.find("text")->get_to(texts);
  json.get_to(number);
  json.get_to(map);
  spdlog::warn("{}", fmt::format("{} {}", text, number));
  Signal signal{co_await asio::this_coro::executor};
  co_await signal.wait();
  co_return fail("{}", json.get<bool>() ? json.get<std::string>() : text);
}

}  // namespace paddock
#endif

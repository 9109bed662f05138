#pragma once

#include "base/json.hpp"

namespace paddock {

// An object that outgrows its room copies every value in it, however deep. This moves them instead, ahead of time.
inline void make_room(Json& object, std::size_t more_members) {
  if (!object.is_object()) return;
  auto& members = object.get_ref<Json::object_t&>();
  Json::object_t roomier;
  roomier.reserve(members.size() + more_members);
  for (auto& [key, value] : members) roomier.emplace_back(key, std::move(value));
  members.swap(roomier);
}

}  // namespace paddock

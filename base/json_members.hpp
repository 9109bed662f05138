#pragma once

#include "base/json.hpp"

namespace paddock {

// Checks all of the text, but builds only the members that the shape names, which is far quicker. In the shape, `true`
// stands for a whole value: {"a": {"b": true}} keeps a.b. An array's items each have the array's shape.
Result<Json> parse_json_members(std::string_view text, const Json& shape);

}  // namespace paddock

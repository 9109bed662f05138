#include "base/json.hpp"

#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/src.hpp>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "base/json_members.hpp"

namespace paddock {
namespace {

// Copying and printing a value recurse, so the depth is bounded.
constexpr std::size_t max_depth = 200;

using Members = std::vector<std::pair<std::string, Json>>;

// Of two members with one key, the first gives the place and the last the value.
Json object_of(Members& members) {
  constexpr std::size_t few = 32;
  Json::object_t object;
  object.reserve(members.size());  // Growing would copy every value, and move the keys that `places` points into.
  std::map<std::string_view, Json*> places;
  for (auto& [key, value] : members) {
    if (members.size() <= few) {
      object[key] = std::move(value);
    } else if (const auto earlier = places.find(key); earlier != places.end()) {
      *earlier->second = std::move(value);
    } else {
      auto& added = object.emplace_back(std::move(key), std::move(value));
      places.emplace(added.first, &added.second);
    }
  }
  return object;
}

// Makes a Json of what Boost's parser reads, which is far quicker than nlohmann's own. That one's builder also
// searches all of an object's keys for each one that it adds.
class Builder {
 public:
  using Code = boost::json::error_code;
  using Text = boost::json::string_view;

  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;

  explicit Builder(const Json& shape) : next_(&shape) {}
  Json take() { return std::move(result_); }

  static bool on_document_begin(Code& /*code*/) { return true; }
  static bool on_document_end(Code& /*code*/) { return true; }
  static bool on_comment_part(Text /*part*/, Code& /*code*/) { return true; }
  static bool on_comment(Text /*last*/, Code& /*code*/) { return true; }

  bool on_object_begin(Code& /*code*/) { return open(); }
  bool on_array_begin(Code& /*code*/) { return open(); }
  bool on_object_end(std::size_t /*size*/, Code& /*code*/) { return close(true); }
  bool on_array_end(std::size_t /*size*/, Code& /*code*/) { return close(false); }

  bool on_key_part(Text part, std::size_t /*size*/, Code& /*code*/) { return skipped_ > 0 || gather(part); }
  bool on_string_part(Text part, std::size_t /*size*/, Code& /*code*/) { return next_ == nullptr || gather(part); }
  bool on_number_part(Text part, Code& /*code*/) { return next_ == nullptr || gather(part); }

  bool on_key(Text last, std::size_t /*size*/, Code& /*code*/) {
    if (skipped_ > 0) return true;
    const std::string_view key = parts_.empty() ? std::string_view{last} : parts_.append(last);
    next_ = shape_of_member(*open_.back().shape, key);
    if (next_ != nullptr) open_.back().members.emplace_back(key, nullptr);
    parts_.clear();
    return true;
  }

  bool on_string(Text last, std::size_t /*size*/, Code& /*code*/) { return next_ == nullptr || add(whole(last)); }
  bool on_null(Code& /*code*/) { return next_ == nullptr || add(nullptr); }
  bool on_bool(bool value, Code& /*code*/) { return next_ == nullptr || add(value); }
  bool on_uint64(std::uint64_t value, Text /*last*/, Code& /*code*/) { return next_ == nullptr || add(value); }
  bool on_int64(std::int64_t value, Text last, Code& code) {
    return value >= 0 ? on_uint64(value, last, code) : next_ == nullptr || add(value);
  }

  // Boost's own value can be off in its last digit.
  bool on_double(double /*rough*/, Text last, Code& code) {
    if (next_ == nullptr) return true;
    const double value = std::strtod(whole(last).c_str(), nullptr);
    if (std::isfinite(value)) return add(value);
    code = boost::json::error::exponent_overflow;
    return false;
  }

 private:
  struct Container {
    const Json* shape;
    Members members;
    Json::array_t items;
  };

  static const Json* shape_of_member(const Json& shape, std::string_view key) {
    if (!shape.is_object()) return &shape;
    for (const auto& [name, inner] : shape.get_ref<const Json::object_t&>()) {
      if (name == key) return &inner;
    }
    return nullptr;
  }

  bool gather(Text part) {
    parts_.append(part);
    return true;
  }

  std::string whole(Text last) { return std::exchange(parts_.append(last), {}); }

  bool open() {
    if (next_ == nullptr) {
      ++skipped_;
    } else {
      open_.push_back({next_});
    }
    return true;
  }

  bool close(bool is_object) {
    if (skipped_ > 0) {
      --skipped_;
      return true;
    }
    Json value = is_object ? object_of(open_.back().members) : Json(std::move(open_.back().items));
    next_ = open_.back().shape;  // The next item of an array has the same.
    open_.pop_back();
    return add(std::move(value));
  }

  bool add(Json value) {
    parts_.clear();
    if (open_.empty()) {
      result_ = std::move(value);
    } else if (open_.back().members.empty()) {  // In an object, a key has come first.
      open_.back().items.push_back(std::move(value));
    } else {
      open_.back().members.back().second = std::move(value);
    }
    return true;
  }

  const Json* next_;  // The shape of the next value, or null if that is not wanted.
  int skipped_ = 0;   // How many unwanted containers are open.
  std::string parts_;
  std::vector<Container> open_;
  Json result_;
};

}  // namespace

Result<Json> parse_json_members(std::string_view text, const Json& shape) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  boost::json::parse_options options;
  options.max_depth = max_depth;
  boost::json::basic_parser<Builder> parser{options, shape};
  Builder::Code code;
  const std::string_view read = text.substr(0, parser.write_some(false, text.data(), text.size(), code));
  if (!code && read.size() == text.size()) return parser.handler().take();
  if (code == boost::json::error::too_deep) return fail("JSON nested more than {} deep", max_depth);
  return fail("{} at line {}, column {}", code ? code.message() : "extra data", std::ranges::count(read, '\n') + 1,
              read.size() - read.rfind('\n'));
}

Result<Json> parse_json(std::string_view text) { return parse_json_members(text, true); }

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

const Json& json_at(const Json& root, JsonPath path) {
  static const Json null;
  const Json* value = &root;
  for (const std::string_view key : path) {
    const auto found = value->find(key);
    if (found == value->end()) return null;
    value = &*found;
  }
  return *value;
}

std::string text_at(const Json& root, JsonPath path) {
  const Json& value = json_at(root, path);
  return value.is_string() ? value.get<std::string>() : std::string{};
}

std::int64_t number_at(const Json& root, JsonPath path) {
  const Json& value = json_at(root, path);
  return value.is_number_integer() ? value.get<std::int64_t>() : 0;
}

}  // namespace paddock

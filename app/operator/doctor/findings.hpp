#pragma once

#include "base/json.hpp"
#include "base/system/file.hpp"

namespace paddock::app {

// What the doctor has seen so far. A check is named by one word, and may have several findings.
class Findings {
 public:
  // Unless they are wanted as JSON, each is printed as it comes.
  explicit Findings(bool as_json) : as_json_(as_json) {}

  void pass(std::string_view check, std::string_view seen) { add(check, "ok", seen, ""); }
  void fault(std::string_view check, std::string_view seen, std::string_view fix) { add(check, "problem", seen, fix); }
  void unchecked(std::string_view check, std::string_view why, std::string_view fix) {
    add(check, "unchecked", why, fix);
  }

  // Whether every check was made, and passed.
  bool finish() const;

 private:
  void add(std::string_view check, std::string_view status, std::string_view message, std::string_view fix);

  bool as_json_;
  Json list_ = Json::array();
};

// Of the secret files that a valid server or runner file names.
void check_modes(const fs::path& settings_file, Findings& findings);

// That this user can write there, or make it, and that its disk has room.
void check_folder(std::string_view check, const fs::path& folder, std::uintmax_t least_free, Findings& findings);

}  // namespace paddock::app

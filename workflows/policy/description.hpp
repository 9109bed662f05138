#pragma once

#include <map>

#include "base/text/text.hpp"

namespace paddock::workflows {

// A pull request's description as its reader sees it: without HTML comments, markup and unticked boxes.
class Description {
 public:
  struct Section {
    Strings lines;  // None is blank.
    Strings links;
  };

  // Only the headings given here can be found.
  Description(std::string_view markdown, const Strings& headings);

  // What stands under any of these headings; nothing if none is there. With no heading, all of it.
  std::optional<Section> under(const Strings& headings) const;

 private:
  Section whole_;
  std::map<std::string, Section> sections_;  // By heading_key.
};

// The form in which headings are compared.
std::string heading_key(std::string_view heading);
// The values between commas and line ends, in the form in which they are compared.
Strings values_in(const Strings& lines);

// A value without an emoji before it, or a remark after it.
std::string undecorated(std::string value);
// Whether one of the lines' values is, or starts with, one of the answers: "Yes, slightly" is a yes.
bool gives_answer(const Strings& lines, const Strings& answers);

}  // namespace paddock::workflows

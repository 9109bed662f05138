#include "base/text/controls.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace paddock {

std::string without_controls(std::string_view text, Colours colours) {
  std::string result{text};
  const auto is_suspect = [](unsigned char c) { return c < ' ' ? c != '\t' && c != '\n' : c >= 0x7f && c < 0xa0; };
  if (std::ranges::none_of(text, is_suspect)) return result;
  // C1 controls come as UTF-8 or as bare bytes. Other characters have such bytes too, so they are matched and kept.
  static const RE2 control{
      R"((\x1b\[[\d;:]*m))"
      R"(|((?:\xc2[\xa0-\xbf]|[\xc3-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3})+))"
      R"(|\x1b\[[ -?]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?)"
      R"(|\xc2[\x80-\x9f]|[\x00-\x08\x0b-\x1f\x7f-\x9f])",
      RE2::Latin1};
  RE2::GlobalReplace(&result, control, colours == Colours::keep ? R"(\1\2)" : R"(\2)");
  return result;
}

}  // namespace paddock

#include "runners/host/measures/coverage_reports.hpp"

#include <charconv>
#include <pugixml.hpp>
#include <set>

#include "base/text/unicode.hpp"

namespace paddock::host {
namespace {

using protocol::CoveredFiles;
using protocol::CoveredLines;

CoveredLines& lines_of(std::string name, const fs::path& workspace, CoveredFiles& files) {
  std::ranges::replace(name, '\\', '/');
  const fs::path path = fs::path{name}.lexically_normal();
  return files[path.is_absolute() && is_within(path, workspace) ? path.lexically_relative(workspace) : path];
}

// A file takes a byte for each line up to its last, so a short report could otherwise ask for any amount of memory.
class Marker {
 public:
  explicit Marker(const CoveredFiles& files) {
    for (const auto& [path, lines] : files) total_ += lines.size();
  }

  // False if either is no number. Counts can overflow, or be written as 1e+06. gcov's races make some negative, and
  // those prove nothing.
  Result<bool> mark(CoveredLines& lines, std::string_view number, std::string_view count) {
    std::size_t line = 0;
    double hits = 0;
    const auto read = std::from_chars(number.begin(), number.end(), line);
    if (read.ec != std::errc{} || read.ptr != number.end()) return false;
    if (count.empty() || std::from_chars(count.begin(), count.end(), hits).ptr != count.end()) return false;
    if (line == 0) return true;  // coverage.py's, for an empty module.
    if (line > protocol::max_source_lines)
      return fail("it names line {}, and a source may have {}", line, protocol::max_source_lines);
    if (lines.size() < line) {
      total_ += line - lines.size();
      if (total_ > max_lines) return fail("a step may report {} million lines", max_lines / 1'000'000);
      lines.resize(line, protocol::line_without_code);
    }
    lines[line - 1] = std::max(lines[line - 1], hits > 0 ? protocol::line_hit : protocol::line_missed);
    return true;
  }

 private:
  static constexpr std::size_t max_lines = 256'000'000;

  std::size_t total_ = 0;
};

// Only lines are judged, so functions and branches are passed over, in whatever form.
Result<> read_lcov(std::string_view text, const fs::path& workspace, CoveredFiles& files) {
  CoveredLines* lines = nullptr;
  bool has_record = false;
  Marker marker{files};
  for (int number = 1; !text.empty(); ++number) {
    const auto end = std::min(text.find('\n'), text.size());
    const std::string_view line = trim(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (line.starts_with("DA:")) {
      const auto comma = std::min(line.find(','), line.size() - 1);
      const std::string_view rest = line.substr(comma + 1);
      TRY_SET(const bool is_read, lines == nullptr || comma < 3
                                      ? false
                                      : marker.mark(*lines, line.substr(3, comma - 3), rest.substr(0, rest.find(','))));
      if (!is_read)
        return fail("line {} is not DA:LINE,COUNT within a file's record: {}", number, quote(abbreviate(line)));
    } else if (line.starts_with("SF:")) {
      if (lines != nullptr) return fail("the record before line {} is cut short", number);
      lines = &lines_of(std::string{trim(line.substr(3))}, workspace, files);
      has_record = true;
    } else if (line == "end_of_record") {
      lines = nullptr;
    }
  }
  if (lines != nullptr) return fail("it is cut short: its last record has no end_of_record");
  return has_record ? Result<>{} : fail("it is empty, or is neither lcov nor Cobertura XML");
}

// A file's name starts at one of the sources, and the report does not say which.
Result<std::string> locate(const char* name, const Strings& sources, const fs::path& workspace) {
  std::set<fs::path> found;
  for (const auto& source : sources) {
    if (std::error_code ignored; fs::exists(workspace / source / name, ignored))
      found.insert((workspace / source / name).lexically_normal());
  }
  if (found.size() > 1)
    return fail("{} is in more than one <source>, so its lines could be either file's; write the report as lcov",
                quote(abbreviate(name)));
  if (!found.empty()) return found.begin()->string();
  return sources.size() == 1 ? (fs::path{sources.front()} / name).string() : name;
}

Result<> read_cobertura(std::string_view text, const fs::path& workspace, CoveredFiles& files) {
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer(text.data(), text.size()); !parsed)
    return fail("it is cut short or is not XML: {}", ascii_lower(parsed.description()));
  const auto root = document.child("coverage");
  if (!root.child("packages")) return fail("it is XML, but has no Cobertura <coverage> with <packages>");
  Strings sources;
  for (const auto source : root.child("sources").children("source")) sources.emplace_back(trim(source.text().get()));
  const auto units = root.select_nodes("packages/package/classes/class");
  Marker marker{files};
  for (const auto& unit : units) {
    const char* name = unit.node().attribute("filename").value();
    const auto path = locate(name, sources, workspace);
    if (!path && !unit.node().child("lines").child("line")) continue;
    TRY(path);
    CoveredLines& lines = lines_of(*path, workspace, files);
    for (const auto line : unit.node().child("lines").children("line")) {
      TRY_SET(const bool is_read, marker.mark(lines, line.attribute("number").value(), line.attribute("hits").value()));
      if (!is_read) return fail("a <line> of {} lacks a number or hits", quote(abbreviate(name)));
    }
  }
  return units.empty() ? fail("it lists no file") : Result<>{};
}

}  // namespace

Result<> read_coverage_report(std::string_view text, const fs::path& workspace, CoveredFiles& files) {
  text = trim(without_bom(text));
  return text.starts_with('<') ? read_cobertura(text, workspace, files) : read_lcov(text, workspace, files);
}

}  // namespace paddock::host

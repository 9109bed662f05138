// paddock/coverage. The server merges the jobs' reports, and judges them.
#include "runners/host/builtin/builtin.hpp"
#include "runners/host/measures/coverage_reports.hpp"
#include "runners/host/worker/file_search.hpp"

namespace paddock::host {
namespace {

constexpr std::size_t max_report_bytes = std::size_t{2} << 30;

Result<protocol::CoveredFiles> read_reports(const Invocation& step, protocol::AddCoverage& request) {
  TRY_SET(request.min_patch, step.decimal("min-patch", 0, {0, 100}));
  TRY_SET(const auto reports, find_files(step.job.workspace, step.text("files")));
  // One report must not hide that another is absent.
  for (const auto& pattern : split(step.text("files"), "\n")) {
    if (!pattern.starts_with('!') && !pattern.starts_with('#')) TRY(find_files(step.job.workspace, pattern));
  }
  protocol::CoveredFiles files;
  for (const fs::path& report : reports) {
    TRY_SET(const std::string text, read_file(report, max_report_bytes));
    if (const auto read = read_coverage_report(text, step.job.workspace, files); !read)
      return fail("{}: {}", report.lexically_proximate(step.job.workspace).string(), read.error().message);
  }
  if (std::ranges::all_of(files, [](const auto& file) { return file.second.empty(); }))
    return fail("the reports measure no line");
  return files;
}

Result<> send(const Invocation& step, protocol::AddCoverage request, protocol::CoveredFiles files) {
  for (std::size_t bytes = 0; !files.empty();) {
    const auto added = request.files.insert(files.extract(files.begin())).position;
    bytes += added->first.size() + added->second.size();
    if (bytes < protocol::chunk_bytes && !files.empty()) continue;
    TRY(step.job.call(request));
    request.files.clear();
    bytes = 0;
  }
  return {};
}

}  // namespace

Result<> report_coverage(Invocation& step) {
  protocol::AddCoverage request{
      .step = step.place, .name = step.text("name"), .exclude = split(step.text("exclude"), "\n")};
  auto files = read_reports(step, request);
  if (files) TRY(send(step, request, std::move(*files)));
  if (!files) request.problem = step.job.log.masked_error(files.error().message);
  TRY_SET(const auto reply, step.job.call(request));
  step.job.log.say(reply.text);
  return {};
}

}  // namespace paddock::host

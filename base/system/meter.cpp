#include "base/system/meter.hpp"

#include <fmt/format.h>

#include <array>

namespace paddock {
namespace {

std::string sample(std::string line, const Meter::Labels& labels, double value) {
  char separator = '{';
  for (const auto& [name, text] : labels) {
    line += fmt::format("{}{}=\"", std::exchange(separator, ','), name);
    for (const char c : text) {
      if (c == '\\' || c == '"' || c == '\n') line += '\\';
      line += c == '\n' ? 'n' : c;
    }
    line += '"';
  }
  return fmt::format("{}{} {}\n", line, labels.empty() ? "" : "}", value);
}

}  // namespace

Meter::Meter(Kind kind, std::string name, std::string help, std::vector<double> bounds)
    : kind_(kind), name_(std::move(name)), help_(std::move(help)), bounds_(std::move(bounds)) {}

Meter::Series& Meter::series(const Labels& labels) {
  Series& found = series_[labels];
  found.counts.resize(bounds_.size() + 1);
  return found;
}

void Meter::add(const Labels& labels, double value) {
  Series& found = series(labels);
  found.sum += value;
  for (std::size_t i = 0; i < found.counts.size(); ++i) {
    if (i == bounds_.size() || value <= bounds_[i]) ++found.counts[i];
  }
}

std::string Meter::render() const {
  constexpr std::array kinds{"gauge", "counter", "histogram"};
  std::string text = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help_, kinds.at(std::to_underlying(kind_)));
  for (const auto& [labels, figures] : series_) {
    if (kind_ != Kind::histogram) {
      text += sample(name_, labels, figures.sum);
      continue;
    }
    Labels bucket = labels;
    for (std::size_t i = 0; i < figures.counts.size(); ++i) {
      bucket["le"] = i < bounds_.size() ? fmt::to_string(bounds_[i]) : "+Inf";
      text += sample(name_ + "_bucket", bucket, static_cast<double>(figures.counts[i]));
    }
    text += sample(name_ + "_sum", labels, figures.sum);
    text += sample(name_ + "_count", labels, static_cast<double>(figures.counts.back()));
  }
  return text;
}

}  // namespace paddock

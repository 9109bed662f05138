#pragma once

#include <map>
#include <string>
#include <vector>

namespace paddock {

// One family of figures, in Prometheus's text format. For one thread.
class Meter {
 public:
  enum class Kind { gauge, counter, histogram };
  using Labels = std::map<std::string, std::string>;

  // The bounds of a histogram's buckets rise.
  Meter(Kind kind, std::string name, std::string help, std::vector<double> bounds = {});

  void set(const Labels& labels, double value) { series(labels).sum = value; }
  // To a histogram, this adds one observation.
  void add(const Labels& labels, double value);
  // Shows a series as zero until it has a value, so that a rate can be taken from its first.
  void declare(const Labels& labels) { series(labels); }
  std::string render() const;

 private:
  struct Series {
    double sum = 0;
    std::vector<std::int64_t> counts;  // Up to each bound, and then in all.
  };

  Series& series(const Labels& labels);

  Kind kind_;
  std::string name_;
  std::string help_;
  std::vector<double> bounds_;
  std::map<Labels, Series> series_;
};

}  // namespace paddock

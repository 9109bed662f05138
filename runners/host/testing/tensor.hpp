#pragma once

#include "runners/host/testing/framework.hpp"
#include "runners/host/testing/line_worker.hpp"
#include "workflows/tensor/cases.hpp"

namespace paddock::testing {

// Where calls run, and what they are compared with.
struct Comparison {
  std::string device;
  std::string reference;
  std::string mapping;
};

// Checks both names, and fills in an empty reference. Nothing is compared with itself, so cpu on a CPU becomes none.
Result<Comparison> choose_comparison(const std::string& device, const std::string& reference, std::string mapping);

// A process of python/paddock_tensor, for cases of these libraries.
Result<std::unique_ptr<LineWorker>> start_tensor_worker(const Setup& setup, const Comparison& comparison,
                                                        const std::set<std::string>& libraries, Environment environment,
                                                        LineWorker::Describe describe);
Result<Json> tensor_request(const std::string& line, bool is_derived);
std::string library_of(std::string_view line);

// `patterns` name the lists, one a line.
std::unique_ptr<Framework> make_tensor(Setup setup, Comparison comparison, std::string patterns,
                                       tensor::Variants variants);

}  // namespace paddock::testing

#pragma once

#include "base/result.hpp"

namespace paddock::app {

enum ExitCode { success = 0, finding = 1, bad_usage = 2 };

// Prints the error and gives the code.
int complain(const Error& error, ExitCode code = bad_usage);

// What an action did: as a line, or as {"message": ...}.
void print_message(const std::string& message, bool json);

// Ends the process without unwinding. All that matters is committed as it happens, so that `kill -9` is safe; waiting
// for threads and suspended tasks would only add ways to hang.
[[noreturn]] void leave(int code);

}  // namespace paddock::app

#include "app/commands.hpp"
#include "app/exit.hpp"

namespace paddock::app {

int list_cases(const std::vector<fs::path>& /*files*/, const std::string& /*derive*/) { return complain({"this command is not there yet"}); }

}  // namespace paddock::app

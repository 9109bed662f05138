#pragma once

namespace paddock {

enum class LogFormat { text, json };

// In either format an entry is one line, whatever its message holds.
void use_log_format(LogFormat format);

}  // namespace paddock

#include "base/system/log_format.hpp"

#include <spdlog/pattern_formatter.h>
#include <spdlog/spdlog.h>

#include "base/json.hpp"
#include "base/text/unicode.hpp"

namespace paddock {
namespace {

class Message final : public spdlog::custom_flag_formatter {
 public:
  explicit Message(LogFormat format) : format_(format) {}

  void format(const spdlog::details::log_msg& entry, const std::tm& /*time*/, spdlog::memory_buf_t& line) override {
    const std::string_view message{entry.payload.data(), entry.payload.size()};
    const std::string text = format_ == LogFormat::json ? dump_json(message) : printable(message);
    line.append(text.data(), text.data() + text.size());
  }

  std::unique_ptr<custom_flag_formatter> clone() const override { return std::make_unique<Message>(format_); }

 private:
  LogFormat format_;
};

}  // namespace

void use_log_format(LogFormat format) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<Message>('*', format)
      .set_pattern(format == LogFormat::json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%*})"
                                             : "%Y-%m-%dT%H:%M:%S.%eZ %l: %*");
  spdlog::set_formatter(std::move(formatter));
}

}  // namespace paddock

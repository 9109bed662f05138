#pragma once

#include "runners/host/containers/engine.hpp"
#include "runners/host/containers/rules.hpp"

namespace paddock::containers {

struct Image {
  std::string id;
  Strings entrypoint;
  Strings command;
  Health health;
};

// Pulls and builds a job's images, each once.
class Images {
 public:
  Images(const Engine& engine, const Orders& orders, const KeeperFolder& folder, std::function<bool()> is_unwanted)
      : engine_(engine), orders_(orders), folder_(folder), is_unwanted_(std::move(is_unwanted)) {}

  // `name` is the granted one. A build's output goes to the file.
  Result<Image> get(const Wanted& wanted, const std::string& name, const File& output);

 private:
  Result<Image> pull(const Wanted& wanted, const std::string& name);
  Result<Image> build(const Wanted& wanted, const File& output);
  Result<Image> inspect(const std::string& name) const;
  Result<Environment> sign_in(const Wanted& wanted, const std::string& name) const;

  const Engine& engine_;
  const Orders& orders_;
  const KeeperFolder& folder_;
  std::function<bool()> is_unwanted_;
  std::map<std::string, Image> known_;
  int builds_ = 0;
};

}  // namespace paddock::containers

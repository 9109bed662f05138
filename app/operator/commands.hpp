#pragma once

#include "base/system/file.hpp"
#include "base/text/text.hpp"

// What those who run a server or a runner can ask for. Each gives the exit code.
namespace paddock::app {

struct SetupOptions {
  fs::path config = "server.yml";
  std::string owner;
  bool is_personal = false;
  std::string public_url;
  std::string name;
  bool backports = false;
  bool teams = false;
  std::string listen = "127.0.0.1:8080";
  fs::path data;
  std::string git_url = "https://github.com";
  std::string api_url;
  fs::path ca_file;
  int port = 0;
};

int set_up(const SetupOptions& options);

struct DoctorOptions {
  fs::path config;
  fs::path runner_file;
  Strings repositories;
  bool json = false;
};

int run_doctor(const DoctorOptions& options);

struct BackupOptions {
  fs::path config;
  fs::path archive;
  bool with_key = false;
  bool without_secrets = false;
};

int back_up(const BackupOptions& options);
int restore(const BackupOptions& options);

}  // namespace paddock::app

#include "app/settings/containers.hpp"

namespace paddock::app {

host::ContainerSettings read_containers(SettingsReader& reader, const yaml::Node* node) {
  using yaml::child;
  host::ContainerSettings settings;
  const yaml::Node* keys = reader.mapping(node, {"engine", "pull", "forks", "images", "options"});
  settings.engine =
      reader.choice(child(keys, "engine"), {"auto", "docker", "podman", "none"}).value_or(settings.engine);
  settings.pull = reader.choice(child(keys, "pull"), {"always", "missing"}).value_or(settings.pull);
  settings.forks = reader.choice(child(keys, "forks"), {"none", "run", "build"}).value_or(settings.forks);
  settings.images = reader.strings(child(keys, "images"));
  if (const yaml::Node* images = child(keys, "images"); images != nullptr && settings.images.empty())
    reader.error(*images, "this lists no image", "remove it to allow any, or write `engine: none`");
  for (const yaml::Node* item : reader.list(child(keys, "options"))) {
    const std::string option = reader.string(item).value_or("--");
    if (!option.starts_with("--") || option.substr(0, option.find('=')).contains(' '))
      reader.error(*item, "expected one option by its long name", "write it like --ipc=host or --privileged");
    settings.options.push_back(option);
  }
  return settings;
}

}  // namespace paddock::app

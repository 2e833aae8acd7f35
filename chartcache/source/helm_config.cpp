#include "chartcache/source/helm_config.hpp"

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/yaml.hpp"

namespace chartcache {
namespace {

io::Path path_in(const io::Environment& environment, const char* variable,
                 const io::Path& otherwise) {
  const std::string chosen = environment.get(variable);
  return chosen.empty() ? otherwise : io::Path(chosen);
}

io::Path helm_folder(const io::Environment& environment) {
  const io::Path home = environment.get("HOME");
  return path_in(environment, "HELM_CONFIG_HOME",
                 path_in(environment, "XDG_CONFIG_HOME", home / ".config") / "helm");
}

} // namespace

std::vector<io::Path> login_files(const io::Environment& environment) {
  const io::Path home = environment.get("HOME");
  return {path_in(environment, "HELM_REGISTRY_CONFIG",
                  helm_folder(environment) / "registry/config.json"),
          path_in(environment, "DOCKER_CONFIG", home / ".docker") / "config.json"};
}

io::Value saved_repository(const std::string& name, const io::Environment& environment) {
  const io::Path path = path_in(environment, "HELM_REPOSITORY_CONFIG",
                                helm_folder(environment) / "repositories.yaml");
  const io::Value file = io::during(
      path, [&] { return io::is_file(path) ? io::parse_yaml(io::read_text(path)) : io::Value(); },
      "Fix the file, or give the repository's address.");
  for (const auto& entry : file["repositories"].items()) {
    if (entry["name"].text() == name) return entry;
  }
  throw io::Error(io::Fault::input, fmt::format("{} has no repository of that name", path.string()),
                  "`helm repo list` shows the names, and `helm repo add` adds one.");
}

} // namespace chartcache

#include "chartcache/source/registry_login.hpp"

#include "chartcache/base/json.hpp"
#include "chartcache/base/process.hpp"
#include "chartcache/net/http.hpp"

namespace chartcache {
namespace {

std::vector<io::Path> login_files(const io::Environment& environment) {
  const auto folder = [&](const char* variable, const io::Path& otherwise) {
    return environment.get(variable).empty() ? otherwise : io::Path(environment.get(variable));
  };
  const io::Path home = environment.get("HOME");
  const io::Path helm =
      folder("HELM_CONFIG_HOME", folder("XDG_CONFIG_HOME", home / ".config") / "helm");
  return {folder("HELM_REGISTRY_CONFIG", helm / "registry/config.json"),
          folder("DOCKER_CONFIG", home / ".docker") / "config.json"};
}

std::string ask_helper(const std::string& helper, const std::string& registry,
                       const io::Environment& environment) {
  const auto program = io::find_program("docker-credential-" + helper, environment);
  if (!program || io::contains(helper, "/")) return {};
  const io::Exit exit = io::run(
      {.program = *program, .arguments = {"get"}, .environment = environment, .input = registry},
      std::chrono::seconds(30));
  if (!exit.succeeded()) return {}; // That is how it says "I have none".
  const io::Value login = io::parse_json(exit.output);
  return io::basic_authorization(login["Username"].text(), login["Secret"].text());
}

std::string login_in(const io::Value& file, const std::string& registry,
                     const io::Environment& environment) {
  for (const auto& [address, entry] : file["auths"].members()) {
    // Old entries are whole URLs.
    const auto scheme_end = address.find("://");
    const std::string rest = address.substr(scheme_end == std::string::npos ? 0 : scheme_end + 3);
    if (io::split(rest, '/').front() != registry) continue;
    if (!entry["auth"].text().empty()) return "Basic " + entry["auth"].text();
    if (!entry["username"].text().empty())
      return io::basic_authorization(entry["username"].text(), entry["password"].text());
  }
  const io::Value& helper =
      file["credHelpers"].has(registry) ? file["credHelpers"][registry] : file["credsStore"];
  return helper.text().empty() ? "" : ask_helper(helper.text(), registry, environment);
}

} // namespace

std::string saved_login(const std::string& registry, const io::Environment& environment) {
  for (const auto& path : login_files(environment)) {
    if (!io::is_file(path)) continue;
    const std::string login = io::during(
        path,
        [&] {
          const std::string text = io::read_text(path);
          return io::trim(text).empty() ? ""
                                        : login_in(io::parse_json(text), registry, environment);
        },
        "Log in to the registry again.");
    if (!login.empty()) return login;
  }
  return {};
}

Challenge Challenge::parse(std::string_view header) {
  const auto take_until = [&](char end) {
    const std::string_view part = header.substr(0, header.find(end));
    header.remove_prefix(std::min(header.size(), part.size() + 1));
    return std::string(part);
  };
  Challenge challenge{.scheme = io::lowercase(take_until(' '))};
  while (!header.empty()) {
    std::string& value = challenge.parameters[io::lowercase(io::trim(take_until('=')))];
    if (header.starts_with('"')) {
      header.remove_prefix(1);
      value = take_until('"');
    }
    value += io::trim(take_until(','));
  }
  return challenge;
}

} // namespace chartcache

#include "chartcache/source/registry_login.hpp"

#include "chartcache/base/json.hpp"
#include "chartcache/base/process.hpp"
#include "chartcache/net/http.hpp"
#include "chartcache/source/helm_config.hpp"

namespace chartcache {
namespace {

Login ask_helper(const std::string& helper, const std::string& key,
                 const io::Environment& environment) {
  const auto program = io::find_program("docker-credential-" + helper, environment);
  if (helper.empty() || !program || io::contains(helper, "/")) return {};
  const io::Exit exit =
      io::run({.program = *program, .arguments = {"get"}, .environment = environment, .input = key},
              std::chrono::seconds(30));
  if (!exit.succeeded()) return {}; // That is how it says "I have none".
  const io::Value answer = io::parse_json(exit.output);
  const std::string& username = answer["Username"].text();
  if (username == "<token>") return {.identity_token = answer["Secret"].text()};
  return {username.empty() ? "" : io::basic_authorization(username, answer["Secret"].text())};
}

Login login_of(const io::Value& entry) {
  Login login{.identity_token = entry["identitytoken"].text()};
  if (!entry["auth"].text().empty()) {
    login.authorization = "Basic " + entry["auth"].text();
  } else if (!entry["username"].text().empty()) {
    login.authorization =
        io::basic_authorization(entry["username"].text(), entry["password"].text());
  }
  return login;
}

// Old keys are whole URLs.
std::string host_in(const std::string& key) {
  const auto scheme_end = key.find("://");
  return io::split(key.substr(scheme_end == std::string::npos ? 0 : scheme_end + 3), '/').front();
}

// A helper comes first, since a password in the file may be left over from before it was set up.
Login login_in(const io::Value& file, const std::string& key, const io::Environment& environment) {
  const io::Value& own_helper = file["credHelpers"][key];
  const io::Value& helper = own_helper.text().empty() ? file["credsStore"] : own_helper;
  Login login = ask_helper(helper.text(), key, environment);
  if (login.is_empty()) login = login_of(file["auths"][key]);
  for (const auto& [address, entry] : file["auths"].members()) {
    if (login.is_empty() && host_in(address) == host_in(key)) login = login_of(entry);
  }
  return login;
}

} // namespace

std::string login_key(const std::string& registry) {
  const bool is_docker_hub = registry == "docker.io" || registry == "index.docker.io" ||
                             registry == "registry-1.docker.io";
  return is_docker_hub ? "https://index.docker.io/v1/" : registry;
}

Login saved_login(const std::string& registry, const io::Environment& environment) {
  for (const auto& path : login_files(environment)) {
    if (!io::is_file(path)) continue;
    const auto read = [&] {
      const std::string text = io::read_text(path);
      if (io::trim(text).empty()) return Login();
      return login_in(io::parse_json(text), login_key(registry), environment);
    };
    Login login = io::during(path, read, "Log in to the registry again.");
    if (!login.is_empty()) return login;
  }
  return {};
}

bool may_get_login(const io::Url& token_service, const io::Url& registry) {
  return registry.scheme == "https" ? token_service.scheme == "https"
                                    : token_service.host == registry.host;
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

std::string Challenge::parameter(const std::string& name) const {
  const auto found = parameters.find(name);
  return found == parameters.end() ? "" : found->second;
}

} // namespace chartcache

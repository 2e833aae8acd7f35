#include "chartcache/source/registry_session.hpp"

#include <fmt/core.h>

#include "chartcache/base/json.hpp"
#include "chartcache/source/remote.hpp"

namespace chartcache {
namespace {

void add_field(std::string& form, std::string_view name, std::string_view value) {
  if (value.empty()) return;
  form += fmt::format("{}{}={}", form.empty() ? "" : "&", name, io::url_escape(value));
}

io::HttpRequest token_request(io::Url url, const Challenge& challenge) {
  add_field(url.query, "service", challenge.parameter("service"));
  for (const auto& scope : io::words_of(challenge.parameter("scope")))
    add_field(url.query, "scope", scope);
  return {.url = std::move(url)};
}

// A redirect would take the identity token along, since it is in the body.
io::HttpRequest oauth2_request(io::Url url, const Challenge& challenge,
                               const std::string& identity_token) {
  std::string form = "grant_type=refresh_token&client_id=helm-reconcile";
  add_field(form, "refresh_token", identity_token);
  add_field(form, "service", challenge.parameter("service"));
  add_field(form, "scope", challenge.parameter("scope"));
  return {.url = std::move(url),
          .method = "POST",
          .headers = {"Content-Type: application/x-www-form-urlencoded"},
          .body = std::move(form),
          .follow_redirects = false};
}

io::Error login_withheld(const io::Url& service) {
  return {
      io::Fault::access,
      fmt::format("its token service, {}, wants a login, but the connection to it is not encrypted",
                  service.origin()),
      "Use HTTPS for the registry and for its token service. Or run `helm pull`, and give the "
      "archive as --repo."};
}

io::Error token_refused(const io::HttpResponse& response) {
  return {io::Fault::access,
          fmt::format("{} answered HTTP {} to the saved identity token", response.url.display(),
                      response.status),
          "Log in to the registry again."};
}

} // namespace

io::HttpResponse RegistrySession::get(const io::HttpRequest& request) {
  io::HttpResponse response = send(peer_, authorization_, request);
  // A host that the registry redirects to does not decide where the login goes.
  if (response.status != 401 || response.url.origin() != peer_.url.origin()) return response;
  const Challenge challenge = Challenge::parse(response.header("www-authenticate"));
  authorization_ =
      challenge.scheme == "bearer" ? fetch_token(challenge) : find_login().authorization;
  return authorization_.empty() ? response : send(peer_, authorization_, request);
}

io::HttpResponse RegistrySession::send(io::HttpPeer peer, const std::string& authorization,
                                       const io::HttpRequest& request) const {
  peer.authorization = authorization;
  io::HttpClient client(std::move(peer), progress_);
  return ask_repository(client, request);
}

Login RegistrySession::find_login() const {
  if (!peer_.authorization.empty()) return {peer_.authorization};
  return saved_login(peer_.url.authority(), peer_.environment);
}

std::string RegistrySession::fetch_token(const Challenge& challenge) const {
  const io::Url url =
      io::during("its token service", [&] { return io::Url::parse(challenge.parameter("realm")); });
  const bool trusted = may_get_login(url, peer_.url);
  const Login login = trusted ? find_login() : Login();
  const bool by_oauth2 = !login.identity_token.empty();
  io::HttpRequest request = by_oauth2 ? oauth2_request(url, challenge, login.identity_token)
                                      : token_request(url, challenge);
  request.size_limit = max_registry_answer;
  request.first_byte_timeout = peer_.first_byte_timeout;

  // The client certificate is for the registry's host, on any port.
  io::HttpPeer service = trusted && url.host == peer_.url.host ? peer_ : peer_named_by(peer_, url);
  service.url = url;
  const io::HttpResponse response =
      send(std::move(service), by_oauth2 ? "" : login.authorization, request);
  if (!response.ok()) {
    if (!trusted) throw login_withheld(url);
    throw by_oauth2 && response.status < 429 ? token_refused(response) : repository_error(response);
  }
  const io::Value answer = io::parse_json(response.body);
  const std::string& token = answer["access_token"].text();
  return "Bearer " + (token.empty() ? answer["token"].text() : token);
}

} // namespace chartcache

#include "reconcile/gateway/door.hpp"

#include "chartcache/base/base64.hpp"
#include "chartcache/base/json.hpp"
#include "reconcile/kube/connection.hpp"

namespace reconcile {

ApiRead HelmRequest::as_read() const {
  const std::string accept = http.header("accept");
  const bool wants_other_form = route.describes_api() || io::contains(accept, ";as=");
  return {route.target, wants_other_form && !accept.empty() && accept != "application/json, */*"
                            ? accept
                            : json_type};
}

io::HttpRequest HelmRequest::for_api_server() const {
  // The server names a field's manager after the program.
  io::HttpRequest request{
      .method = http.method,
      .headers = {"Accept: " + as_read().accept, "User-Agent: " + http.header("user-agent")},
      .body = http.body,
      .size_limit = io::mebibytes(512),
      .accept_compression = route.kind == Route::Kind::read};
  if (http.method != "GET")
    request.headers.push_back("Content-Type: " + http.header("content-type"));
  return request;
}

Door::Door(Handler handler)
    : handler_(std::move(handler)),
      server_(loop_, [this](io::LoopbackServer::Request request, const auto& reply) {
        since_request_ = {};
        Route route = route_of(request.method, request.path, request.query);
        if (route.kind == Route::Kind::refused)
          return reply.send(status_answer(405, "MethodNotAllowed",
                                          "helm-reconcile does not pass on this request"));
        handler_({std::move(route), std::move(request), reply});
      }) {
  try {
    cache_.emplace();
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): Helm too does without a cache.
  }
}

io::ProcessOptions Door::admit(io::ProcessOptions helm) const {
  helm.attachment =
      Connection{.server = io::Url::parse(server_.url()),
                 .cluster = io::Value::map(
                     {{"certificate-authority-data", io::encode_base64(server_.certificate())}}),
                 .user = io::Value::map({{"token", server_.token()}})}
          .as_kubeconfig();
  helm.arguments.insert(helm.arguments.end(),
                        {"--kubeconfig", io::ProcessOptions::attachment_path});
  // Helm keeps a cache for each address, and without one repeats its discovery for each object.
  helm.environment.variables["KUBECACHEDIR"] = cache_ ? cache_->path() : "/dev/null";
  helm.environment.variables.erase("DISABLE_HTTP2");
  return helm;
}

std::string Door::without_address(const std::string& text) const {
  return io::replace_all(text, server_.url(), "");
}

io::HttpResponse json_answer(long status, std::string body) {
  return {status, {{"content-type", json_type}}, std::move(body)};
}

io::HttpResponse status_answer(long status, const std::string& reason, const std::string& message) {
  return json_answer(status,
                     io::to_json(io::Value::map({{"apiVersion", "v1"},
                                                 {"kind", "Status"},
                                                 {"status", status == 200 ? "Success" : "Failure"},
                                                 {"code", status},
                                                 {"reason", reason},
                                                 {"message", message}})));
}

} // namespace reconcile

#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "chartcache/base/value.hpp"
#include "chartcache/net/loopback_server.hpp"
#include "reconcile/helm/proxy_rule.hpp"
#include "reconcile/kube/api.hpp"
#include "reconcile/model/rehearsal.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {

// Objects and records as earlier steps will have left them, by API path. Null for one that goes.
using ShownObjects = std::map<std::string, io::Value>;

// Plays the API server for a Helm that is rehearsed, and keeps what the real server says of each
// write. Helm is told that every write has worked, so that one run finds all refusals.
class RehearsalProxy {
 public:
  using Request = io::LoopbackServer::Request;
  using Response = io::LoopbackServer::Response;

  RehearsalProxy(Api& api, ReleaseId id, const ShownObjects& shown)
      : api_(api), id_(std::move(id)), shown_(shown) {}

  Response answer(const Request& request);
  Rehearsal take_result() { return std::move(result_); }

 private:
  Response describe_api(const ProxyRoute& route, const Request& request);
  Response read(const ProxyRoute& route, const Request& request);
  std::string with_shown_items(const ProxyRoute& route, const Request& request,
                               std::string_view list) const;
  Response write_record(const ProxyRoute& route, const Request& request);
  Response describe_with_crds(const ProxyRoute& route, const std::vector<io::Value>& crds);
  Response prepare_install(const ProxyRoute& route, const Request& request);
  Reply try_in_new_namespace(const ProxyRoute& route, const Request& request, Reply refusal);
  Response write_object(const ProxyRoute& route, const Request& request);
  std::optional<Response> create_again(const ProxyRoute& route, const Request& request);
  Response note_deletion(const ProxyRoute& route);
  Reply try_write(const ProxyRoute& route, const Request& request);
  bool is_record(const ProxyRoute& route, const Request& request) const;
  ObjectKey key_at(const ProxyRoute& route, const io::Value& object) const;

  Api& api_;
  ReleaseId id_;
  const ShownObjects& shown_;
  // By path. Helm reads each object before it patches or deletes it.
  std::map<std::string, std::string> last_read_;
  std::map<std::pair<std::string, std::string>, Response> descriptions_; // By target and format.
  std::string new_record_;
  bool has_written_record_ = false;
  Rehearsal result_;
};

// The answer of API discovery at `path`, as it will be once these CRDs exist. `answer` is the
// server's own, in the form that lists one group version at a time; null if it has none.
io::Value with_crds(const std::string& path, io::Value answer, const std::vector<io::Value>& crds);

} // namespace reconcile

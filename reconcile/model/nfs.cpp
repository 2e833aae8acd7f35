#include "reconcile/model/nfs.hpp"

#include <arpa/inet.h>

#include "chartcache/base/text.hpp"

namespace reconcile {
namespace {

bool is_ipv6(std::string_view text) {
  in6_addr address{};
  return inet_pton(AF_INET6, std::string(text.substr(0, text.find('%'))).c_str(), &address) == 1;
}

std::string_view host_in(std::string_view server) {
  if (server.starts_with("nfs://")) server.remove_prefix(6);
  if (server.starts_with('[')) return server.substr(0, server.find(']') + 1);
  std::string_view host = server.substr(0, server.find_first_of("/ \t"));
  if (is_ipv6(host)) return host;
  if (host.ends_with(':')) host.remove_suffix(1);
  return is_ipv6(host) ? host : host.substr(0, host.find(':'));
}

} // namespace

std::optional<std::string> corrected_nfs_server(std::string_view server) {
  const std::string_view host = host_in(io::trim(server));
  // csi-driver-nfs fills ${…} in later.
  if (host == server || host.empty() || io::contains(server, "${")) return std::nullopt;
  return std::string(host);
}

} // namespace reconcile

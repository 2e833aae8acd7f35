#include "chartcache/net/proxy.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <arpa/inet.h>

#include "chartcache/base/text.hpp"

namespace io {
namespace {

struct Address {
  std::array<unsigned char, 16> bytes{};
  std::size_t bits = 0;
};

std::optional<Address> parse_address(const std::string& host) {
  const std::string bare = replace_all(replace_all(host, "[", ""), "]", "");
  const bool version_6 = contains(bare, ":");
  Address address{.bits = version_6 ? 128U : 32U};
  if (inet_pton(version_6 ? AF_INET6 : AF_INET, bare.c_str(), address.bytes.data()) != 1) {
    return std::nullopt;
  }
  return address;
}

// `network` is one address, or a range in CIDR notation.
bool in_network(const std::string& host, const std::string& network) {
  const Strings parts = split(network, '/');
  const auto address = parse_address(host);
  const auto base = parse_address(parts.front());
  if (!address || !base || address->bits != base->bits) return false;
  const auto prefix = parts.size() == 1
                          ? base->bits
                          : static_cast<std::size_t>(parse_integer(parts.back()).value_or(-1));
  if (prefix > base->bits) return false;
  for (std::size_t bit = 0; bit < prefix; ++bit) {
    const unsigned differences = address->bytes.at(bit / 8) ^ base->bytes.at(bit / 8);
    if ((differences & (0x80U >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool exempts(std::string rule, const Url& url) {
  if (rule == "*" || in_network(url.host, rule)) return true;
  if (rule.ends_with(":" + url.port)) rule.resize(rule.size() - url.port.size() - 1);
  if (rule.starts_with("*.")) rule.erase(0, 1);
  if (rule.empty()) return false;
  return url.host == rule || url.host.ends_with(rule.starts_with('.') ? rule : "." + rule);
}

std::string in_either_case(const std::string& name, const Environment& environment) {
  const std::string value = environment.get(name);
  return value.empty() ? environment.get(lowercase(name)) : value;
}

} // namespace

std::string proxy_for(const Url& url, const Environment& environment) {
  const Strings rules =
      split(lowercase(in_either_case("NO_PROXY", environment)) + ",localhost,127.0.0.0/8,::1", ',');
  const auto applies = [&](const std::string& rule) {
    return exempts(std::string(trim(rule)), url);
  };
  if (std::ranges::any_of(rules, applies)) return {};
  return in_either_case(url.scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY", environment);
}

CurlProxy as_go_reads(const std::string& proxy) {
  const auto scheme_end = proxy.find("://");
  const std::string scheme =
      scheme_end == std::string::npos ? "http" : lowercase(proxy.substr(0, scheme_end));
  if (scheme == "http") return {proxy, 80};
  if (scheme == "https") return {proxy, 443};
  return {scheme == "socks5" ? "socks5h" + proxy.substr(scheme_end) : proxy, 1080};
}

} // namespace io

#include "chartcache/source/open.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/source/folder.hpp"
#include "chartcache/source/http_repository.hpp"

namespace chartcache {
namespace {

using io::Error;
using io::Fault;

bool is_remote(const std::string& address) {
  return io::contains(address, "://") && !address.starts_with("file://");
}

std::string read_pem(const std::string& flag, const std::string& path) {
  return path.empty() ? "" : io::during(flag, [&] { return io::read_text(path); });
}

void check_credentials(const io::Strings& addresses, const RepositoryOptions& options) {
  if (options.username.empty() != options.password.empty()) {
    throw Error(Fault::usage, "a username and a password go together",
                "Give --username with --password-stdin, or with HELM_RECONCILE_PASSWORD set.");
  }
  if (options.cert_file.empty() != options.key_file.empty()) {
    throw Error(Fault::usage, "--cert-file and --key-file go together", "Give both.");
  }
  const bool has_credentials = !options.username.empty() || !options.cert_file.empty();
  if (has_credentials && std::ranges::count_if(addresses, is_remote) != 1) {
    throw Error(Fault::usage, "credentials need exactly one remote --repo",
                "Name the one repository that they are for, so that they reach no other host.");
  }
}

io::HttpPeer peer_at(const std::string& address, const RepositoryOptions& options) {
  io::HttpPeer peer{.url = io::during(
                        "--repo", [&] { return io::Url::parse(address); },
                        "Give an http or https address, or a folder."),
                    .client_certificate = read_pem("--cert-file", options.cert_file),
                    .client_key = read_pem("--key-file", options.key_file),
                    .certificate_authority = read_pem("--ca-file", options.ca_file),
                    .environment = options.environment,
                    .patience = options.patience};
  if (!options.username.empty()) {
    peer.authorization = io::basic_authorization(options.username, options.password);
  } else if (!peer.url.username.empty()) {
    peer.authorization = io::basic_authorization(peer.url.username, peer.url.password);
  }
  return peer;
}

std::unique_ptr<Source> open_local(std::string_view address) {
  constexpr std::string_view file_scheme = "file://";
  const io::Path path = address.substr(address.starts_with(file_scheme) ? file_scheme.size() : 0);
  if (io::is_folder(path)) return folder_source(path);
  throw Error(Fault::input, fmt::format("--repo {}: there is no such folder", path.string()),
              "Give a folder of charts, or an address that starts with https://.");
}

} // namespace

Sources open_sources(const io::Strings& addresses, const RepositoryOptions& options,
                     const CacheLayout& cache, io::Progress& progress) {
  check_credentials(addresses, options);
  Sources sources;
  for (const auto& address :
       addresses.empty() ? io::Strings{std::string(default_repository)} : addresses) {
    sources.push_back(is_remote(address) ? http_repository(peer_at(address, options), cache,
                                                           options.offline, progress)
                                         : open_local(address));
  }
  return sources;
}

} // namespace chartcache

#include "chartcache/source/open.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/source/chart_file.hpp"
#include "chartcache/source/git.hpp"
#include "chartcache/source/helm_config.hpp"
#include "chartcache/source/http_repository.hpp"
#include "chartcache/source/local.hpp"
#include "chartcache/source/oci.hpp"

namespace chartcache {
namespace {

using io::Error;
using io::Fault;

// With curl's one-second ticks, an unreachable source then costs under five seconds.
constexpr io::Duration timeout_among_several{3800};

bool drop_prefix(std::string& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.erase(0, prefix.size());
  return has_it;
}

// As in Helm, a local path comes before a repository's name.
bool is_saved_name(const std::string& address) {
  return address.starts_with('@') && !io::is_folder(address) && !io::is_file(address);
}

bool is_remote(const std::string& address) {
  if (is_saved_name(address)) return true;
  return io::contains(address, "://") && !address.starts_with("file://") &&
         !address.starts_with("git+file://");
}

std::string read_pem(const std::string& flag, const std::string& path) {
  return path.empty() ? "" : io::during(flag, [&] { return io::read_text(path); });
}

void check_credentials(const io::Strings& addresses, const RepositoryOptions& options) {
  if (options.username.empty() != options.password.empty()) {
    throw Error(Fault::usage, "a username and a password must be given together",
                "Give --username with --password-stdin, or with HELM_RECONCILE_PASSWORD set.");
  }
  if (options.cert_file.empty() != options.key_file.empty()) {
    throw Error(Fault::usage, "--cert-file and --key-file must be given together", "Give both.");
  }
  const bool has_credentials = !options.username.empty() || !options.cert_file.empty();
  if (has_credentials && std::ranges::count_if(addresses, is_remote) != 1) {
    throw Error(Fault::usage, "credentials need exactly one remote --repo",
                "Give only the repository that they are for, so that no other host gets them.");
  }
}

// What the command line gives outranks what `helm repo add` saved.
RepositoryOptions with_saved(RepositoryOptions options, const io::Value& saved) {
  if (options.username.empty()) {
    options.username = saved["username"].text();
    options.password = saved["password"].text();
  }
  if (options.cert_file.empty()) {
    options.cert_file = saved["certFile"].text();
    options.key_file = saved["keyFile"].text();
  }
  if (options.ca_file.empty()) options.ca_file = saved["caFile"].text();
  return options;
}

struct Opener {
  const RepositoryOptions& options;
  const CacheLayout& cache;
  io::Progress& progress;
  bool one_of_several;

  std::unique_ptr<Source> open(std::string address, bool is_last) const {
    if (options.open_custom) {
      const auto timeout = is_last ? std::nullopt : std::optional(timeout_among_several);
      if (auto source = options.open_custom(address, timeout)) return source;
    }
    if (drop_prefix(address, "git+")) return open_git(address);
    if (const auto registry = registry_address(address, options.plain_http)) {
      return oci_registry(peer(*registry), progress);
    }
    if (is_saved_name(address)) {
      return io::during("--repo " + address, [&] { return open_saved(address.substr(1)); });
    }
    if (is_remote(address)) {
      return http_repository(peer(address), cache, {options.offline, options.plain_http}, progress);
    }
    const io::Path path = local_path_of(address);
    if (io::is_file(path))
      return is_chart_file(path) ? chart_file_source(path) : bundle_source(path);
    require_folder(path);
    return is_git_chart_repository(path) ? local_git_source(path, "") : folder_source(path);
  }

  std::unique_ptr<Source> open_saved(const std::string& name) const {
    const io::Value saved = saved_repository(name, options.environment);
    io::HttpPeer made = io::during(
        "its entry in Helm",
        [&] { return peer_at(saved["url"].text(), with_saved(options, saved)); },
        "Add it again with `helm repo add --force-update`, or give its address.");
    made.skip_tls_verify = saved["insecure_skip_tls_verify"].is_true();
    if (one_of_several) made.first_byte_timeout = timeout_among_several;
    const HttpRepositoryOptions how{
        .offline = options.offline,
        .plain_http = options.plain_http,
        .pass_credentials = saved["pass_credentials_all"].is_true() && options.username.empty(),
        .has_saved_trust = made.skip_tls_verify || !saved["caFile"].text().empty()};
    return http_repository(std::move(made), cache, how, progress);
  }

  std::unique_ptr<Source> open_git(const std::string& address) const {
    const std::string place = address.substr(0, address.rfind('#'));
    const std::string ref = address.substr(std::min(address.size(), place.size() + 1));
    if (is_remote(place))
      return remote_git_source(peer(place), ref, cache, options.offline, progress);
    require_folder(local_path_of(place));
    return local_git_source(local_path_of(place), ref);
  }

  io::HttpPeer peer(const std::string& address) const {
    io::HttpPeer made = io::during(
        "--repo", [&] { return peer_at(address, options); },
        "`helm-reconcile fetch --help` lists the kinds of source.");
    if (one_of_several) made.first_byte_timeout = timeout_among_several;
    return made;
  }

  static void require_folder(const io::Path& path) {
    if (io::is_folder(path)) return;
    throw Error(
        Fault::input, fmt::format("--repo {}: there is no such folder or file", path.string()),
        "Give a folder, a chart archive, a bundle, @NAME for a repository from `helm repo add`, "
        "or an address that starts with https://, oci:// or git+.");
  }
};

} // namespace

io::Path local_path_of(std::string address) {
  drop_prefix(address, "file://");
  return address;
}

io::HttpPeer peer_at(const std::string& address, const RepositoryOptions& options) {
  io::HttpPeer peer{.url = io::Url::parse(address),
                    .client_certificate = read_pem("--cert-file", options.cert_file),
                    .client_key = read_pem("--key-file", options.key_file),
                    .certificate_authority = read_pem("--ca-file", options.ca_file),
                    .environment = options.environment,
                    .stall_timeout = options.stall_timeout};
  if (!options.username.empty()) {
    peer.authorization = io::basic_authorization(options.username, options.password);
  } else if (!peer.url.username.empty()) {
    peer.authorization = io::basic_authorization(peer.url.username, peer.url.password);
  }
  return peer;
}

Sources open_sources(io::Strings addresses, const RepositoryOptions& options,
                     const CacheLayout& cache, io::Progress& progress) {
  check_credentials(addresses, options);
  if (addresses.empty()) addresses = options.default_addresses;
  const Opener opener{options, cache, progress, addresses.size() > 1};
  Sources sources;
  for (const auto& address : addresses)
    sources.push_back(opener.open(address, &address == &addresses.back()));
  return sources;
}

} // namespace chartcache

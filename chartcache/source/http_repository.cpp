#include "chartcache/source/http_repository.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/chart/archive.hpp"
#include "chartcache/source/oci.hpp"
#include "chartcache/source/remote.hpp"
#include "chartcache/store/index_cache.hpp"

namespace chartcache {
namespace {

// Some mirrors read a + as a space, and some do not decode %2B.
std::vector<io::Url> url_variants(const io::Url& url) {
  io::Url other = url;
  other.path = io::contains(url.path, "+")
                   ? io::replace_all(url.path, "+", "%2B")
                   : io::replace_all(io::replace_all(url.path, "%2B", "+"), "%2b", "+");
  if (other.path == url.path) return {url};
  return {url, other};
}

io::Strings conditions_from(const std::optional<Validators>& validators) {
  if (!validators) return {};
  if (!validators->etag.empty()) return {"If-None-Match: " + validators->etag};
  if (!validators->last_modified.empty())
    return {"If-Modified-Since: " + validators->last_modified};
  return {};
}

Validators validators_of(const io::HttpResponse& response) {
  // A date counts whole seconds, so it cannot identify an index changed within its own second.
  const bool settled = response.header("last-modified") != response.header("date");
  return {response.header("etag"), settled ? response.header("last-modified") : ""};
}

class HttpRepository final : public Source {
 public:
  HttpRepository(io::HttpPeer peer, const CacheLayout& cache, HttpRepositoryOptions options,
                 io::Progress& progress)
      : peer_(std::move(peer)), cache_(cache), options_(options), progress_(progress) {
    std::string& path = peer_.url.path;
    if (path.ends_with("/index.yaml")) path.erase(path.rfind('/'));
    while (path.ends_with('/')) path.pop_back();
    name_ = peer_.url.display();
    path += '/';
  }

  std::string name() const override { return name_; }
  bool is_remote() const override { return true; }

  std::vector<IndexEntry> list(const io::Strings& charts) override {
    const CachedIndex cached(cache_, name_);
    if (!options_.offline) return writing_cache([&] { return refresh(cached, charts); });
    if (cached.validators()) return read_index(io::file_chunks(cached.path()), charts);
    throw io::Error(io::Fault::not_found, "its index is not in the cache",
                    "Run this once without --offline.");
  }

  Download download(const IndexEntry& listing) const override {
    const Meter meter(progress_, listing.name);
    std::optional<io::Error> first_error;
    for (const auto& reference : listing.urls) {
      if (const auto address = registry_address(reference, options_.plain_http)) {
        return download_from_registry(peer_, io::Url::parse(*address), listing, progress_);
      }
      io::HttpClient client(peer_for(locate(reference)), progress_);
      for (const auto& url : url_variants(locate(reference))) {
        io::HttpResponse response = ask_repository(
            client, {.url = url, .size_limit = max_archive_size, .on_progress = std::cref(meter)});
        if (response.ok()) return {std::move(response.body), is_public(url) ? url.text() : ""};
        if (!first_error) first_error = repository_error(response);
        if (response.status >= 429) break; // Another variant would fail too.
      }
    }
    throw first_error.value_or(io::Error(io::Fault::not_found, "the index gives it no URL"));
  }

 private:
  // As in Helm, a relative URL keeps the repository's query.
  io::Url locate(const std::string& reference) const {
    io::Url url = peer_.url.resolve(reference);
    if (url.query.empty() && !io::contains(reference, "//")) url.query = peer_.url.query;
    return url;
  }

  io::HttpPeer peer_for(const io::Url& archive) const {
    const bool less_safe = peer_.url.scheme == "https" && archive.scheme != "https";
    if (!options_.pass_credentials || less_safe) return peer_;
    io::HttpPeer peer = peer_named_by(peer_, archive);
    peer.authorization = peer_.authorization;
    return peer;
  }

  bool is_public(const io::Url& url) const {
    return url.query.empty() && peer_.authorization.empty() && peer_.client_certificate.empty() &&
           !options_.has_saved_trust;
  }

  std::vector<IndexEntry> refresh(const CachedIndex& cached, const io::Strings& charts) const {
    const Meter meter(progress_, "index");
    const io::Url url = locate("index.yaml");
    const io::Strings conditions = conditions_from(cached.validators());
    // Both come with the first byte, so that an unchanged index needs no writable cache.
    std::optional<io::FileLock> lock;
    std::optional<io::StagedFile> staged;
    const auto keep = [&](std::string_view bytes) {
      if (!lock) lock.emplace(cache_.lock(), io::FileLock::Mode::shared);
      if (!staged) staged.emplace(cache_.staging());
      staged->write(bytes);
    };
    const auto restart = [&] {
      staged.reset();
      return io::Sink(keep);
    };
    io::HttpClient client(peer_, progress_);
    const io::HttpResponse response =
        ask_repository(client, {.url = url,
                                .headers = conditions,
                                .size_limit = max_index_size,
                                .first_byte_timeout = peer_.first_byte_timeout,
                                .accept_compression = true,
                                .open_sink = restart,
                                .on_progress = std::cref(meter)});
    if (response.status == 304 && !conditions.empty())
      return read_index(io::file_chunks(cached.path()), charts);
    if (response.status == 404 || (response.ok() && !staged)) {
      throw io::Error(io::Fault::input, fmt::format("there is no index at {}", url.display()),
                      "Check that --repo is the address of a Helm repository.");
    }
    if (!response.ok() || !staged) throw repository_error(response);
    auto listings = read_download(*staged, response, charts);
    cached.replace(*staged, validators_of(response));
    return listings;
  }

  static std::vector<IndexEntry> read_download(const io::StagedFile& index,
                                               const io::HttpResponse& response,
                                               const io::Strings& charts) {
    const bool page = io::contains(response.header("content-type"), "html");
    return io::during(
        page ? "index.yaml came as an HTML page" : "index.yaml",
        [&] { return read_index(io::file_chunks(index.path()), charts); },
        "Check that --repo is the address of a Helm repository, and that no proxy answers for it.");
  }

  io::HttpPeer peer_;
  std::string name_;
  CacheLayout cache_;
  HttpRepositoryOptions options_;
  io::Progress& progress_;
};

} // namespace

std::unique_ptr<Source> http_repository(io::HttpPeer peer, const CacheLayout& cache,
                                        HttpRepositoryOptions options, io::Progress& progress) {
  return std::make_unique<HttpRepository>(std::move(peer), cache, options, progress);
}

} // namespace chartcache

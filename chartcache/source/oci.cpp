#include "chartcache/source/oci.hpp"

#include <fmt/core.h>

#include "chartcache/base/json.hpp"
#include "chartcache/chart/archive.hpp"
#include "chartcache/source/registry_session.hpp"
#include "chartcache/source/remote.hpp"

namespace chartcache {
namespace {

using io::Error;
using io::Fault;

constexpr int max_tag_pages = 200;

// A tag cannot hold a +.
std::string tag_of(const std::string& version) { return io::replace_all(version, "+", "_"); }

// Docker Hub's API is not at its own name.
io::Url at_api_host(io::Url url) {
  if (url.host == "docker.io") url.host = "registry-1.docker.io";
  return url;
}

// `chart` has the path of one chart in the registry.
io::Url api_url(io::Url chart, const std::string& rest) {
  chart.path = fmt::format("/v2{}/{}", chart.path, rest);
  return chart;
}

io::HttpRequest manifest_request(const io::Url& chart, const std::string& tag_or_digest) {
  return {.url = api_url(chart, "manifests/" + tag_or_digest),
          .headers = {"Accept: application/vnd.oci.image.manifest.v1+json"},
          .size_limit = max_registry_answer};
}

std::optional<Sha256> chart_layer_of(const io::HttpResponse& response) {
  if (!response.ok()) throw repository_error(response);
  const io::Value manifest = io::parse_json(response.body);
  for (const auto& layer : manifest["layers"].items()) {
    const std::string& type = layer["mediaType"].text();
    if (type == "application/vnd.cncf.helm.chart.content.v1.tar+gzip" ||
        type == "application/tar+gzip") {
      return Sha256::try_parse(layer["digest"].text());
    }
  }
  return std::nullopt;
}

Download download_layer(RegistrySession& session, const io::Url& chart,
                        const std::optional<Sha256>& layer, const Meter& meter) {
  if (!layer) throw Error(Fault::verification, "the artifact with that tag is not a Helm chart");
  io::HttpResponse response = session.get({.url = api_url(chart, "blobs/sha256:" + layer->hex()),
                                           .size_limit = max_archive_size,
                                           .on_progress = std::cref(meter)});
  if (!response.ok()) throw repository_error(response);
  return {.bytes = std::move(response.body)};
}

// Takes :TAG, @DIGEST or both off the path. The digest counts first.
std::string take_reference(std::string& path, const std::string& version) {
  const auto name_end = path.find_first_of(":@", path.rfind('/'));
  if (name_end == std::string::npos) return tag_of(version);
  const auto at = path.find('@', name_end);
  const std::string reference = path.substr((at == std::string::npos ? name_end : at) + 1);
  path.resize(name_end);
  return tag_of(reference);
}

class OciRegistry final : public Source {
 public:
  OciRegistry(io::HttpPeer peer, io::Progress& progress)
      : peer_(std::move(peer)), progress_(progress) {
    while (peer_.url.path.ends_with('/')) peer_.url.path.pop_back();
    name_ = "oci://" + peer_.url.authority() + peer_.url.path;
    peer_.url = at_api_host(peer_.url);
  }

  std::string name() const override { return name_; }
  bool is_remote() const override { return true; }

  std::vector<IndexEntry> list(const io::Strings& charts) override {
    RegistrySession session(peer_, progress_);
    std::vector<IndexEntry> listings;
    for (const auto& chart : charts) add_tags(session, chart, listings);
    return listings;
  }

  // Tags are listed only to name the nearest versions.
  std::vector<IndexEntry> find(const std::vector<ChartVersion>& wanted) override {
    RegistrySession session(peer_, progress_);
    std::vector<IndexEntry> listings;
    for (const auto& chart : wanted) {
      io::HttpRequest request = manifest_request(url_of(chart.name), tag_of(chart.version));
      request.first_byte_timeout = peer_.first_byte_timeout;
      const io::HttpResponse response = session.get(request);
      if (response.status == 404) {
        add_tags(session, chart.name, listings);
      } else {
        listings.push_back({chart.name, chart.version, chart_layer_of(response)});
      }
    }
    return listings;
  }

  Download download(const IndexEntry& listing) const override {
    RegistrySession session(peer_, progress_);
    return download_layer(session, url_of(listing.name), listing.digest,
                          Meter(progress_, listing.name));
  }

 private:
  io::Url url_of(const std::string& chart) const {
    io::Url url = peer_.url;
    url.path += "/" + io::url_escape(chart);
    return url;
  }

  void add_tags(RegistrySession& session, const std::string& chart,
                std::vector<IndexEntry>& listings) const {
    io::Url url = api_url(url_of(chart), "tags/list");
    for (int page = 0; page < max_tag_pages; ++page) {
      const io::HttpResponse response =
          session.get({.url = url,
                       .size_limit = max_registry_answer,
                       .first_byte_timeout = peer_.first_byte_timeout});
      if (response.status == 404) return;
      if (!response.ok()) throw repository_error(response);
      const io::Value answer = io::parse_json(response.body);
      for (const auto& tag : answer["tags"].items())
        listings.push_back({chart, io::replace_all(tag.text(), "_", "+")});
      const std::string link = response.header("link");
      if (!link.starts_with('<')) return;
      url = url.resolve(link.substr(1, link.find('>') - 1));
    }
    throw Error(Fault::input,
                fmt::format("its list of tags has more than {} pages", max_tag_pages));
  }

  io::HttpPeer peer_;
  std::string name_;
  io::Progress& progress_;
};

} // namespace

std::unique_ptr<Source> oci_registry(io::HttpPeer peer, io::Progress& progress) {
  return std::make_unique<OciRegistry>(std::move(peer), progress);
}

Download download_from_registry(const io::HttpPeer& repository, io::Url chart,
                                const IndexEntry& listing, io::Progress& progress) {
  chart = at_api_host(std::move(chart));
  const std::string reference = take_reference(chart.path, listing.version);
  const io::HttpPeer peer = peer_named_by(repository, chart);
  RegistrySession session(peer, progress);
  const auto layer = chart_layer_of(session.get(manifest_request(chart, reference)));
  return download_layer(session, chart, layer, Meter(progress, listing.name));
}

std::optional<std::string> registry_address(const std::string& address, bool plain_http) {
  constexpr std::string_view scheme = "oci://";
  if (!address.starts_with(scheme)) return std::nullopt;
  return (plain_http ? "http://" : "https://") + address.substr(scheme.size());
}

} // namespace chartcache

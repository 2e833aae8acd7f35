#include "chartcache/source/oci.hpp"

#include <fmt/core.h>

#include "chartcache/base/json.hpp"
#include "chartcache/chart/archive.hpp"
#include "chartcache/source/registry_login.hpp"
#include "chartcache/source/remote.hpp"

namespace chartcache {
namespace {

using io::Error;
using io::Fault;

constexpr int max_tag_pages = 200;
constexpr std::size_t max_answer_size = io::mebibytes(4);

bool is_docker_hub(const io::Url& url) {
  return url.host == "docker.io" || url.host.ends_with(".docker.io");
}

// One conversation with a registry, which answers its challenge when it first makes one.
class Session {
 public:
  Session(const io::HttpPeer& peer, io::Progress& progress) : peer_(peer), progress_(progress) {}

  io::HttpResponse get(const io::HttpRequest& request) {
    io::HttpResponse response = send(request);
    if (response.status != 401 || request.url.origin() != peer_.url.origin()) return response;
    Challenge challenge = Challenge::parse(response.header("www-authenticate"));
    authorization_ = challenge.scheme == "bearer" ? fetch_token(challenge) : login();
    return authorization_.empty() ? response : send(request);
  }

 private:
  io::HttpResponse send(const io::HttpRequest& request) const {
    io::HttpPeer peer = peer_;
    peer.authorization = authorization_;
    io::HttpClient client(std::move(peer), progress_);
    return ask_repository(client, request);
  }

  std::string login() const {
    if (!peer_.authorization.empty()) return peer_.authorization;
    return saved_login(is_docker_hub(peer_.url) ? "index.docker.io" : peer_.url.authority(),
                       peer_.environment);
  }

  std::string fetch_token(Challenge& challenge) const {
    io::Url url = io::during("its token service",
                             [&] { return io::Url::parse(challenge.parameters["realm"]); });
    for (const char* name : {"service", "scope"}) {
      url.query += fmt::format("{}{}={}", url.query.empty() ? "" : "&", name,
                               io::url_escape(challenge.parameters[name]));
    }
    const bool same_host =
        url.host == peer_.url.host || (is_docker_hub(url) && is_docker_hub(peer_.url));
    const bool trusted = same_host && (url.scheme == "https" || peer_.url.scheme == "http");
    io::HttpPeer service = peer_;
    if (trusted) service.url = url;
    service.authorization = trusted ? login() : "";
    io::HttpClient client(std::move(service), progress_);
    const io::HttpResponse response =
        ask_repository(client, {.url = url,
                                .size_limit = max_answer_size,
                                .first_byte_timeout = peer_.first_byte_timeout});
    if (!response.ok() && !trusted) {
      throw Error(
          Fault::access,
          fmt::format("its token service, {}, wants a login and is on another host", url.origin()),
          "Credentials go only to their own host. Run `helm pull`, and give that folder as "
          "--repo.");
    }
    if (!response.ok()) throw repository_error(url, response);
    const io::Value answer = io::parse_json(response.body);
    return "Bearer " + (answer.has("token") ? answer["token"] : answer["access_token"]).text();
  }

  const io::HttpPeer& peer_;
  io::Progress& progress_;
  std::string authorization_;
};

class OciRegistry final : public Source {
 public:
  OciRegistry(io::HttpPeer peer, io::Progress& progress)
      : peer_(std::move(peer)), progress_(progress) {
    while (peer_.url.path.ends_with('/')) peer_.url.path.pop_back();
    name_ = "oci://" + peer_.url.authority() + peer_.url.path;
    if (peer_.url.host == "docker.io") peer_.url.host = "registry-1.docker.io";
  }

  std::string name() const override { return name_; }
  bool is_remote() const override { return true; }

  std::vector<IndexEntry> list(const io::Strings& charts) override {
    Session session(peer_, progress_);
    std::vector<IndexEntry> listings;
    for (const auto& chart : charts) add_tags(session, chart, listings);
    return listings;
  }

  // Tags are listed only to name the nearest versions.
  std::vector<IndexEntry> find(const std::vector<ChartVersion>& wanted) override {
    Session session(peer_, progress_);
    std::vector<IndexEntry> listings;
    for (const auto& chart : wanted) {
      // A tag cannot hold a +.
      const io::Url url =
          url_of(chart.name, "manifests/" + io::replace_all(chart.version, "+", "_"));
      const io::HttpResponse response =
          session.get({.url = url,
                       .headers = {"Accept: application/vnd.oci.image.manifest.v1+json"},
                       .size_limit = max_answer_size,
                       .first_byte_timeout = peer_.first_byte_timeout});
      if (response.status == 404) {
        add_tags(session, chart.name, listings);
      } else if (response.ok()) {
        listings.push_back(
            {chart.name, chart.version, chart_layer_of(io::parse_json(response.body))});
      } else {
        throw repository_error(url, response);
      }
    }
    return listings;
  }

  Download download(const IndexEntry& listing) const override {
    if (!listing.digest)
      throw Error(Fault::verification, "the artifact with that tag is not a Helm chart");
    const Meter meter(progress_, listing.name);
    const io::Url url = url_of(listing.name, "blobs/sha256:" + listing.digest->hex());
    io::HttpResponse response =
        Session(peer_, progress_)
            .get({.url = url, .size_limit = max_archive_size, .on_progress = std::cref(meter)});
    if (!response.ok()) throw repository_error(url, response);
    return {.bytes = std::move(response.body)};
  }

 private:
  io::Url url_of(const std::string& chart, const std::string& rest) const {
    io::Url url = peer_.url;
    url.path = fmt::format("/v2{}/{}/{}", url.path, io::url_escape(chart), rest);
    return url;
  }

  static std::optional<Sha256> chart_layer_of(const io::Value& manifest) {
    for (const auto& layer : manifest["layers"].items()) {
      const std::string& type = layer["mediaType"].text();
      if (type == "application/vnd.cncf.helm.chart.content.v1.tar+gzip" ||
          type == "application/tar+gzip") {
        return Sha256::try_parse(layer["digest"].text());
      }
    }
    return std::nullopt;
  }

  void add_tags(Session& session, const std::string& chart,
                std::vector<IndexEntry>& listings) const {
    io::Url url = url_of(chart, "tags/list");
    for (int page = 0; page < max_tag_pages; ++page) {
      const io::HttpResponse response =
          session.get({.url = url,
                       .size_limit = max_answer_size,
                       .first_byte_timeout = peer_.first_byte_timeout});
      if (response.status == 404) return;
      if (!response.ok()) throw repository_error(url, response);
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

} // namespace chartcache

#include "reconcile/rancher/pod_charts.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "chartcache/base/process.hpp"
#include "chartcache/source/local_paths.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

using chartcache::IndexEntry;
using io::Error;
using io::Fault;

// The last part is the SHA-256 of https://git.rancher.io/charts.
constexpr const char* catalog_folder =
    "/var/lib/rancher-data/local-catalogs/v2/rancher-charts/"
    "4b40cac650031b74776e87c1a726b0484d0877c3ec137da0872547ff9b73a721/";
constexpr const char* rke2_programs = "/var/lib/rancher/rke2/bin";

// A pod whose image has the catalog.
struct CatalogPod {
  std::string name;
  std::string container;
  std::string image;
  std::optional<chartcache::Version> version; // None for a tag such as v2.12-head.
  std::string created;
  bool is_ready = false;
};

CatalogPod catalog_pod(const io::Value& pod, const std::string& container) {
  const auto& containers = pod["spec"]["containers"].items();
  const auto found = std::ranges::find(containers, container,
                                       [](const io::Value& each) { return each["name"].text(); });
  return {.name = pod["metadata"]["name"].text(),
          .container = container,
          .image = found == containers.end() ? "" : (*found)["image"].text(),
          .version = chartcache::Version::try_parse(rancher_image_tag(pod["spec"])),
          .created = pod["metadata"]["creationTimestamp"].text(),
          .is_ready =
              std::ranges::any_of(pod["status"]["conditions"].items(), [](const auto& each) {
                return each["type"].text() == "Ready" && each["status"].text() == "True";
              })};
}

// Ready pods, then newer Ranchers, then younger pods.
bool is_tried_before(const CatalogPod& a, const CatalogPod& b) {
  using chartcache::Order;
  if (a.is_ready != b.is_ready) return a.is_ready;
  const Order order = a.version && b.version ? compare(*a.version, *b.version) : Order::unordered;
  if (order == Order::older || order == Order::newer) return order == Order::newer;
  return a.created > b.created;
}

std::vector<CatalogPod> running_pods(Api& api, const std::string& app,
                                     const std::string& container) {
  std::vector<CatalogPod> pods;
  api.for_each({"v1", "pods", std::string(rancher::system_namespace)},
               {.labels = "app=" + app, .fields = "status.phase=Running"},
               [&](const io::Value& pod) {
                 if (!pod["metadata"].has("deletionTimestamp"))
                   pods.push_back(catalog_pod(pod, container));
               });
  std::ranges::stable_sort(pods, is_tried_before);
  return pods;
}

// A downstream cluster has no Rancher pod, and the same catalog in the image of Rancher's agent.
std::vector<CatalogPod> find_catalog_pods(Api& api) {
  auto pods = running_pods(api, "rancher", "rancher");
  if (pods.empty()) pods = running_pods(api, "cattle-cluster-agent", "cluster-register");
  if (!pods.empty()) return pods;
  throw Error(Fault::not_found, "no Rancher pod is running", "Give another --repo.");
}

bool lists(const std::vector<IndexEntry>& entries, const chartcache::ChartVersion& chart) {
  return std::ranges::any_of(entries, [&](const IndexEntry& each) { return chart.matches(each); });
}

class PodCharts final : public chartcache::Source {
 public:
  PodCharts(std::function<Api&()> api, io::Environment environment, io::Duration stall_timeout,
            std::optional<io::Duration> first_byte_timeout)
      : api_(std::move(api)), environment_(std::move(environment)), stall_timeout_(stall_timeout),
        first_byte_timeout_(first_byte_timeout) {
    environment_.variables["PATH"] += fmt::format(":{}", rke2_programs);
  }

  std::string name() const override { return catalog_source_name; }
  bool is_remote() const override { return false; }

  std::vector<IndexEntry> list(const io::Strings& charts) override {
    const Catalogs read = read_catalogs(charts, [](const auto&) { return false; });
    if (read.entries.empty()) read.throw_any_failure();
    return read.entries;
  }

  std::vector<IndexEntry> find(const std::vector<chartcache::ChartVersion>& wanted) override {
    io::Strings charts;
    for (const auto& chart : wanted) charts.push_back(chart.name);
    const auto has_all = [&](const std::vector<IndexEntry>& entries) {
      return std::ranges::all_of(wanted, [&](const auto& chart) { return lists(entries, chart); });
    };
    const Catalogs read = read_catalogs(charts, has_all);
    if (!has_all(read.entries)) read.throw_any_failure();
    return read.entries;
  }

  chartcache::Download download(const IndexEntry& listing) const override {
    std::optional<Error> failure;
    for (const auto& pod : pods_) {
      try {
        if (auto bytes = read_archive(pod, listing)) return {.bytes = std::move(*bytes)};
      } catch (const Error& error) {
        if (error.fault() == Fault::interrupted) throw;
        if (!failure) failure = error;
      }
    }
    throw failure.value_or(chartcache::missing_archive(listing));
  }

 private:
  struct Catalogs {
    std::vector<IndexEntry> entries;
    std::map<std::string, Error> failures; // For each image of which no pod answered.

    void add(std::vector<IndexEntry> more) {
      std::erase_if(more,
                    [&](const auto& each) { return lists(entries, {each.name, each.version}); });
      entries.insert(entries.end(), more.begin(), more.end());
    }
    void throw_any_failure() const {
      if (!failures.empty()) throw Error(failures.begin()->second);
    }
  };

  // One for each image: during a rollout, the only ready pods may still run the old Rancher.
  Catalogs read_catalogs(const io::Strings& charts,
                         const std::function<bool(const std::vector<IndexEntry>&)>& is_enough) {
    connect();
    Catalogs read;
    std::set<std::string> images;
    for (const auto& pod : pods_) {
      if (images.contains(pod.image)) continue;
      try {
        read.add(read_index(pod, charts));
        images.insert(pod.image);
        read.failures.erase(pod.image);
        if (is_enough(read.entries)) break;
      } catch (const Error& error) {
        if (error.fault() == Fault::interrupted) throw;
        read.failures.emplace(pod.image, error);
      }
    }
    return read;
  }

  std::vector<IndexEntry> read_index(const CatalogPod& pod, const io::Strings& charts) const {
    // With no file, cat ends at once if the kubelet answers.
    if (first_byte_timeout_) io::run(cat_in(pod), *first_byte_timeout_);
    const io::Exit exit = cat(pod, "index.yaml");
    if (!exit.succeeded()) {
      throw Error(Fault::connection,
                  fmt::format("cannot read the catalog in pod {}: {}", pod.name, exit.error_text()),
                  "Check that `kubectl exec` works on that pod, or give another --repo.");
    }
    return io::during("index.yaml", [&] {
      return chartcache::read_index(io::in_one_chunk(exit.output), charts);
    });
  }

  std::optional<std::string> read_archive(const CatalogPod& pod, const IndexEntry& listing) const {
    for (const auto& path : chartcache::local_paths_of(listing)) {
      io::Exit exit = cat(pod, path);
      if (exit.succeeded()) return std::move(exit.output);
      if (!io::contains(exit.errors, "No such file"))
        throw Error(Fault::connection, exit.error_text());
    }
    return std::nullopt;
  }

  void connect() {
    Api& api = reach_cluster();
    pods_ = find_catalog_pods(api);
    const auto path = io::find_program("kubectl", environment_);
    if (!path) {
      throw Error(Fault::input,
                  fmt::format("kubectl is neither on the PATH nor in {}", rke2_programs),
                  "Install it, or give another --repo.");
    }
    kubectl_ = {.program = *path,
                .environment = environment_,
                .attachment = api.connection().as_kubeconfig()};
  }

  // With no cluster, this source simply has no chart.
  Api& reach_cluster() const {
    try {
      return api_();
    } catch (const Error& error) {
      throw Error(error.fault() == Fault::input ? Fault::not_found : error.fault(), error.what(),
                  error.remedy());
    }
  }

  io::ProcessOptions cat_in(const CatalogPod& pod) const {
    io::ProcessOptions command = kubectl_;
    command.arguments = {"--kubeconfig", io::ProcessOptions::attachment_path,
                         "--namespace",  std::string(rancher::system_namespace),
                         "exec",         pod.name,
                         "--container",  pod.container,
                         "--",           "cat"};
    return command;
  }

  io::Exit cat(const CatalogPod& pod, const std::string& path) const {
    io::ProcessOptions command = cat_in(pod);
    command.arguments.push_back(catalog_folder + path);
    return io::run(command, stall_timeout_);
  }

  std::function<Api&()> api_;
  io::Environment environment_;
  io::Duration stall_timeout_;
  std::optional<io::Duration> first_byte_timeout_;
  std::vector<CatalogPod> pods_;
  io::ProcessOptions kubectl_;
};

} // namespace

std::unique_ptr<chartcache::Source>
rancher_pod_charts(std::function<Api&()> api, io::Environment environment,
                   io::Duration stall_timeout, std::optional<io::Duration> first_byte_timeout) {
  return std::make_unique<PodCharts>(std::move(api), std::move(environment), stall_timeout,
                                     first_byte_timeout);
}

std::string rancher_image_tag(const io::Value& pod_spec) {
  for (const auto& container : pod_spec["containers"].items()) {
    if (container["name"].text() != "rancher") continue;
    const std::string name =
        io::split(io::split(container["image"].text(), '@').front(), '/').back();
    return io::contains(name, ":") ? io::split(name, ':').back() : "";
  }
  return {};
}

} // namespace reconcile

#include "reconcile/rancher/pod_charts.hpp"

#include <algorithm>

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

// A tag that is no version, such as v2.12-head, yields to the pod's age.
bool runs_older_rancher(const io::Value& a, const io::Value& b) {
  const auto left = chartcache::Version::try_parse(rancher_image_tag(a["spec"]));
  const auto right = chartcache::Version::try_parse(rancher_image_tag(b["spec"]));
  const auto order = left && right ? compare(*left, *right) : chartcache::Order::unordered;
  if (order == chartcache::Order::older || order == chartcache::Order::newer)
    return order == chartcache::Order::older;
  return a["metadata"]["creationTimestamp"].text() < b["metadata"]["creationTimestamp"].text();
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
    Api& api = reach_cluster();
    const std::string pod = newest_pod(api);
    const auto kubectl = io::find_program("kubectl", environment_);
    if (!kubectl) {
      throw Error(Fault::input,
                  fmt::format("kubectl is neither on the PATH nor in {}", rke2_programs),
                  "Install it, or give another --repo.");
    }
    cat_ = {.program = *kubectl,
            .arguments = {"--kubeconfig", io::ProcessOptions::attachment_path, "--namespace",
                          std::string(rancher::system_namespace), "exec", pod, "--container",
                          "rancher", "--", "cat"},
            .environment = environment_,
            .attachment = api.connection().as_kubeconfig()};
    if (first_byte_timeout_)
      io::run(cat_, *first_byte_timeout_); // With no file, cat ends at once if the kubelet answers.
    const io::Exit exit = cat("index.yaml");
    if (exit.succeeded())
      return io::during("index.yaml", [&] {
        return chartcache::read_index(io::in_one_chunk(exit.output), charts);
      });
    throw Error(Fault::connection,
                fmt::format("cannot read the catalog in pod {}: {}", pod, exit.error_text()),
                "Check that `kubectl exec` works on that pod, or give another --repo.");
  }

  chartcache::Download download(const IndexEntry& listing) const override {
    for (const auto& path : chartcache::local_paths_of(listing)) {
      io::Exit exit = cat(path);
      if (exit.succeeded()) return {.bytes = std::move(exit.output)};
      if (!io::contains(exit.errors, "No such file"))
        throw Error(Fault::connection, exit.error_text());
    }
    throw chartcache::missing_archive(listing);
  }

 private:
  // Having no cluster at all is this source's way of having no chart.
  Api& reach_cluster() const {
    try {
      return api_();
    } catch (const Error& error) {
      throw Error(error.fault() == Fault::input ? Fault::not_found : error.fault(), error.what(),
                  error.remedy());
    }
  }

  static std::string newest_pod(Api& api) {
    auto pods = api.list({"v1", "pods", std::string(rancher::system_namespace)},
                         {.labels = "app=rancher", .fields = "status.phase=Running"});
    std::erase_if(pods,
                  [](const io::Value& pod) { return pod["metadata"].has("deletionTimestamp"); });
    if (pods.empty())
      throw Error(Fault::not_found, "no Rancher pod is running", "Give another --repo.");
    return (*std::ranges::max_element(pods, runs_older_rancher))["metadata"]["name"].text();
  }

  io::Exit cat(const std::string& path) const {
    io::ProcessOptions command = cat_;
    command.arguments.push_back(catalog_folder + path);
    return io::run(command, stall_timeout_);
  }

  std::function<Api&()> api_;
  io::Environment environment_;
  io::Duration stall_timeout_;
  std::optional<io::Duration> first_byte_timeout_;
  io::ProcessOptions cat_;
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

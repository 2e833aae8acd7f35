#include "reconcile/rancher/index.hpp"

#include "chartcache/base/base64.hpp"
#include "chartcache/base/gzip.hpp"

namespace reconcile {
namespace {

constexpr int max_parts = 200;

} // namespace

std::optional<std::vector<chartcache::IndexEntry>> read_ranchers_index(ClusterReader& reader,
                                                                       const io::Strings& charts) {
  const auto repository =
      reader.get(Resource{"catalog.cattle.io/v1", "clusterrepos"}, "rancher-charts");
  if (!repository) return std::nullopt;
  const Resource config_maps{"v1", "configmaps",
                             (*repository)["status"]["indexConfigMapNamespace"].text()};
  std::string next = (*repository)["status"]["indexConfigMapName"].text();
  if (next.empty())
    throw io::Error(io::Fault::input, "Rancher has not yet read its catalog",
                    "Look at the ClusterRepo rancher-charts.");

  // It is gzip of JSON, cut into a chain of ConfigMaps.
  std::string bytes;
  int parts = 0;
  const io::ChunkReader packed = [&]() -> std::string_view {
    if (next.empty()) return {};
    const auto part = ++parts > max_parts ? std::nullopt : reader.get(config_maps, next);
    if (!part) throw io::Error(io::Fault::input, "its chain of ConfigMaps breaks at " + next);
    next = (*part)["metadata"]["annotations"]["catalog.cattle.io/next"].text();
    bytes = io::decode_base64((*part)["binaryData"]["content"].text());
    return bytes;
  };
  return io::during("Rancher's index", [&] {
    return chartcache::read_index(io::gunzip(packed, chartcache::max_index_size), charts);
  });
}

} // namespace reconcile

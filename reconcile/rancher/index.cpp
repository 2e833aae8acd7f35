#include "reconcile/rancher/catalog.hpp"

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
  std::string packed;
  for (int parts = 0; !next.empty(); ++parts) {
    const auto part = parts < max_parts ? reader.get(config_maps, next) : std::nullopt;
    if (!part)
      throw io::Error(io::Fault::input,
                      "Rancher's index: its chain of ConfigMaps breaks at " + next);
    next = (*part)["metadata"]["annotations"]["catalog.cattle.io/next"].text();
    packed += io::decode_base64((*part)["binaryData"]["content"].text());
  }
  return io::during("Rancher's index", [&] {
    return chartcache::read_index(io::gunzip(io::in_one_chunk(packed), chartcache::max_index_size),
                                  charts);
  });
}

} // namespace reconcile

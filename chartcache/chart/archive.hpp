#pragma once

#include <string>
#include <string_view>

#include "chartcache/base/file.hpp"
#include "chartcache/base/value.hpp"

namespace chartcache {

constexpr std::size_t max_archive_size = io::mebibytes(32);

// From a chart's Chart.yaml and values.yaml.
struct ChartMetadata {
  std::string name;
  std::string version;
  std::string app_version;
  std::string kube_version;
  io::Value annotations;
  std::string default_values;
};

// Reads a chart archive whole, in memory. Refuses, with Fault::verification, a damaged one and
// one that Helm could read differently.
ChartMetadata inspect_archive(std::string_view bytes);

// Whether `name` is safe as a chart's name in a path, a URL and an argument.
bool is_chart_name(std::string_view name);

} // namespace chartcache

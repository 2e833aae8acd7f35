#pragma once

#include <string>

#include "chartcache/base/gzip.hpp"
#include "chartcache/base/tar.hpp"
#include "chartcache/chart/identity.hpp"

namespace chartcache {

// An archive of the chart "app". Another `build` gives the same version other bytes.
struct SampleChart {
  explicit SampleChart(const std::string& version, const std::string& build = "first")
      : bytes(io::gzip(io::write_tar(
            {{"app/Chart.yaml", "name: app\nversion: " + version + "\nappVersion: " + build}}))),
        identity{"app", version, Sha256::of(bytes)} {}

  std::string bytes;
  ChartIdentity identity;
};

} // namespace chartcache

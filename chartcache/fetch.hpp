#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "chartcache/chart/version.hpp"
#include "chartcache/source/source.hpp"
#include "chartcache/store/cache.hpp"

namespace chartcache {

struct ChartRequest {
  std::string name;
  Version version;
  std::optional<Sha256> pin;
  std::string app_version; // Checked unless empty.
};

// Something that the user should know about a chart that was fetched.
struct Notice {
  enum class Kind {
    healed,      // The cached copy was damaged.
    republished, // This version once had other bytes.
    rejected,    // An earlier source failed the verification.
    unindexed,   // No index or pin confirms the digest.
  };
  Kind kind;
  std::string message;
};

struct FetchedChart {
  VerifiedChart chart;
  std::string source;
  std::string url; // Where Helm could pull it without credentials, if anywhere.
  std::vector<Notice> notices;
};

// The chart, or an error that tells what each source said.
using FetchResult = std::variant<FetchedChart, io::Error>;

// Gets each exact build into the cache, from the first source that has it; one result for each
// request. Throws only where going on is pointless: a cache that cannot be written, or a signal.
std::vector<FetchResult> fetch_charts(const std::vector<ChartRequest>& requests,
                                      const Sources& sources, const ChartCache& cache,
                                      bool offline);

} // namespace chartcache

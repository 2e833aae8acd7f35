#include "chartcache/chart/index.hpp"

#include <algorithm>

#include "chartcache/base/error.hpp"
#include "chartcache/base/yaml.hpp"

namespace chartcache {
namespace {

// A busy chart has a few thousand versions, of a few hundred bytes each.
constexpr std::size_t max_listed_bytes = io::mebibytes(32);

IndexEntry listing_of(const std::string& chart, const io::Value& entry) {
  IndexEntry listing{.name = chart,
                     .version = entry["version"].text(),
                     .digest = Sha256::try_parse(entry["digest"].text())};
  for (const auto& url : entry["urls"].items()) listing.urls.push_back(url.text());
  return listing;
}

std::size_t size_of(const IndexEntry& listing) {
  std::size_t bytes = sizeof(IndexEntry) + listing.name.size() + listing.version.size();
  for (const auto& url : listing.urls) bytes += sizeof(std::string) + url.size();
  return bytes;
}

std::vector<IndexEntry> read_entries(io::YamlReader& reader, const io::Strings& charts) {
  std::vector<IndexEntry> found;
  std::size_t bytes = 0;
  while (const auto chart = reader.next_key()) {
    if (std::ranges::find(charts, *chart) == charts.end() || !reader.enter_list()) {
      reader.skip();
      continue;
    }
    while (reader.next_item()) {
      const io::Value entry = reader.read();
      if (entry["version"].text().empty()) continue;
      bytes += size_of(found.emplace_back(listing_of(*chart, entry)));
      if (bytes <= max_listed_bytes) continue;
      throw io::Error(io::Fault::input, "the wanted charts' versions take more than " +
                                            io::format_size(max_listed_bytes));
    }
  }
  return found;
}

} // namespace

std::vector<IndexEntry> read_index(io::ChunkReader text, const io::Strings& charts) {
  io::YamlReader reader(std::move(text), io::YamlRules::helm);
  std::vector<IndexEntry> found;
  bool has_entries = false;
  if (reader.next_document() && reader.enter_map()) {
    while (const auto key = reader.next_key()) {
      has_entries = has_entries || *key == "entries";
      if (*key == "entries" && reader.enter_map()) {
        found = read_entries(reader, charts);
      } else {
        reader.skip();
      }
    }
  }
  if (!has_entries) throw io::Error(io::Fault::input, "not a chart index: it has no \"entries\"");
  return found;
}

} // namespace chartcache

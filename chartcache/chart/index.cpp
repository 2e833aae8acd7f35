#include "chartcache/chart/index.hpp"

#include <algorithm>
#include <cerrno>

#include "chartcache/io/error.hpp"
#include "chartcache/io/owned.hpp"
#include "chartcache/io/yaml.hpp"

namespace chartcache {
namespace {

void close_file(std::FILE* file) { static_cast<void>(std::fclose(file)); }

Listing listing_of(const std::string& chart, const io::Value& entry) {
  Listing listing{.name = chart,
                  .version = entry["version"].text(),
                  .digest = Sha256::try_parse(entry["digest"].text())};
  for (const auto& url : entry["urls"].items()) listing.urls.push_back(url.text());
  return listing;
}

void read_entries(io::YamlReader& reader, const io::Strings& charts, std::vector<Listing>& found) {
  while (const auto chart = reader.next_key()) {
    if (std::ranges::find(charts, *chart) == charts.end()) {
      reader.skip();
      continue;
    }
    const io::Value entries = reader.read();
    for (const auto& entry : entries.items()) {
      if (!entry["version"].text().empty()) found.push_back(listing_of(*chart, entry));
    }
  }
}

std::vector<Listing> read_listings(io::YamlReader& reader, const io::Strings& charts) {
  std::vector<Listing> found;
  bool has_entries = false;
  if (reader.next_document() && reader.enter_map()) {
    while (const auto key = reader.next_key()) {
      has_entries = has_entries || *key == "entries";
      if (*key == "entries" && reader.enter_map()) {
        read_entries(reader, charts, found);
      } else {
        reader.skip();
      }
    }
  }
  if (!has_entries) throw io::Error(io::Fault::input, "not a chart index: it has no \"entries\"");
  return found;
}

} // namespace

std::vector<Listing> read_index(std::string_view text, const io::Strings& charts) {
  io::YamlReader reader(text, io::DuplicateKeys::last_wins);
  return read_listings(reader, charts);
}

std::vector<Listing> read_index_file(const io::Path& path, const io::Strings& charts) {
  const io::Owned<std::FILE, close_file> file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw io::Error(io::Fault::input, "cannot read it: " + io::errno_text(errno));
  io::YamlReader reader(file.get(), io::DuplicateKeys::last_wins);
  return read_listings(reader, charts);
}

} // namespace chartcache

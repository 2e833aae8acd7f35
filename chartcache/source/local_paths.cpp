#include "chartcache/source/local_paths.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "chartcache/chart/version.hpp"
#include "chartcache/net/url.hpp"

namespace chartcache {
namespace {

bool stays_inside(const std::string& path) {
  const io::Strings parts = io::split(path, '/');
  return !parts.front().empty() && std::ranges::find(parts, "..") == parts.end();
}

} // namespace

io::Strings local_paths_of(const IndexEntry& listing) {
  io::Strings paths;
  for (const auto& url : listing.urls) {
    for (const auto& spelling : {url, io::url_unescape(url)}) {
      if (io::contains(url, "://")) {
        const std::string file = io::Path(spelling).filename();
        paths.insert(paths.end(), {file, fmt::format("assets/{}/{}", listing.name, file)});
      } else {
        paths.push_back(io::Path(spelling).lexically_normal());
      }
    }
  }
  std::erase_if(paths, std::not_fn(stays_inside));
  return paths;
}

io::Error missing_archive(const IndexEntry& listing) {
  return {io::Fault::not_found,
          fmt::format("the index lists it, but its archive is not there ({})",
                      io::printable_line(io::join(listing.urls, ", "))),
          "Copy the archive there, or give another --repo."};
}

std::optional<std::string> version_in_file_name(const std::string& file, const std::string& chart) {
  constexpr std::string_view suffix = ".tgz";
  if (!file.starts_with(chart + "-") || !file.ends_with(suffix)) return std::nullopt;
  const std::string stem = file.substr(0, file.size() - suffix.size());
  // A browser or wget may have saved the + as %2B.
  const std::string version = io::url_unescape(stem.substr(chart.size() + 1));
  return Version::try_parse(version) ? std::optional(version) : std::nullopt;
}

} // namespace chartcache

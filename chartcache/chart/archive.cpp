#include "chartcache/chart/archive.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/gzip.hpp"
#include "chartcache/base/tar.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/unicode.hpp"
#include "chartcache/base/yaml.hpp"

namespace chartcache {
namespace {

// The first two are Helm's own.
constexpr std::size_t max_unpacked_size = io::mebibytes(100);
constexpr std::size_t max_file_size = io::mebibytes(5);
constexpr std::size_t max_entries = 20'000;

[[noreturn]] void refuse(const std::string& reason) {
  throw io::Error(io::Fault::verification, reason);
}

std::string describe_other_content(std::string_view bytes) {
  if (bytes.empty()) return "it is empty";
  const std::string start = io::lowercase(bytes.substr(0, 1024));
  if (io::contains(start, "<html") || io::contains(start, "<!doctype")) {
    return "it is an HTML page, perhaps from a proxy or a login portal";
  }
  if (start.starts_with("version https://git-lfs")) return "it is a Git LFS pointer";
  return "it is not gzip data";
}

// The path as Helm sees it: either slash separates, and the first part is dropped.
std::string path_in_chart(const io::TarEntry& entry) {
  io::Strings parts = io::split(io::replace_all(entry.path, "\\", "/"), '/');
  if (parts.front().empty() || std::ranges::find(parts, "..") != parts.end()) {
    refuse(fmt::format("its entry {} leads outside the chart", io::printable_line(entry.path)));
  }
  parts.erase(parts.begin());
  std::erase_if(parts, [](const std::string& part) { return part.empty() || part == "."; });
  return io::join(parts, "/");
}

struct Descriptors {
  std::optional<io::Value> chart;
  std::optional<io::Value> requirements;
  std::string values;
};

void read_once(std::optional<io::Value>& document, const std::string& name,
               const io::TarEntry& entry) {
  if (document) refuse("it holds more than one " + name);
  document = io::during(name, [&] { return io::parse_yaml(io::decode_text(entry.content())); });
}

Descriptors read_descriptors(std::string_view bytes) {
  Descriptors found;
  std::size_t entries = 0;
  const auto visit = [&](const io::TarEntry& entry) {
    if (++entries > max_entries) refuse(fmt::format("it has more than {} entries", max_entries));
    const std::string path = path_in_chart(entry);
    if (entry.kind == io::TarEntry::Kind::folder) return;
    if (entry.kind != io::TarEntry::Kind::file) {
      refuse(fmt::format("its entry {} is a link or a device", io::printable_line(entry.path)));
    }
    if (entry.size > max_file_size) {
      refuse(fmt::format("its entry {} is larger than {}", io::printable_line(entry.path),
                         io::format_size(max_file_size)));
    }
    if (path == "Chart.yaml") read_once(found.chart, path, entry);
    if (path == "requirements.yaml") read_once(found.requirements, path, entry);
    if (path == "values.yaml") found.values = entry.content();
  };
  io::read_tar(io::gunzip(io::in_one_chunk(bytes), max_unpacked_size), visit);
  return found;
}

// Helm matches keys in any case, even by Unicode folding, and lets requirements.yaml override
// Chart.yaml. Either could make it install a chart under another identity than the one checked.
void refuse_second_identity(const io::Value& chart, const io::Value& requirements) {
  const auto names_identity = [](const std::string& key) {
    const std::string folded = io::replace_all(io::lowercase(key), "\u017F", "s");
    return folded == "name" || folded == "version" || folded == "appversion";
  };
  for (const auto& [key, value] : chart.members()) {
    if (names_identity(key) && key != "name" && key != "version" && key != "appVersion") {
      refuse(fmt::format("its Chart.yaml has the misspelt key \"{}\"", key));
    }
  }
  for (const auto& [key, value] : requirements.members()) {
    if (names_identity(key)) refuse(fmt::format("its requirements.yaml overrides \"{}\"", key));
  }
}

ChartMetadata read_metadata(std::string_view bytes) {
  if (!io::is_gzip(bytes)) refuse(describe_other_content(bytes));
  const Descriptors found = read_descriptors(bytes);
  if (!found.chart) refuse("it has no Chart.yaml");
  const io::Value& chart = *found.chart;
  refuse_second_identity(chart, found.requirements.value_or(io::Value()));
  return {.name = chart["name"].text(),
          .version = chart["version"].text(),
          .app_version = chart["appVersion"].text(),
          .kube_version = chart["kubeVersion"].text(),
          .annotations = chart["annotations"],
          .default_values = found.values};
}

} // namespace

ChartMetadata inspect_archive(std::string_view bytes) {
  try {
    return read_metadata(bytes);
  } catch (const io::Error& error) {
    refuse(fmt::format("not a valid chart archive: {}", error.what()));
  }
}

bool is_chart_name(std::string_view name) {
  const auto allowed = [](char c) { return io::is_alnum(c) || c == '-' || c == '_' || c == '.'; };
  return !name.empty() && name.size() <= 250 && io::is_alnum(name.front()) &&
         std::ranges::all_of(name, allowed);
}

} // namespace chartcache

#include "chartcache/store/bundle.hpp"

#include <fmt/core.h>

#include "chartcache/base/gzip.hpp"
#include "chartcache/base/tar.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/yaml.hpp"
#include "chartcache/base/yaml_writer.hpp"

namespace chartcache {
namespace {

using io::Value;

constexpr const char* format_annotation = "helm-reconcile/bundle-format";
constexpr const char* bundle_format = "1";
constexpr std::size_t max_bundle_size = io::mebibytes(64);
constexpr std::size_t max_files = 2000;

std::map<std::string, std::string> unpack(std::string bytes) {
  if (io::is_gzip(bytes)) bytes = io::gunzip(bytes, max_bundle_size);
  std::map<std::string, std::string> files;
  std::size_t total = 0;
  io::read_tar(io::in_one_chunk(bytes), [&](const io::TarEntry& entry) {
    if (entry.kind != io::TarEntry::Kind::file) return;
    total += std::min(entry.size, max_bundle_size + 1);
    if (total > max_bundle_size || files.size() >= max_files)
      throw io::Error(io::Fault::input, "it is too large, or has too many files");
    files[io::Path(entry.path).lexically_normal()] = entry.content();
  });
  return files;
}

} // namespace

ChartBundle ChartBundle::read(const io::Path& path) {
  const auto open = [&] {
    ChartBundle bundle{unpack(io::read_file(path, max_bundle_size))};
    if (!bundle.files.contains(index_file) || !bundle.files.contains(targets_file)) {
      throw io::Error(io::Fault::input, "it lacks index.yaml or targets.yaml");
    }
    if (io::parse_yaml(bundle.files[index_file])["annotations"][format_annotation].text() !=
        bundle_format) {
      throw io::Error(io::Fault::input, fmt::format("its format is not {}", bundle_format),
                      "Use the helm-reconcile that made it, or a later one.");
    }
    return bundle;
  };
  return io::during(path.string() + " is not a valid bundle", open,
                    "Make one with `helm-reconcile bundle`. Or give a chart archive.");
}

std::string ChartBundle::pack(const std::vector<VerifiedChart>& charts,
                              const std::string& targets) {
  std::map<std::string, const VerifiedChart*> by_file;
  for (const auto& chart : charts) {
    const std::string file =
        fmt::format("{}-{}.tgz", chart.metadata().name, chart.metadata().version);
    if (by_file.emplace(file, &chart).first->second->digest() != chart.digest()) {
      throw io::Error(io::Fault::refused, "the targets pin two different builds of " + file,
                      "Make a bundle for each.");
    }
  }
  std::map<std::string, std::string> files{{targets_file, targets}};
  Value entries = Value::map();
  for (const auto& [file, chart] : by_file) {
    chart->verify_again();
    files[file] = io::read_file(chart->path(), max_archive_size);
    const ChartMetadata& metadata = chart->metadata();
    if (!entries.has(metadata.name)) entries.append(metadata.name, Value::list());
    entries.edit(metadata.name)
        .append(Value::map({{"apiVersion", "v2"},
                            {"name", metadata.name},
                            {"version", metadata.version},
                            {"appVersion", metadata.app_version},
                            {"digest", chart->digest().hex()},
                            {"urls", Value::list_of({file})}}));
  }
  files[index_file] =
      io::to_yaml(Value::map({{"apiVersion", "v1"},
                              {"annotations", Value::map({{format_annotation, bundle_format}})},
                              {"entries", entries}}));
  std::string bytes = io::write_tar(files);
  if (bytes.size() <= max_bundle_size && files.size() <= max_files) return bytes;
  throw io::Error(io::Fault::refused,
                  fmt::format("the bundle would be larger than {} or {} files",
                              io::format_size(max_bundle_size), max_files),
                  "Make several, with --only.");
}

} // namespace chartcache

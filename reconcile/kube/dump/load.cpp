#include "reconcile/kube/dump/load.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <re2/re2.h>

#include "chartcache/base/files.hpp"
#include "chartcache/base/unicode.hpp"
#include "reconcile/model/excerpt.hpp"

namespace reconcile {
namespace {

// A file that a person has saved is read whole, to undo what a terminal or a chat did to it.
constexpr std::size_t max_saved_file_size = io::mebibytes(256);

struct BundleFile {
  std::string root;
  Resource resource;
};

std::optional<BundleFile> as_bundle_file(const std::string& path) {
  static const RE2 layout(
      R"((|.*/)yamls/(?:cluster|namespaced/([^/]+))/((?:[^/]+/)?v\d[^/]*)/([^/]+)\.yaml)");
  BundleFile file;
  Resource& resource = file.resource;
  const bool is_one = RE2::FullMatch(path, layout, &file.root, &resource.ns, &resource.api_version,
                                     &resource.plural);
  return is_one ? std::optional(file) : std::nullopt;
}

struct LogFile {
  std::string ns;
  std::string pod;
  std::string container; // Empty where one file has them all.
};

std::optional<LogFile> as_log_file(const std::string& path) {
  static const RE2 of_bundle(R"((?:.*/)?logs/([^/]+)/([^/]+)/([^/]+)\.log)");
  static const RE2 of_cluster_info(R"((?:.*/)?([^/]+)/([^/]+)/logs\.txt)");
  LogFile log;
  const bool is_one = RE2::FullMatch(path, of_bundle, &log.ns, &log.pod, &log.container) ||
                      RE2::FullMatch(path, of_cluster_info, &log.ns, &log.pod);
  return is_one ? std::optional(log) : std::nullopt;
}

bool is_added_by_macos(const std::string& path) {
  static const RE2 added(R"((?:^|/)(?:__MACOSX/|\._))");
  return RE2::PartialMatch(path, added);
}

// Not what a support bundle has of each node.
bool may_hold_objects(const std::string& path) {
  static const RE2 wanted(R"((?i).*\.(?:(?:ya?ml|json|tar)(?:\.gz)?|zip|tgz))");
  static const RE2 foreign(R"((?:^|/)(?:nodes/|prometheus-alerts\.json$))");
  return RE2::FullMatch(path, wanted) && !RE2::PartialMatch(path, foreign);
}

bool is_named(const std::string& path, const std::string& name) {
  return path == name || path.ends_with("/" + name);
}

std::string read_saved_text(const io::ChunkReader& content) {
  std::string bytes;
  for (auto chunk = content(); !chunk.empty(); chunk = content()) {
    if (bytes.size() > max_saved_file_size)
      throw io::TooLarge("it is larger than " + io::format_size(max_saved_file_size));
    bytes += chunk;
  }
  return io::decode_text(bytes);
}

// `kubectl cluster-info dump` prints the containers' logs between its lists. Hands each log over
// with its banners, and leaves empty lines in its place, so that an error names the right line.
std::string without_logs(std::string_view text,
                         const std::function<void(const LogFile&, std::string_view)>& take_log) {
  static const RE2 start(R"((?m)^==== START (logs for container \S+ of pod (\S+)/(\S+) ====)\r?$)");
  std::string rest;
  re2::StringPiece banner;
  LogFile file;
  while (RE2::PartialMatch({text.data(), text.size()}, start, &banner, &file.ns, &file.pod)) {
    const auto begin =
        text.rfind("==== START ", static_cast<std::size_t>(banner.data() - text.data()));
    const std::string last_words = "==== END " + std::string(banner);
    const auto end = text.find(last_words, begin);
    if (end == std::string_view::npos)
      throw io::Error(io::Fault::input, "it is cut short, in the middle of a container's log");
    const std::string_view log = text.substr(begin, end + last_words.size() - begin);
    take_log(file, log);
    rest.append(text.substr(0, begin))
        .append(static_cast<std::size_t>(std::ranges::count(log, '\n')), '\n');
    text.remove_prefix(begin + log.size());
  }
  // An older kubectl ends with this line.
  return rest.append(text.substr(0, text.rfind("\nCluster info dumped to ")));
}

class Loader {
 public:
  explicit Loader(const DumpInterest& interest)
      : interest_(interest), loaded_{Dump(interest.kinds)} {}

  LoadedDump load(const std::string& input) {
    io::visit_files(input, {.wants = [this](const std::string& path) { return wants(path); },
                            .read = [this](const std::string& path,
                                           const io::ChunkReader& content) { read(path, content); },
                            .on_damage = [this](const io::Error& error) { on_damage(error); }});
    if (roots_.size() > 1) {
      throw io::Error(
          io::Fault::input,
          fmt::format("{} holds {} support bundles", io::name_of_input(input), roots_.size()),
          "Give one of them.");
    }
    return std::move(loaded_);
  }

 private:
  Dump& dump() { return loaded_.dump; }

  bool wants(const std::string& path) {
    kind_ = nullptr;
    if (is_added_by_macos(path)) return false;
    if (const auto file = as_bundle_file(path)) {
      note_coverage(*file);
      kind_ = dump().kind_of(file->resource);
      ns_ = file->resource.ns;
      return kind_ != nullptr;
    }
    if (const auto log = as_log_file(path)) return interest_.keeps_logs(log->ns, log->pod);
    return is_named(path, "bundleGenerationError.log") || may_hold_objects(path);
  }

  void note_coverage(const BundleFile& file) {
    const auto& [api_version, plural, ns] = file.resource;
    Dump::Coverage& coverage = dump().coverage;
    roots_.insert(file.root);
    coverage.groups.insert(api_version.substr(0, api_version.find('/')));
    if (ns.empty()) coverage.has_cluster_scope = true;
    if (!ns.empty()) coverage.namespaces.insert(ns);
  }

  void read(const std::string& path, const io::ChunkReader& content) {
    if (kind_ != nullptr) return read_objects(content, interest_.keeps_object, dump());
    if (const auto log = as_log_file(path))
      return log->container.empty() ? read_pod_logs(*log, content) : read_log(*log, content);
    if (is_named(path, "bundleGenerationError.log")) return read_failures(content);
    std::string text =
        without_logs(read_saved_text(content), [&](const LogFile& file, std::string_view log) {
          if (interest_.keeps_logs(file.ns, file.pod)) read_pod_logs(file, io::in_one_chunk(log));
        });
    io::refuse_nul_bytes(text);
    text = io::clean_pasted_text(text);
    if (is_named(path, "metadata.yaml")) read_metadata(text);
    read_saved_objects(text, interest_.keeps_object, dump());
  }

  void on_damage(const io::Error& error) {
    if (kind_ == nullptr) return loaded_.unread.push_back(excerpt(error.what()));
    dump().add_failure(*kind_, ns_, excerpt(error.what()));
  }

  // Line by line, since the issue's description in it is the user's own text.
  void read_metadata(const std::string& text) {
    static const RE2 time(R"((?m)^bundlecreatedat: *["']?([^"'\s]+))");
    static const RE2 version(R"((?m)^kubernetesversion: *["']?([\w.+-]+))");
    if (std::string found; RE2::PartialMatch(text, time, &found))
      dump().coverage.time = io::parse_time(found);
    RE2::PartialMatch(text, version, &dump().coverage.kubernetes_version);
  }

  void read_failures(const io::ChunkReader& content) {
    static const RE2 failure(
        R"(Failed to (?:get|parse objects received from) /apis?/((?:[^/]+/)?v\d[^/]*)/(?:namespaces/([^/]+)/)?([^/:]+): (.*))");
    for_each_line(content, [&](std::string_view line) {
      Resource resource;
      std::string reason;
      if (!RE2::PartialMatch(std::string(line), failure, &resource.api_version, &resource.ns,
                             &resource.plural, &reason))
        return;
      if (const DumpKind* kind = dump().kind_of(resource))
        dump().add_failure(*kind, resource.ns, "its collector got the error: " + excerpt(reason));
    });
  }

  // The collector puts a time before each line.
  void read_log(const LogFile& file, const io::ChunkReader& content) {
    KeptLog log;
    for_each_line(content, [&](std::string_view line) {
      const std::string_view first = line.substr(0, line.find(' '));
      const bool is_time = first.ends_with('Z') && io::is_digit(first.front());
      log.add_line(is_time ? line.substr(std::min(line.size(), first.size() + 1)) : line);
    });
    dump().add_log(file.ns, file.pod, file.container, std::move(log));
  }

  // kubectl puts a banner around each container's part.
  void read_pod_logs(const LogFile& file, const io::ChunkReader& content) {
    static const RE2 end(R"((.*)==== END logs for container (\S+) of pod \S+ ====)");
    KeptLog log;
    for_each_line(content, [&](std::string_view line) {
      std::string rest;
      std::string container;
      if (line.starts_with("==== START logs for container ")) return;
      if (!line.ends_with(" ====") || !RE2::FullMatch(std::string(line), end, &rest, &container))
        return log.add_line(line);
      if (!rest.empty()) log.add_line(rest);
      dump().add_log(file.ns, file.pod, container, std::exchange(log, {}));
    });
  }

  const DumpInterest& interest_;
  LoadedDump loaded_;
  // Of the file that is being read, if it is one of a support bundle's lists.
  const DumpKind* kind_ = nullptr;
  std::string ns_;
  std::set<std::string> roots_;
};

} // namespace

LoadedDump load_dump(const std::string& input, const DumpInterest& interest) {
  return Loader(interest).load(input);
}

} // namespace reconcile

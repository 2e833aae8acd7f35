// libFuzzer's entry to each parser, chosen by FUZZ_PARSER. A parser may refuse its input with an
// io::Error. Anything else that goes wrong, a broken rule below included, is a finding.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <stdexcept>

#include "chartcache/base/base64.hpp"
#include "chartcache/base/files.hpp"
#include "chartcache/base/json.hpp"
#include "chartcache/base/tar.hpp"
#include "chartcache/base/unicode.hpp"
#include "chartcache/chart/constraint.hpp"
#include "chartcache/chart/index.hpp"
#include "chartcache/chart/version.hpp"
#include "reconcile/doctor/doctor.hpp"
#include "reconcile/explain/built_in.hpp"
#include "reconcile/explain/explainer.hpp"
#include "reconcile/explain/input.hpp"
#include "reconcile/gateway/route.hpp"
#include "reconcile/gather/saved_cluster.hpp"
#include "reconcile/helm/command_line.hpp"
#include "reconcile/helm/listing.hpp"

#include "reconcile/helm/record.hpp"
#include "reconcile/kube/connection.hpp"
#include "reconcile/model/manifest.hpp"
#include "reconcile/model/manifest_writer.hpp"
#include "reconcile/model/mask.hpp"

namespace reconcile {
namespace {

using chartcache::Order;
using chartcache::Version;
using io::Value;

void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

void version(std::string_view input) {
  const io::Strings lines = io::split(input, '\n');
  chartcache::satisfies(lines.front(), lines.back());
  const Version a = Version::parse(lines.front());
  const Version b = Version::parse(lines.back());
  require(io::shell_quote(a.text()) == a.text(), "a version is inert in a shell");
  require((compare(a, b) == Order::older) == (compare(b, a) == Order::newer),
          "order is antisymmetric");
  require(compare(a, b) != Order::older || sorts_before(a, b), "sorting agrees with comparing");
  chartcache::nearest_versions(a, lines, 3);
}

void duration(std::string_view input) {
  if (const auto time = io::parse_time(input)) io::format_time(*time);
  const io::Duration parsed = io::parse_duration(input);
  require(parsed >= io::Duration::zero(), "no duration is negative");
  require(io::parse_duration(io::format_duration(parsed)) == parsed,
          "a duration survives printing");
}

void listing(std::string_view input) {
  for (const auto& release : parse_listing(io::decode_text(input))) {
    require(io::shell_quote(release.id.text()) == release.id.text(), "a name is inert in a shell");
    require(Version::try_parse(release.newest()->version).has_value(), "a listed version parses");
  }
}

void record(std::string_view input) {
  const auto holding = [](const std::string& text) {
    return Value::map({{"data", Value::map({{"release", text}})}});
  };
  decode_record(holding(std::string(input)), Storage::secret);
  const Value object = holding(io::encode_base64(input));
  const Revision before = decode_record(object, Storage::config_map);
  if (!before.damage.empty()) return;
  const Revision after = decode_record(
      with_status(object, Storage::config_map, RevisionStatus::failed, "x"), Storage::config_map);
  require(after.status == RevisionStatus::failed && after.manifest == before.manifest &&
              io::to_json(after.values) == io::to_json(before.values),
          "marking a record changes nothing else");
  Mask(Release{.revisions = {before}})(before.manifest);
  parse_workloads(before.manifest, "apps");
  parse_manifest(before.manifest, "apps");
}

void manifest(std::string_view input) {
  const auto served = [](const std::string& api_version, const std::string& kind) {
    const bool is_beta = api_version.ends_with("/v1beta1");
    return kind == "Gone" ? "" : api_version.substr(0, api_version.size() - (is_beta ? 5 : 0));
  };
  Objects expected;
  for (auto [key, object] : parse_manifest(input, "").objects) {
    if (object["apiVersion"].text().empty()) return; // Helm stores no such object.
    object.edit("apiVersion") = served(object["apiVersion"].text(), key.kind);
    if (key.kind != "Gone") expected.emplace(key, std::move(object));
  }
  const std::string rewritten = with_api_versions(input, served);
  try {
    require(parse_manifest(rewritten, "").objects == expected, "only API versions change");
    require(with_api_versions(rewritten, served) == rewritten, "a second pass changes nothing");
  } catch (const io::Error&) {
    require(false, "what we wrote can be read");
  }
}

void kubeconfig(std::string_view input) {
  const auto connect = [](std::string_view text) {
    const io::Descriptor file = io::memory_file(text);
    return find_connection({.kubeconfig = "/proc/self/fd/" + std::to_string(file.number())});
  };
  const Connection ours = connect(input);
  try {
    require(connect(ours.as_kubeconfig()).server.origin() == ours.server.origin(),
            "Helm is given our cluster");
  } catch (const io::Error&) { // NOLINT(bugprone-empty-catch): Helm would refuse it too.
  }
}

void index(std::string_view input) {
  for (const auto& each : chartcache::read_index(io::in_one_chunk(input), {"app"})) {
    require(each.name == "app" && !each.version.empty(), "only the wanted chart is listed");
  }
}

// Files are cut apart at a line "=== PATH", so that one input can be a whole support bundle.
void dump(std::string_view input) {
  std::map<std::string, std::string> files;
  std::string path = "saved.yaml";
  for (const auto& line : io::split(input, '\n')) {
    if (line.starts_with("=== ")) {
      path = line.substr(4);
    } else {
      files[path] += line + '\n';
    }
  }
  const io::Descriptor file = io::memory_file(io::write_tar(files));
  SavedCluster saved("/proc/self/fd/" + std::to_string(file.number()));
  const TargetFinder no_targets = [] { return std::nullopt; };
  const LogExplainer no_causes = [](const std::string&) { return Findings(); };
  for (const auto& finding :
       examine_cluster(saved.dump(), saved.history(), no_targets, no_causes, {}).findings)
    require(!finding.message.empty(), "a finding can be shown");
}

std::string normalised(std::string_view text, std::size_t chunk_size) {
  Normaliser normaliser;
  std::string out;
  for (std::size_t at = 0; at < text.size(); at += chunk_size)
    normaliser.feed(text.substr(at, chunk_size), out);
  normaliser.finish(out);
  return out;
}

void log(std::string_view input) {
  const std::string whole = normalised(input, input.size() + 1);
  require(whole == normalised(input, 1 + (input.size() % 61)), "pieces make no difference");
  require(io::printable(whole) == whole, "the text is printable");

  // Compiling the patterns for each input would leave no time for fuzzing.
  static Explainer explainer(parse_signatures(built_in::signatures));
  explainer.forget();
  read_log(io::in_one_chunk(input), [](std::string_view text) { explainer.feed(text); });
  explainer.end_log();
  for (const auto& finding : explainer.findings()) {
    const std::string fix =
        finding.fix.text([](const Command& command) { return io::shell_command(command.words); });
    require(io::printable(fix) == fix && !finding.message.empty(), "a finding can be shown");
  }
}

void archive(std::string_view input) {
  constexpr io::UnpackLimits limits{
      .file_size = io::mebibytes(1), .total_size = io::mebibytes(4), .entries = 100};
  std::size_t total = 0;
  const auto read = [&](const std::string& /*path*/, const io::ChunkReader& content) {
    for (auto chunk = content(); !chunk.empty(); chunk = content()) total += chunk.size();
    require(total <= std::max(input.size(), limits.total_size),
            "no more is unpacked than the limit");
  };
  const io::FileVisitor visitor{.read = read, .on_damage = [](const io::Error&) {}};
  // A zip on disk is read from its end, and one in a stream from its start.
  const io::Descriptor file = io::memory_file(input);
  if (input.size() % 2 == 0)
    return io::visit_files("/proc/self/fd/" + std::to_string(file.number()), visitor, limits);
  io::visit_files("input", io::in_one_chunk(input), visitor, limits);
}

// "METHOD PATH QUERY"
void route(std::string_view input) {
  io::Strings words = io::split(input, ' ');
  words.resize(3);
  const Route found = route_of(words[0], words[1], words[2]);
  if (found.target.empty()) return;
  const io::Url url = io::Url::parse("http://127.0.0.1" + found.target);
  require(url.path == io::split(found.target, '?').front(), "the path is sent as it was judged");
  const io::Url tried = io::Url::parse("http://127.0.0.1" + found.dry_run_target());
  require(std::ranges::count(io::split(tried.query, '&'), "dryRun=All") > 0,
          "a tried write is a dry run");
}

// A line of words, and then Helm's help.
void command_line(std::string_view input) {
  const std::vector<KnownFlag> known = flags_in_help(input);
  const CommandLine line =
      parse_command_line(io::words_of(input.substr(0, input.find('\n'))), known);
  if (!line.unknown.empty()) return;
  io::Strings words = HelmLine{.flags = line.flags}.words();
  const auto is_twice = [&](const KnownFlag& each) {
    return std::ranges::count(known, each.name, &KnownFlag::name) > 1;
  };
  require(std::ranges::any_of(known, is_twice) ||
              parse_command_line(words, known).flags == line.flags,
          "Helm is given the flags that were read");
}

} // namespace
} // namespace reconcile

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace reconcile;
  static const char* const chosen = std::getenv("FUZZ_PARSER");
  static const auto parser =
      std::map<std::string, void (*)(std::string_view)>{
          {"version", version},
          {"duration", duration},
          {"listing", listing},
          {"record", record},
          {"kubeconfig", kubeconfig},
          {"index", reconcile::index},
          {"log", reconcile::log},
          {"archive", reconcile::archive},
          {"dump", dump},
          {"manifest", manifest},
          {"route", route},
          {"command-line", command_line},
      }
          .at(chosen == nullptr ? "" : chosen);
  try {
    parser({reinterpret_cast<const char*>(data), size});
  } catch (const io::Error&) { // NOLINT(bugprone-empty-catch): a refusal is a right answer.
  }
  return 0;
}

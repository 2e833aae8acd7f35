#include "chartcache/search.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"

namespace chartcache {
namespace {

using io::Error;
using io::Fault;

constexpr std::size_t versions_to_suggest = 5;
constexpr const char* the_cache = "the cache";

// Which failure to report. "No such version" is certain only if every source said so.
int priority(Fault fault) {
  if (fault == Fault::verification) return 2;
  return fault == Fault::not_found ? 0 : 1;
}

} // namespace

Search::Search(ChartRequest request, const ChartCache& cache,
               const std::vector<CacheRecord>& records, bool offline)
    : request_(std::move(request)), cache_(&cache), offline_(offline) {
  add_records(records);
}

void Search::add_records(const std::vector<CacheRecord>& records) {
  for (auto record : records) {
    if (record.source.empty()) record.source = the_cache;
    if (record.chart.name != request_.name) continue;
    cached_versions_.push_back(record.chart.version);
    if (same_version(record.chart.version, request_.version.text())) records_.push_back(record);
  }
}

void Search::try_pin() {
  if (!request_.pin) return;
  const ChartIdentity identity{request_.name, request_.version.text(), *request_.pin};
  const auto chart = cache_->find(identity);
  if (!chart) return;
  const auto record = std::ranges::find(records_, identity.digest,
                                        [](const CacheRecord& each) { return each.chart.digest; });
  if (record != records_.end()) cache_->save_record(*record);
  accept(*chart, record != records_.end() ? *record : CacheRecord{identity, the_cache});
}

void Search::try_listings(const Source& source, const std::vector<IndexEntry>& listings) {
  try {
    take(source, choose(listings));
  } catch (const Error& error) {
    note_failure(source.name(), error);
  }
}

void Search::try_cached_from(const Source& source) {
  const auto record = std::ranges::find(records_, source.name(), &CacheRecord::source);
  if (record != records_.end() && !request_.pin && cache_->find(record->chart))
    take_cached(*record);
}

void Search::try_cached_from_anywhere() {
  if (records_.empty()) add_records(cache_->unrecorded());
  const auto differs = [&](const CacheRecord& record) {
    return record.chart.digest != request_.pin.value_or(records_.front().chart.digest);
  };
  if (records_.empty()) {
    note_failure(
        the_cache,
        not_found_error("it is not there", cached_versions_,
                        "Run `helm-reconcile fetch` on a machine that can reach a repository, and "
                        "copy the cache here; or give a local --repo."));
  } else if (const auto other = std::ranges::find_if(records_, differs); other != records_.end()) {
    const std::string message = fmt::format(
        "the copy from {} has SHA-256 {}, unlike {}", other->source, other->chart.digest.hex(),
        request_.pin ? "the pin" : "the one from " + records_.front().source);
    note_failure(the_cache, {Fault::verification, message,
                             "Name the source to trust with --repo, or check the pin (sha256)."});
  } else {
    take_cached(records_.front());
  }
}

void Search::note_failure(const std::string& source, const Error& error) {
  if (error.fault() == Fault::system || error.fault() == Fault::interrupted) throw error;
  failures_.push_back({source, error});
}

IndexEntry Search::choose(const std::vector<IndexEntry>& listings) const {
  io::Strings versions;
  std::vector<IndexEntry> matches;
  for (const auto& listing : listings) {
    if (listing.name != request_.name) continue;
    versions.push_back(io::printable_line(listing.version));
    if (same_version(listing.version, request_.version.text())) matches.push_back(listing);
  }
  if (matches.empty()) {
    throw not_found_error(versions.empty() ? "no chart of that name" : "no such version", versions,
                          "Check the name and the version, or give a --repo that has it.");
  }
  const auto pinned = std::ranges::find(matches, request_.pin, &IndexEntry::digest);
  if (request_.pin && pinned != matches.end()) return *pinned;
  if (std::ranges::count(matches, matches[0].digest, &IndexEntry::digest) != std::ssize(matches)) {
    throw Error(Fault::verification, "it is listed more than once, with different digests",
                "Pin the digest that you trust with `sha256:` in a targets file.");
  }
  return matches[0];
}

Sha256 Search::expected_digest(const IndexEntry& listing) const {
  if (request_.pin && listing.digest && request_.pin != listing.digest) {
    throw Error(Fault::verification,
                fmt::format("wrong digest: its SHA-256 there is {}, and the targets pin {}",
                            listing.digest->hex(), request_.pin->hex()),
                "Find out why they differ before you change the pin.");
  }
  if (request_.pin) return *request_.pin;
  if (listing.digest) return *listing.digest;
  throw Error(Fault::verification, "the index gives no SHA-256 digest to check it against",
              "Pin its digest with `sha256:` in a targets file.");
}

void Search::take(const Source& source, const IndexEntry& listing) {
  CacheRecord record{{request_.name, listing.version, expected_digest(listing)}, source.name()};
  const auto earlier = std::ranges::find(records_, record.source, &CacheRecord::source);
  const bool known = earlier != records_.end() && earlier->chart.digest == record.chart.digest;
  if (known) {
    record = *earlier;
  } else if (earlier != records_.end()) {
    record.replaced = earlier->chart.digest;
  }

  // Download from a source that is new for this chart, so that its record is true.
  const auto cached = cache_->find(record.chart);
  if (cached && known) {
    cache_->save_record(record);
    accept(*cached, record);
  } else {
    const Download download = source.download(listing);
    record.url = download.url;
    accept(cache_->add(download.bytes, record), record);
  }
  if (!found_) return;
  if (known && !cached) {
    found_->notices.push_back(
        {Notice::Kind::healed,
         fmt::format("The cached {} was damaged, and was fetched again from {}.", title(),
                     record.source)});
  }
  if (listing.digest_from_archive && !request_.pin) {
    found_->notices.push_back(
        {Notice::Kind::unindexed, fmt::format("{} has no index.yaml, so there is no digest to "
                                              "check {} against: only its name, version and "
                                              "gzip checksum were checked.",
                                              record.source, title())});
  }
}

void Search::take_cached(const CacheRecord& record) {
  if (const auto chart = cache_->find(record.chart)) {
    if (record.source != the_cache) cache_->save_record(record);
    accept(*chart, record);
  } else {
    note_failure(the_cache,
                 {Fault::verification, "its copy is damaged: " + cache_->damage_of(record.chart),
                  "Fetch it again without --offline, or give a local --repo."});
  }
}

void Search::accept(const VerifiedChart& chart, const CacheRecord& record) {
  FetchedChart found{chart, record.source, offline_ ? "" : record.url};
  const auto note_republished = [&](const std::string& source, const Sha256& digest) {
    found.notices.push_back(
        {Notice::Kind::republished,
         fmt::format(
             "{} was republished with other content: {} gives SHA-256 {}, and {} once gave {}.",
             title(), record.source, chart.digest().hex(), source, digest.hex())});
  };
  if (!request_.pin) {
    if (record.replaced) note_republished("it", *record.replaced);
    for (const auto& other : records_) {
      if (other.source == record.source || other.chart.digest == chart.digest()) continue;
      note_republished(other.source, other.chart.digest);
    }
  }
  for (const auto& [source, error] : failures_) {
    if (error.fault() != Fault::verification) continue;
    found.notices.push_back(
        {Notice::Kind::rejected,
         fmt::format("{} from {} failed verification ({}). A good copy came from {}.", title(),
                     source, error.what(), record.source)});
  }
  found_ = std::move(found);
}

Error Search::not_found_error(const std::string& problem, const io::Strings& versions,
                              const std::string& remedy) const {
  const io::Strings nearest = nearest_versions(request_.version, versions, versions_to_suggest);
  return {Fault::not_found,
          nearest.empty() ? problem : problem + "; the nearest are " + io::join(nearest, ", "),
          remedy};
}

Error Search::combined_error() const {
  std::string message = "cannot get " + title();
  for (const auto& [source, error] : failures_) {
    message +=
        fmt::format("{}from {}: {}", failures_.size() == 1 ? " " : "\n  ", source, error.what());
  }
  if (failures_.empty()) return {Fault::not_found, message, "Give a --repo."};
  const Error& worst = std::ranges::max_element(failures_, {}, [](const Failure& failure) {
                         return priority(failure.error.fault());
                       })->error;
  std::string remedy = worst.remedy();
  if (remedy.empty() && worst.fault() == Fault::verification) {
    remedy = "Nothing was kept. Fix the repository or the proxy, or give another --repo.";
  }
  if (priority(worst.fault()) == 1 && !records_.empty() && !offline_) {
    remedy += " The cache has this version: --offline uses it.";
  }
  return {worst.fault(), message, std::string(io::trim(remedy))};
}

FetchResult Search::result() const {
  if (!found_) return combined_error();
  const std::string& app_version = found_->chart.metadata().app_version;
  if (request_.app_version.empty() || request_.app_version == app_version) return *found_;
  return Error(
      Fault::verification,
      fmt::format("{} has app version \"{}\", and the targets want {}", title(),
                  io::printable_line(app_version), request_.app_version),
      "Correct the targets. Otherwise a program that waits for that app version waits forever.");
}

std::string Search::title() const { return request_.name + " " + request_.version.text(); }

} // namespace chartcache

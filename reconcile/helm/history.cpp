#include "reconcile/helm/history.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/helm/mirrored.hpp"

namespace reconcile {
namespace {

// A record may take over a megabyte.
constexpr int whole_records_per_page = 40;
// More would make the request's address too long.
constexpr std::size_t max_names_in_selector = 50;

// Nothing for a copy that someone kept under another name, which is not part of the history.
std::optional<ReleaseId> release_of(const io::Value& record, int number) {
  const io::Value& metadata = record["metadata"];
  const ReleaseId id{metadata["namespace"].text(), metadata["labels"]["name"].text()};
  return metadata["name"].text() == record_name(id.name, number) ? std::optional(id) : std::nullopt;
}

} // namespace

std::vector<Release> History::read(const std::vector<ReleaseId>& ids) {
  std::map<std::string, io::Strings> names_by_namespace;
  for (const auto& id : ids) names_by_namespace[id.ns].push_back(id.name);
  Summaries summaries;
  for (const auto& [ns, names] : names_by_namespace) {
    const bool few = names.size() <= max_names_in_selector;
    summaries.merge(summarise(ns, few ? fmt::format("name in ({})", io::join(names, ",")) : ""));
  }
  std::vector<Release> releases;
  for (const auto& id : ids) releases.push_back(read(id, summaries[id]));
  return releases;
}

Release History::read(const ReleaseId& id) { return std::move(read(std::vector{id}).front()); }

std::optional<Revision> History::read_revision(const ReleaseId& id, int number) {
  const auto object = reader_.get(records_in(storage_, id.ns), record_name(id.name, number));
  return object ? std::optional(decode_record(*object, storage_)) : std::nullopt;
}

History::Summaries History::summarise(const std::string& ns, const std::string& selector) {
  Summaries summaries;
  const Selection selection{.labels = "owner=helm" + (selector.empty() ? "" : "," + selector),
                            .metadata_only = true};
  reader_.for_each(records_in(storage_, ns), selection, [&](const io::Value& object) {
    Revision revision = summarise_record(object);
    if (const auto id = release_of(object, revision.number))
      summaries[*id].push_back(std::move(revision));
  });
  // The API sorts by name, which puts v10 before v2.
  for (auto& [id, revisions] : summaries) std::ranges::sort(revisions, {}, &Revision::number);
  return summaries;
}

void History::for_each_deployed(
    const std::function<void(const ReleaseId&, const Revision&)>& visit) {
  const Selection selection{.labels = "owner=helm,status=deployed",
                            .page_size = whole_records_per_page};
  reader_.for_each(records_in(storage_, ""), selection, [&](const io::Value& object) {
    const Revision revision = decode_record(object, storage_);
    if (const auto id = release_of(object, revision.number)) visit(*id, revision);
  });
}

Release History::read(const ReleaseId& id, const std::vector<Revision>& summaries) {
  Release release{.id = id};
  bool reached_deployed = false;
  for (auto summary = summaries.rbegin(); summary != summaries.rend(); ++summary) {
    if (reached_deployed && summary->status != Status::deployed) continue;
    auto revision = read_revision(id, summary->number);
    if (!revision) continue;
    if (!reached_deployed) {
      reached_deployed = revision->status == Status::deployed;
      release.revisions.push_back(std::move(*revision));
    } else if (revision->status == Status::deployed && revision->damage.empty()) {
      release.also_deployed.push_back(std::move(*revision));
    }
  }
  std::ranges::reverse(release.revisions);
  release.seen_at = reader_.now();
  release.is_from_listing =
      release.newest() != nullptr && release.newest()->labels.has(mirrored_label);
  return release;
}

} // namespace reconcile

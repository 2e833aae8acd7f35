#include "reconcile/helm/history.hpp"

#include <algorithm>

#include <fmt/core.h>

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

Resource History::records_in(const std::string& ns) const {
  return {"v1", storage_ == Storage::secret ? "secrets" : "configmaps", ns};
}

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
  const auto object = api_.find(records_in(id.ns).path(record_name(id.name, number)));
  return object ? std::optional(decode_record(*object, storage_)) : std::nullopt;
}

History::Summaries History::summarise(const std::string& ns, const std::string& selector) {
  Summaries summaries;
  const Selection selection{.labels = "owner=helm" + (selector.empty() ? "" : "," + selector),
                            .metadata_only = true};
  api_.for_each(records_in(ns), selection, [&](const io::Value& object) {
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
  api_.for_each(records_in(""), selection, [&](const io::Value& object) {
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
  release.seen_at = api_.clock();
  return release;
}

std::optional<Revision> History::set_status(const ReleaseId& id, const Revision& revision,
                                            Status status, const std::string& description) {
  return update(id, revision, [&](io::Value record) {
    return with_status(std::move(record), storage_, status, description);
  });
}

std::optional<Revision> History::add_labels(const ReleaseId& id, const Revision& revision,
                                            const io::Value& labels) {
  return update(id, revision, [&](io::Value record) {
    for (const auto& [key, value] : labels.members()) {
      record.edit("metadata").edit("labels").edit(key) = value;
    }
    return record;
  });
}

std::optional<Revision> History::update(const ReleaseId& id, const Revision& revision,
                                        const std::function<io::Value(io::Value)>& change) {
  const std::string path = records_in(id.ns).path(record_name(id.name, revision.number));
  const auto before = api_.find(path);
  if (!before || summarise_record(*before).resource_version != revision.resource_version)
    return std::nullopt;
  const io::Value changed = change(*before);
  const auto written = api_.write("PUT", path, changed, path, [&](const io::Value& now) {
    return now["data"] == changed["data"] &&
           now["metadata"]["labels"] == changed["metadata"]["labels"];
  });
  return written ? std::optional(decode_record(*written, storage_)) : std::nullopt;
}

std::optional<Reply> History::dry_run_record(const ReleaseId& id, int newest,
                                             const io::Value& payload) {
  const Resource records = records_in(id.ns);
  const io::Value labels =
      io::Value::map({{"owner", "helm"}, {"name", id.name}, {"status", "pending-upgrade"}});
  io::Value record = io::Value::map(
      {{"metadata",
        io::Value::map({{"name", record_name(id.name, newest + 1)}, {"labels", labels}})}});
  if (storage_ == Storage::secret) record.edit("type") = "helm.sh/release.v1";
  record.edit("data").edit("release") = encode_payload(payload, storage_);
  const std::string dry_run = "?dryRun=All";

  Reply reply = api_.send("POST", records.path() + dry_run, record);
  if (reply.ok()) {
    reply =
        api_.send("PATCH", records.path(record_name(id.name, newest)) + dry_run, io::Value::map());
    // Helm updates and never patches, so it may well lack that right.
    if (reply.status == 403 && io::contains(reply.message(), "cannot patch")) return std::nullopt;
  }
  // A conflict means another writer, which is found out where it matters.
  if (reply.ok() || reply.is_conflict() || reply.is_absent()) return std::nullopt;
  return reply;
}

} // namespace reconcile

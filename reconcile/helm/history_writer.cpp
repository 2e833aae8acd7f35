#include "reconcile/helm/history_writer.hpp"

#include "reconcile/kube/dry_run.hpp"

namespace reconcile {

std::optional<Revision> HistoryWriter::set_status(const ReleaseId& id, const Revision& revision,
                                                  Status status, const std::string& description) {
  return update(id, revision, [&](io::Value record) {
    return with_status(std::move(record), storage_, status, description);
  });
}

std::optional<Revision> HistoryWriter::add_labels(const ReleaseId& id, const Revision& revision,
                                                  const io::Value& labels) {
  return update(id, revision, [&](io::Value record) {
    for (const auto& [key, value] : labels.members()) {
      record.edit("metadata").edit("labels").edit(key) = value;
    }
    return record;
  });
}

std::optional<Revision> HistoryWriter::copy_record(const ReleaseId& id, int original,
                                                   const RecordCopy& copy) {
  const Resource records = records_in(storage_, id.ns);
  const auto found = api_.get(records, record_name(id.name, original));
  if (!found) return std::nullopt;
  const io::Value record = copy_of(*found, storage_, copy);
  const auto written =
      api_.write("POST", records.path(), record, records.path(record_name(id.name, copy.number)),
                 [&](const io::Value& now) { return now["data"] == record["data"]; });
  return written ? std::optional(decode_record(*written, storage_)) : std::nullopt;
}

std::optional<Revision> HistoryWriter::update(const ReleaseId& id, const Revision& revision,
                                              const std::function<io::Value(io::Value)>& change) {
  const std::string path = records_in(storage_, id.ns).path(record_name(id.name, revision.number));
  const auto before = api_.get(records_in(storage_, id.ns), record_name(id.name, revision.number));
  if (!before || summarise_record(*before).resource_version != revision.resource_version)
    return std::nullopt;
  const io::Value changed = change(*before);
  const auto written = api_.write("PUT", path, changed, path, [&](const io::Value& now) {
    return now["data"] == changed["data"] &&
           now["metadata"]["labels"] == changed["metadata"]["labels"];
  });
  return written ? std::optional(decode_record(*written, storage_)) : std::nullopt;
}

std::optional<Reply> HistoryWriter::dry_run_record(const ReleaseId& id, int newest,
                                                   const io::Value& payload) {
  const Resource records = records_in(storage_, id.ns);
  const io::Value labels =
      io::Value::map({{"owner", "helm"}, {"name", id.name}, {"status", "pending-upgrade"}});
  io::Value record = io::Value::map(
      {{"metadata",
        io::Value::map({{"name", record_name(id.name, newest + 1)}, {"labels", labels}})}});
  if (storage_ == Storage::secret) record.edit("type") = "helm.sh/release.v1";
  record.edit("data").edit("release") = encode_payload(payload, storage_);
  const std::string dry_run = "?dryRun=All";

  Reply reply = send_dry_run(api_, "POST", records.path() + dry_run, record);
  if (reply.ok()) {
    reply = send_dry_run(api_, "PATCH", records.path(record_name(id.name, newest)) + dry_run,
                         io::Value::map());
    // Helm updates and never patches, so it may well lack that right.
    if (reply.status == 403 && io::contains(reply.message(), "cannot patch")) return std::nullopt;
  }
  // A conflict means another writer, which is found out where it matters.
  if (reply.ok() || reply.is_conflict() || reply.is_absent()) return std::nullopt;
  return reply;
}

} // namespace reconcile

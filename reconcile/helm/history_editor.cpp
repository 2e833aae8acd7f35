#include "reconcile/helm/history_editor.hpp"

#include <functional>

namespace reconcile {

std::optional<Revision> HistoryEditor::set_status(const ReleaseId& id, const Revision& revision,
                                                  RevisionStatus status,
                                                  const std::string& description) {
  return update(id, revision, [&](io::Value record) {
    return with_status(std::move(record), storage_, status, description);
  });
}

std::optional<Revision> HistoryEditor::add_labels(const ReleaseId& id, const Revision& revision,
                                                  const io::Value& labels) {
  return update(id, revision, [&](io::Value record) {
    for (const auto& [key, value] : labels.members()) {
      record.edit("metadata").edit("labels").edit(key) = value;
    }
    return record;
  });
}

std::optional<Revision> HistoryEditor::copy_record(const ReleaseId& id, int original,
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

std::optional<Revision> HistoryEditor::close_copy(const ReleaseId& id, const Revision& open,
                                                  int original, const RecordCopy& copy) {
  const auto found = api_.get(records_in(storage_, id.ns), record_name(id.name, original));
  if (!found) return std::nullopt;
  return update(id, open, [&](const io::Value& /*before*/) {
    io::Value record = copy_of(*found, storage_, copy);
    record.edit("metadata").edit("resourceVersion") = open.resource_version;
    return record;
  });
}

bool HistoryEditor::remove(const ReleaseId& id, const Revision& revision) {
  const std::string path = records_in(storage_, id.ns).path(record_name(id.name, revision.number));
  io::Value options;
  options.edit("preconditions").edit("resourceVersion") = revision.resource_version;
  return api_.write("DELETE", path, options, path, std::mem_fn(&io::Value::is_null)).has_value();
}

bool HistoryEditor::forget(const ReleaseId& id, const Revision& revision) {
  const Resource records = records_in(storage_, id.ns);
  const auto found = api_.get(records, record_name(id.name, revision.number));
  if (!found) return false;
  const io::Value copy = forgotten_copy_of(*found);
  const auto exists = [](const io::Value& now) { return !now.is_null(); };
  return api_.write("POST", records.path(), copy, records.path(copy["metadata"]["name"].text()),
                    exists) &&
         remove(id, revision);
}

std::optional<Revision> HistoryEditor::update(const ReleaseId& id, const Revision& revision,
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

} // namespace reconcile

#include "reconcile/helm/record.hpp"

#include <algorithm>
#include <climits>

#include <fmt/core.h>

#include "chartcache/base/base64.hpp"
#include "chartcache/base/error.hpp"
#include "chartcache/base/file.hpp"
#include "chartcache/base/gzip.hpp"
#include "chartcache/base/json.hpp"
#include "chartcache/base/unicode.hpp"

namespace reconcile {
namespace {

constexpr const char* copy_label = "helm-reconcile/copy";
constexpr std::size_t max_payload_size = io::mebibytes(32);

// Helm writes base64 of gzip of JSON. The API adds a second base64 to a Secret.
std::string unpack(const io::Value& object, Storage storage) {
  std::string bytes = io::decode_base64(object["data"]["release"].text());
  if (storage == Storage::secret) bytes = io::decode_base64(bytes);
  return io::is_gzip(bytes) ? io::gunzip(bytes, max_payload_size) : bytes;
}

// The chart's templates are over half of a record, and only Helm needs them. It writes them before
// any values.
std::string without_templates(std::string json) {
  constexpr std::string_view opening = R"("templates":[{)";
  const std::size_t start = json.find(opening);
  const std::size_t end = json.find(R"(}],"values":)", start);
  if (end != std::string::npos && json.find(R"("values":)") == end + 3)
    json.erase(start + opening.size(), end - start - opening.size());
  return json;
}

io::Value parse_payload(const std::string& json) {
  io::Value payload = io::parse_json(json);
  if (payload["chart"]["metadata"]["version"].text().empty() || !payload["info"].is_map()) {
    throw io::Error(io::Fault::input, "it names no chart version or no status");
  }
  return payload;
}

// A change of labels alone does not count.
std::optional<io::Time> time_of_last_write(const io::Value& metadata) {
  auto last = io::parse_time(metadata["creationTimestamp"].text());
  for (const auto& entry : metadata["managedFields"].items()) {
    if (entry["fieldsV1"].has("f:data"))
      last = std::max(last, io::parse_time(entry["time"].text()));
  }
  return last;
}

// As "3.open". Later revisions inherit labels, so it counts only on the revision that it names.
std::string copy_label_of(int number, CopyState state) {
  return fmt::format("{}.{}", number, state == CopyState::open ? "open" : "closed");
}

CopyState copy_state_of(int number, const io::Value& labels) {
  for (const CopyState state : {CopyState::open, CopyState::closed}) {
    if (labels[copy_label].text() == copy_label_of(number, state)) return state;
  }
  return CopyState::none;
}

io::Value with_manifests(const io::Value& stored, const std::vector<StoredHook>& hooks) {
  io::Value changed = io::Value::list();
  for (std::size_t i = 0; i < std::min(hooks.size(), stored.items().size()); ++i) {
    io::Value hook = stored.items()[i];
    hook.edit("manifest") = hooks[i].manifest;
    if (!hooks[i].manifest.empty()) changed.append(std::move(hook));
  }
  return changed;
}

} // namespace

Storage storage_from(const io::Environment& environment) {
  const std::string driver = environment.get("HELM_DRIVER");
  if (driver.empty() || driver == "secret" || driver == "secrets") return Storage::secret;
  if (driver == "configmap" || driver == "configmaps") return Storage::config_map;
  throw io::Error(io::Fault::usage, fmt::format("HELM_DRIVER={} is not supported", driver),
                  "Releases can be read from Secrets (secret) and ConfigMaps (configmap).");
}

Revision summarise_record(const io::Value& object) {
  const io::Value& metadata = object["metadata"];
  const io::Value& labels = metadata["labels"];
  const auto number = std::clamp<std::int64_t>(labels["version"].integer(), 0, INT_MAX / 2);
  const CopyState copy = copy_state_of(static_cast<int>(number), labels);
  const RevisionStatus status = status_named(labels["status"].text());
  return {.number = static_cast<int>(number),
          .status = copy != CopyState::none && status == RevisionStatus::deployed
                        ? RevisionStatus::failed
                        : status,
          // Helm's own modifiedAt label is stale, and by the clock of whoever ran it.
          .created = io::parse_time(metadata["creationTimestamp"].text()),
          .written = time_of_last_write(metadata),
          .resource_version = metadata["resourceVersion"].text(),
          .labels = labels,
          .copy = copy};
}

Revision decode_record(const io::Value& object, Storage storage) {
  Revision revision = summarise_record(object);
  try {
    read_payload(parse_payload(without_templates(unpack(object, storage))), revision);
  } catch (const io::TooLarge& error) {
    revision.damage = error.what();
    revision.is_too_large = true;
  } catch (const io::Error& error) {
    revision.damage = error.what();
  }
  return revision;
}

void read_payload(const io::Value& payload, Revision& revision) {
  const io::Value& chart = payload["chart"]["metadata"];
  // Where a hand repair changed only the label, Helm obeys the payload.
  revision.status = status_named(payload["info"]["status"].text());
  revision.chart = io::printable_line(chart["name"].text());
  revision.version = io::printable_line(chart["version"].text());
  revision.app_version = io::printable_line(chart["appVersion"].text());
  revision.objects_ns = payload["namespace"].text();
  revision.description = payload["info"]["description"].text();
  revision.began = payload["info"]["last_deployed"].text();
  if (revision.description == working_copy_description) revision.copy = CopyState::open;
  revision.manifest = payload["manifest"].text();
  for (const auto& hook : payload["hooks"].items())
    revision.hooks.push_back({hook["manifest"].text(), hook["last_run"]["phase"].text()});
  revision.values = payload["config"].is_map() ? payload["config"] : io::Value::map();
  revision.chart_defaults = payload["chart"]["values"];
  revision.chart_annotations = chart["annotations"];
  revision.server_side_apply = payload["apply_method"].text() == "ssa";
}

std::string encode_payload(const io::Value& payload, Storage storage) {
  const std::string text = io::encode_base64(io::gzip(io::to_json(payload)));
  return storage == Storage::secret ? io::encode_base64(text) : text;
}

io::Value with_status(io::Value object, Storage storage, RevisionStatus status,
                      const std::string& description) {
  io::Value payload = parse_payload(unpack(object, storage));
  payload.edit("info").edit("status") = name_of(status);
  if (!description.empty()) payload.edit("info").edit("description") = description;
  object.edit("data").edit("release") = encode_payload(payload, storage);
  object.edit("metadata").edit("labels").edit("status") = name_of(status);
  return object;
}

io::Value copy_of(const io::Value& object, Storage storage, const RecordCopy& copy) {
  io::Value payload = parse_payload(unpack(object, storage));
  payload.edit("version") = copy.number;
  payload.edit("manifest") = copy.manifest;
  if (!copy.hooks.empty()) payload.edit("hooks") = with_manifests(payload["hooks"], copy.hooks);
  payload.edit("info").edit("status") = name_of(copy.status);
  payload.edit("info").edit("description") = copy.description;

  io::Value labels = object["metadata"]["labels"];
  labels.edit("version") = std::to_string(copy.number);
  labels.edit("status") = name_of(copy.status);
  if (copy.state != CopyState::none)
    labels.edit(copy_label) = copy_label_of(copy.number, copy.state);
  io::Value record = io::Value::map(
      {{"metadata", io::Value::map({{"name", record_name(labels["name"].text(), copy.number)},
                                    {"labels", labels}})}});
  if (object.has("type")) record.append("type", object["type"]);
  record.edit("data").edit("release") = encode_payload(payload, storage);
  return record;
}

io::Value as_shown(io::Value object, Storage storage, const ShownRevision& shown) {
  io::Value payload = parse_payload(unpack(object, storage));
  payload.edit("manifest") = shown.manifest;
  if (!shown.hooks.empty()) payload.edit("hooks") = with_manifests(payload["hooks"], shown.hooks);
  object.edit("data").edit("release") = encode_payload(payload, storage);
  return object;
}

io::Value with_progress_of(const io::Value& written, io::Value object, Storage storage) {
  const io::Value progress = parse_payload(unpack(written, storage));
  io::Value payload = parse_payload(unpack(object, storage));
  payload.edit("info") = progress["info"];
  std::vector<io::Value> hooks = payload["hooks"].items();
  for (auto& hook : hooks) {
    for (const auto& other : progress["hooks"].items()) {
      if (other["name"] == hook["name"] && other["kind"] == hook["kind"])
        hook.edit("last_run") = other["last_run"];
    }
  }
  if (!hooks.empty()) payload.edit("hooks") = io::Value::list(std::move(hooks));
  object.edit("data").edit("release") = encode_payload(payload, storage);
  object.edit("metadata").edit("labels").edit("status") = progress["info"]["status"];
  return object;
}

io::Value forgotten_copy_of(const io::Value& object) {
  const io::Value& metadata = object["metadata"];
  io::Value labels = metadata["labels"];
  labels.edit("owner") = "helm-reconcile";
  labels.edit("helm-reconcile/forgotten") = "1"; // The format.
  // A later first install may be forgotten too.
  const std::string name =
      fmt::format("helm-reconcile.forgotten.{}.v{}.{}", labels["name"].text(),
                  labels["version"].text(), metadata["uid"].text().substr(0, 8));
  return io::Value::map({{"metadata", io::Value::map({{"name", name}, {"labels", labels}})},
                         {"data", object["data"]}});
}

} // namespace reconcile

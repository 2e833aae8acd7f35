#pragma once

#include <string>

#include "chartcache/base/environment.hpp"
#include "reconcile/kube/reader.hpp"
#include "reconcile/model/release.hpp"
#include "reconcile/model/step.hpp"

// Helm's release records: one Secret or ConfigMap for each revision.
namespace reconcile {

enum class Storage { secret, config_map };

// By HELM_DRIVER. Drivers that keep releases outside the cluster are refused.
Storage storage_from(const io::Environment& environment);

inline Resource records_in(Storage storage, const std::string& ns) {
  return {"v1", storage == Storage::secret ? "secrets" : "configmaps", ns};
}

// What the labels and other metadata alone say.
Revision summarise_record(const io::Value& object);

// The whole revision. An unreadable payload is reported in Revision::damage.
Revision decode_record(const io::Value& object, Storage storage);

// What a payload says, as Helm stores it or prints it after a dry run.
void read_payload(const io::Value& payload, Revision& revision);
// The value of a record's one key, `release`.
std::string encode_payload(const io::Value& payload, Storage storage);

// The same object with a new status, in both places where Helm looks: payload and label.
io::Value with_status(io::Value object, Storage storage, RevisionStatus status,
                      const std::string& description);

// A new record with the same chart, values and labels.
io::Value copy_of(const io::Value& object, Storage storage, const RecordCopy& copy);

// For Helm's eyes only.
io::Value as_shown(io::Value object, Storage storage, const ShownRevision& shown);
// The true record `object`, with the status, description and hook runs of one that Helm has
// written.
io::Value with_progress_of(const io::Value& written, io::Value object, Storage storage);
// The same data, under a name and labels that Helm does not look for.
io::Value forgotten_copy_of(const io::Value& object);

// On a record that was made up from a mirror of the newest revision. Such a release is known as
// little as one from `helm list`.
constexpr const char* mirrored_label = "helm-reconcile/mirrored";

} // namespace reconcile

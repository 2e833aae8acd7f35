#pragma once

#include <functional>
#include <optional>
#include <string>

#include "reconcile/helm/record.hpp"
#include "reconcile/kube/api.hpp"

namespace reconcile {

// The changes to Helm's records that Helm itself cannot make.
class HistoryEditor {
 public:
  HistoryEditor(Api& api, Storage storage) : api_(api), storage_(storage) {}

  // These return the changed revision; nothing if another has changed it since it was read.
  std::optional<Revision> set_status(const ReleaseId& id, const Revision& revision,
                                     RevisionStatus status, const std::string& description);
  std::optional<Revision> add_labels(const ReleaseId& id, const Revision& revision,
                                     const io::Value& labels);

  // Stores revision `original` again. Nothing if another writer has taken the copy's number.
  std::optional<Revision> copy_record(const ReleaseId& id, int original, const RecordCopy& copy);
  // The same, in place of the working copy `open`.
  std::optional<Revision> close_copy(const ReleaseId& id, const Revision& open, int original,
                                     const RecordCopy& copy);
  // False if another has changed it since it was read.
  bool remove(const ReleaseId& id, const Revision& revision);
  // The same, but it first stores a copy that Helm does not see.
  bool forget(const ReleaseId& id, const Revision& revision);

 private:
  std::optional<Revision> update(const ReleaseId& id, const Revision& revision,
                                 const std::function<io::Value(io::Value)>& change);

  Api& api_;
  Storage storage_;
};

} // namespace reconcile

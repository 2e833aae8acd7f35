#pragma once

#include <functional>
#include <optional>
#include <string>

#include "reconcile/helm/record.hpp"
#include "reconcile/kube/api.hpp"

namespace reconcile {

// The changes to Helm's records that Helm itself cannot make.
class HistoryWriter {
 public:
  HistoryWriter(Api& api, Storage storage) : api_(api), storage_(storage) {}

  // These return the changed revision; nothing if another has changed it since it was read.
  std::optional<Revision> set_status(const ReleaseId& id, const Revision& revision, Status status,
                                     const std::string& description);
  std::optional<Revision> add_labels(const ReleaseId& id, const Revision& revision,
                                     const io::Value& labels);

  // Stores revision `original` again. Nothing if another writer has taken the copy's number.
  std::optional<Revision> copy_record(const ReleaseId& id, int original, const RecordCopy& copy);

  // Has the server try out, and not keep, the writes by which Helm records a revision with this
  // payload. Returns its refusal, if there is one.
  std::optional<Reply> dry_run_record(const ReleaseId& id, int newest, const io::Value& payload);

 private:
  std::optional<Revision> update(const ReleaseId& id, const Revision& revision,
                                 const std::function<io::Value(io::Value)>& change);

  Api& api_;
  Storage storage_;
};

} // namespace reconcile

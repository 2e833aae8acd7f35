#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconcile/helm/record.hpp"
#include "reconcile/kube/api.hpp"

namespace reconcile {

// Helm's history of releases, straight from the API server.
class History {
 public:
  // Each release's revisions, oldest first, without their payloads.
  using Summaries = std::map<ReleaseId, std::vector<Revision>>;

  History(Api& api, Storage storage) : api_(api), storage_(storage) {}

  Storage storage() const { return storage_; }
  Resource records_in(const std::string& ns) const;

  // In the order of `ids`. A release that does not exist has no revisions.
  std::vector<Release> read(const std::vector<ReleaseId>& ids);
  Release read(const ReleaseId& id);
  // Where its summaries are at hand.
  Release read(const ReleaseId& id, const std::vector<Revision>& summaries);
  std::optional<Revision> read_revision(const ReleaseId& id, int number);

  // The records that match a label selector, in one namespace or, for an empty one, in all.
  Summaries summarise(const std::string& ns, const std::string& selector);

  // Every revision that is labelled as deployed, whole, in all namespaces.
  void for_each_deployed(const std::function<void(const ReleaseId&, const Revision&)>& visit);

  // These return the changed revision; nothing if another has changed it since it was read.
  std::optional<Revision> set_status(const ReleaseId& id, const Revision& revision, Status status,
                                     const std::string& description);
  std::optional<Revision> add_labels(const ReleaseId& id, const Revision& revision,
                                     const io::Value& labels);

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

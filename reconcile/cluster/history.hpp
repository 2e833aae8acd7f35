#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconcile/cluster/api.hpp"
#include "reconcile/cluster/record.hpp"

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

  // Gives `revision` a new status and returns it so; nothing if it has changed since it was read.
  std::optional<Revision> restate(const ReleaseId& id, const Revision& revision, Status status,
                                  const std::string& description);

  // Has the server try out, and not keep, the writes by which Helm records a revision. Returns its
  // objection, if it has one.
  std::optional<Reply> rehearse_writing(const ReleaseId& id, int newest);

 private:
  Api& api_;
  Storage storage_;
};

} // namespace reconcile

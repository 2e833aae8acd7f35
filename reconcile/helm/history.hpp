#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconcile/helm/record.hpp"
#include "reconcile/kube/reader.hpp"

namespace reconcile {

// Helm's history of releases, straight from its records.
class History {
 public:
  // Each release's revisions, oldest first, without their payloads.
  using Summaries = std::map<ReleaseId, std::vector<Revision>>;

  History(ClusterReader& reader, Storage storage) : reader_(reader), storage_(storage) {}

  Storage storage() const { return storage_; }

  // In the order of `ids`. A release that does not exist has no revisions.
  std::vector<Release> read(const std::vector<ReleaseId>& ids);
  Release read(const ReleaseId& id);
  Release read(const ReleaseId& id, const std::vector<Revision>& summaries);
  std::optional<Revision> read_revision(const ReleaseId& id, int number);
  // Within the reader's read_once(), these start what read(id) will ask for.
  void read_ahead(const ReleaseId& id);
  void read_ahead(const ReleaseId& id, int number);

  // The records that match a label selector, in one namespace or, for an empty one, in all.
  Summaries summarise(const std::string& ns, const std::string& selector);

  // Throws Forbidden unless we may list the records there.
  void require_access(const std::string& ns) { summarise(ns, "!name"); }

  // Every release of one namespace or, for an empty one, of all. They come in no order.
  void for_each(const std::string& ns, const std::function<void(Release)>& visit);
  // Each deployed record there, as a release with that one revision. A newer one may exist.
  void for_each_deployed(const std::string& ns, const std::function<void(Release)>& visit);

 private:
  using Whole = std::map<std::pair<ReleaseId, int>, Revision>;

  // Calls `visit` with the release and the number of each record, and the record.
  void list_deployed(const std::string& ns, const std::string& selector,
                     const std::function<void(const ReleaseId&, int, const io::Value&)>& visit);
  std::vector<Release> read_in(const std::string& ns, const io::Strings& names);
  Release read(const ReleaseId& id, const std::vector<Revision>& summaries, Whole& at_hand);
  void read_newest_ahead(const ReleaseId& id, const std::vector<Revision>& summaries,
                         const Whole& at_hand);

  ClusterReader& reader_;
  Storage storage_;
  // By read(id). A record that is still the same needs no second request.
  ReleaseId last_id_;
  Whole last_read_;
};

} // namespace reconcile

#pragma once

#include "reconcile/gateway/door.hpp"
#include "reconcile/helm/helm.hpp"

namespace reconcile {

// The records of one release, as the plan wants Helm to see them.
struct RecordView {
  ReleaseId id;
  Storage storage = Storage::secret;
  ShownHistory shown;

  // The revision whose record this request names or makes; nothing for any other request.
  std::optional<int> revision_in(const HelmRequest& request) const;
  bool is_read_of_history(const HelmRequest& request) const;
  // The one read from which all those are answered.
  ApiRead read_of_all() const;
  bool is_altered(int revision) const {
    return revision == shown.compared.number || revision == shown.goal.number;
  }
  std::string path_of(int revision) const;
};

// Answers Helm's reads of its history from one list.
class ShownRecords {
 public:
  // `list` is the answer to read_of_all(). `edited` is laid over it.
  ShownRecords(const RecordView& view, std::string_view list, const ShownObjects& edited = {});

  io::HttpResponse answer(const HelmRequest& request) const;
  // Without its payload. Its number is 0 if there is none.
  const Revision& newest() const { return newest_; }

 private:
  struct Record {
    io::Value metadata; // An object with nothing else.
    std::string listed;
    std::string fetched; // Empty if it is the same.
  };

  void add(const io::Value& record);

  const RecordView& view_;
  std::map<std::string, Record> records_; // By name.
  Revision newest_;
};

} // namespace reconcile

#pragma once

#include <deque>
#include <future>

#include "reconcile/gateway/absent_objects.hpp"
#include "reconcile/gateway/idle_writes.hpp"
#include "reconcile/gateway/records.hpp"
#include "reconcile/kube/snapshot.hpp"

namespace reconcile {

// Plays the API server for a Helm that is rehearsed, and changes nothing. Helm is told at once that
// each write has worked, so that one run finds all refusals. The dry runs go on in the background.
class RehearsalGateway {
 public:
  RehearsalGateway(Api& api, RecordView records, ShownObjects shown);

  Door& door() { return door_; }
  // Waits for the dry runs.
  Rehearsal finish();
  const IdleWrites& idle_writes() const { return idle_writes_; }

 private:
  struct DryRun {
    enum class Of { record, object, recreated_object, deletion };
    Of of;
    Route route;
    io::HttpRequest request;
    ObjectKey key;
    bool follows_migration = false;
    bool is_apply = false;
    std::future<io::HttpAttempt> attempt;
  };

  void answer(const HelmRequest& request);
  void read(const HelmRequest& request);
  io::HttpResponse settled(const ApiRead& read, io::HttpAttempt attempt, const Route& route);
  void note_answer(const Route& route, const io::HttpResponse& response);
  io::HttpResponse describe_with_crds(const Route& route);
  io::HttpResponse read_object(const Route& route);
  io::HttpResponse write_record(const HelmRequest& request, int revision);
  io::HttpResponse prepare_install(const HelmRequest& request);
  io::HttpResponse write_object(const HelmRequest& request);
  io::HttpResponse delete_object(const HelmRequest& request);

  void start(DryRun dry_run);
  Reply try_now(const Route& route, const io::HttpRequest& request);
  Reply outcome_of(DryRun& dry_run);
  Reply try_in_new_namespace(const DryRun& dry_run, const Reply& refusal);
  void note_outcome(const DryRun& dry_run, const Reply& reply);

  Api& api_;
  std::shared_ptr<Snapshot> snapshot_;
  AbsentObjects absent_{*snapshot_};
  RecordView view_;
  ShownObjects shown_;
  std::vector<io::Value> shown_crds_;
  std::optional<ShownRecords> records_;
  std::optional<int> first_written_; // The revision whose record Helm has written first.
  std::set<std::string> migrated_;   // The paths of objects that go over to server-side apply.
  std::set<ApiRead> described_;      // Helm asks for some of these again for each object.
  std::deque<DryRun> dry_runs_;
  Rehearsal result_;
  IdleWrites idle_writes_;
  Door door_;
};

} // namespace reconcile

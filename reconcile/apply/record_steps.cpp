#include "reconcile/apply/steps.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace reconcile {
namespace {

// `write` returns false if another writer came first. A record above `newest_after` is another's.
void write_history(ReleaseRun& run, int newest_after, const std::function<bool()>& write) {
  const bool had_changed = run.has_changed;
  run.begin_write();
  const bool is_written = write();
  if (!is_written) run.has_changed = had_changed;
  Release now = run.services.cluster.history.read(run.id());
  if (!is_written || now.newest() == nullptr || now.newest()->number > newest_after)
    run.yield_to_other_writer(std::move(now));
  run.seen = std::move(now);
}

void edit_record(ReleaseRun& run, int number, const std::function<bool(const Revision&)>& write) {
  const int newest = run.seen.newest()->number;
  const auto revision = number == newest
                            ? *run.seen.newest()
                            : run.services.cluster.history.read_revision(run.id(), number);
  if (!revision) return;
  if (number == newest) return write_history(run, newest, [&] { return write(*revision); });
  run.begin_write();
  if (!write(*revision))
    throw io::Error(io::Fault::busy,
                    fmt::format("another writer has changed revision {} meanwhile", number));
}

} // namespace

void set_status(ReleaseRun& run, int number, RevisionStatus status,
                const std::string& description) {
  edit_record(run, number, [&](const Revision& revision) {
    return revision.status == status ||
           run.services.cluster.records.set_status(run.id(), revision, status, description)
               .has_value();
  });
}

void mark_run(ReleaseRun& run, const Step& step) {
  Cluster& cluster = run.services.cluster;
  const RepairMark mark{run.mark.target_set, run.mark.run, cluster.api.now()};
  edit_record(run, step.revision, [&](const Revision& revision) {
    return cluster.records.add_labels(run.id(), revision, mark.labels()).has_value();
  });
}

void copy_record(ReleaseRun& run, const Step& step) {
  write_history(run, std::max(run.seen.newest()->number, step.copy.number), [&] {
    return run.services.cluster.records.copy_record(run.id(), step.revision, step.copy).has_value();
  });
}

void close_working_copy(ReleaseRun& run, const Step& step) {
  edit_record(run, step.copy.number, [&](const Revision& open) {
    return run.services.cluster.records.close_copy(run.id(), open, step.revision, step.copy)
        .has_value();
  });
}

void remove_working_copy(ReleaseRun& run, const Step& step) {
  const Revision open = *run.seen.newest();
  write_history(run, open.number - 1, [&] {
    return open.number == step.revision && run.services.cluster.records.remove(run.id(), open);
  });
}

// The oldest first, so that a kill leaves the release in the state that it had.
void forget_records(ReleaseRun& run) {
  Cluster& cluster = run.services.cluster;
  auto summaries = cluster.history.summarise(run.id().ns, "name=" + run.id().name);
  for (const auto& revision : summaries[run.id()]) {
    run.begin_write();
    if (revision.number > run.seen.newest()->number || !cluster.records.forget(run.id(), revision))
      throw io::Error(io::Fault::busy, "another writer has changed it meanwhile");
  }
  run.seen = {.id = run.id()};
}

} // namespace reconcile

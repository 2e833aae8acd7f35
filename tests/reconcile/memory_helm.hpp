#pragma once

#include <memory>
#include <string>

#include "chartcache/base/json.hpp"
#include "reconcile/helm/cluster.hpp"
#include "reconcile/helm/helm.hpp"
#include "tests/reconcile/memory_cluster.hpp"
#include "tests/reconcile/situations.hpp"

namespace reconcile {

// Writes the records that Helm writes, for the release ns/app, and fails as it is told to.
class MemoryHelm final : public Helm {
 public:
  // How one run of Helm ends.
  struct Ending {
    std::string status = "deployed"; // Of the revision that it leaves; empty for none.
    std::string error;
  };

  explicit MemoryHelm(MemoryCluster& cluster) : cluster_(cluster) {}

  void record(int number, const std::string& status, const std::string& version,
              const std::string& labels = {}, const std::string& description = {}) const {
    io::Value secret;
    io::Value& metadata = secret.edit("metadata");
    metadata.edit("name") = record_name("app", number);
    const std::string all =
        fmt::format("owner=helm,name=app,status={},version={},{}", status, number, labels);
    for (const auto& label : io::split(all, ',')) {
      if (!label.empty())
        metadata.edit("labels").edit(io::split(label, '=').front()) = io::split(label, '=').back();
    }
    secret.edit("data").edit("release") =
        encode_payload(payload(number, status, version, description), Storage::secret);
    cluster_.put(records_in(Storage::secret, "ns"), secret);
  }

  std::vector<Revision> history() const {
    return History(cluster_, Storage::secret).summarise("ns", "")[{"ns", "app"}];
  }

  HelmVersion version() const override { return {3, 19}; }

  Rehearsal rehearse(HelmCall /*call*/, const HelmInput& input, const ShownObjects& /*shown*/,
                     Api& /*api*/) const override {
    ++rehearsals;
    if (input.chart == nullptr) return {};
    return {.record = payload(history().back().number + 1, "deployed",
                              input.chart->metadata().version, "")};
  }

  io::Value render(const HelmCall& /*call*/, const Revision& /*base*/, const HelmInput& /*input*/,
                   Api& /*api*/) const override {
    return {};
  }

  std::unique_ptr<RunningHelm> start(const HelmCall& call, const HelmInput& input,
                                     const RunLimits& limits, Api& /*api*/) const override {
    // As the gateway does.
    if (history().back().resource_version != limits.newest_version) {
      auto stopped = std::make_unique<Ended>();
      stopped->exit = {.code = 1};
      stopped->told.came_too_late = true;
      return stopped;
    }
    if (call.mark) return finish(upgrade, input.chart->metadata().version, call.mark->labels(), "");
    const auto to = History(cluster_, Storage::secret).read_revision(call.id, call.rollback_to);
    return finish(rollback, to.value_or(Revision()).version, "",
                  "Rollback to " + std::to_string(call.rollback_to));
  }

  // The object of this version, as Helm makes it.
  void make_object(const std::string& version) const {
    io::Value object = objects_of_version(version).begin()->second;
    object.edit("metadata").edit("labels").edit("app.kubernetes.io/managed-by") = "Helm";
    object.edit("metadata").edit("annotations") = io::Value::map(
        {{"meta.helm.sh/release-name", "app"}, {"meta.helm.sh/release-namespace", "ns"}});
    cluster_.put({"v1", "configmaps", "ns"}, object);
  }

  mutable int rehearsals = 0;
  bool makes_objects = true;
  Ending upgrade;
  Ending rollback;

 private:
  struct Ended final : RunningHelm {
    std::optional<io::Exit> wait_for(io::Duration /*timeout*/) override { return exit; }
    void ask_to_stop() override {}
    int process_id() const override { return 0; }
    GatewayReport report() const override { return told; }

    io::Exit exit;
    GatewayReport told;
  };

  static io::Value payload(int number, const std::string& status, const std::string& version,
                           const std::string& description) {
    io::Value made =
        io::Value::map({{"version", number}, {"manifest", manifest_of_version(version)}});
    made.edit("info") = io::Value::map({{"status", status}, {"description", description}});
    made.edit("chart").edit("metadata") = io::Value::map({{"name", "app"}, {"version", version}});
    return made;
  }

  std::unique_ptr<RunningHelm> finish(const Ending& ending, const std::string& version,
                                      const std::string& labels,
                                      const std::string& description) const {
    const auto before = history();
    for (const auto& revision : before) {
      if (ending.status == "deployed" && revision.status == RevisionStatus::deployed)
        HistoryEditor(cluster_, Storage::secret)
            .set_status({"ns", "app"}, revision, RevisionStatus::superseded, {});
    }
    if (!ending.status.empty())
      record(before.back().number + 1, ending.status, version, labels, description);
    if (ending.status == "deployed" && makes_objects) make_object(version);
    auto ended = std::make_unique<Ended>();
    ended->exit = {.code = ending.error.empty() ? 0 : 1, .errors = ending.error};
    return ended;
  }

  MemoryCluster& cluster_;
};

} // namespace reconcile

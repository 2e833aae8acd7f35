#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "reconcile/kube/dump/kept_log.hpp"
#include "reconcile/kube/reader.hpp"

namespace reconcile {

// A kind of object that is kept of a dump.
struct DumpKind {
  // What it means if a support bundle has none, in a place that was collected.
  enum class IfNone {
    there_are_none,
    not_collected, // A cluster always has some.
    withheld,      // Even where it has some, the collector has left others out.
  };

  std::string_view group;
  std::string_view kind;
  std::string_view plural;
  IfNone if_none = IfNone::there_are_none;
  bool is_namespaced = true;
};

// A cluster as it was saved to files. Only a support bundle shows that an object was absent. Of all
// else that it does not hold, it throws NotCollected.
class Dump final : public ClusterReader {
 public:
  // Many times what a real cluster needs.
  static constexpr std::size_t max_size = io::mebibytes(1024);

  // What a support bundle says that its collector went through.
  struct Coverage {
    bool has_cluster_scope = false;
    std::set<std::string> namespaces;
    std::set<std::string> groups;
    std::optional<io::Time> time;
    std::string kubernetes_version;
  };

  // An object, in a tenth of the memory that a Value takes.
  struct Packed {
    explicit Packed(const io::Value& object);

    std::string ns;
    std::string name;
    std::string json;
    std::optional<io::Time> last_change;
  };

  // `kinds` must outlive it.
  explicit Dump(std::span<const DumpKind> kinds);

  std::optional<io::Value> get(const Resource& resource, const std::string& name) override;
  // Across namespaces, it visits those that the dump has, and then throws if one of them failed.
  bool for_each(const Resource& resource, const Selection& selection,
                const Visitor& visit) override;
  std::vector<io::Value> resources_in(const std::string& api_version) override;
  io::Strings versions_of(const std::string& group) override;
  // Empty if the dump does not say.
  std::string kubernetes_version() override { return coverage.kubernetes_version; }
  // When it was taken or, if it does not say, the last time in its objects.
  io::Time now() const override { return coverage.time.value_or(last_change_); }
  bool knows_time() const override { return coverage.time.has_value(); }
  std::string read_log(const std::string& ns, const std::string& pod,
                       const std::string& container) override;
  // read_log() gives its end.
  std::string start_of_log(const std::string& ns, const std::string& pod,
                           const std::string& container) const;

  // Each is null for a kind that is not kept.
  const DumpKind* kind_named(std::string_view api_version, std::string_view kind) const;
  const DumpKind* kind_of(const Resource& resource) const;

  void add(const DumpKind& kind, Packed object);
  // The dump has a list of this kind, which may be empty.
  void add_list(const DumpKind& kind) { collections_[&kind].is_listed = true; }
  void add_failure(const DumpKind& kind, const std::string& ns, std::string reason);
  void add_log(const std::string& ns, const std::string& pod, const std::string& container,
               KeptLog log);

  // Whether it has any object of the resource.
  bool holds(const Resource& resource) const;
  bool is_empty() const { return object_count_ == 0; }

  Coverage coverage;

 private:
  struct Collection {
    std::map<std::string, std::map<std::string, std::string>> json; // By namespace and name.
    std::map<std::string, std::string> failures;                    // By namespace.
    bool is_listed = false;
  };

  const DumpKind& require_kind(const Resource& resource) const;
  bool is_served(const DumpKind& kind) const;
  bool is_complete(const DumpKind& kind, const Resource& resource) const;
  void require_no_failure(const DumpKind& kind, const Resource& resource) const;
  const KeptLog& log_of(const std::string& ns, const std::string& pod,
                        const std::string& container) const;
  void count_size(std::size_t bytes);

  std::span<const DumpKind> kinds_;
  std::map<const DumpKind*, Collection> collections_;
  std::map<std::tuple<std::string, std::string, std::string>, KeptLog> logs_;
  io::Time last_change_;
  std::size_t object_count_ = 0;
  std::size_t size_ = 0;
};

} // namespace reconcile

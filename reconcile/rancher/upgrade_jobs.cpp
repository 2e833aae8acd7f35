#include "reconcile/rancher/upgrade_jobs.hpp"

#include <map>
#include <utility>

#include <re2/re2.h>

#include "reconcile/rancher/harvester.hpp"

namespace reconcile {

bool is_upgrade_pod(const std::string& ns, const std::string& pod) {
  static const RE2 jobs("-(apply-manifests|pre-drain|post-drain|single-node-upgrade)");
  return ns == harvester_namespace && RE2::PartialMatch(pod, jobs);
}

std::vector<io::Value> last_pods_of_upgrade(ClusterReader& reader, const std::string& upgrade) {
  const auto created = [](const io::Value& pod) {
    return pod["metadata"]["creationTimestamp"].text();
  };
  std::map<std::string, io::Value> by_job;
  reader.for_each({"v1", "pods", harvester_namespace}, {.labels = "job-name"},
                  [&](const io::Value& pod) {
                    const io::Value& labels = pod["metadata"]["labels"];
                    if (labels["harvesterhci.io/upgrade"].text() != upgrade ||
                        !is_upgrade_pod(harvester_namespace, pod["metadata"]["name"].text()))
                      return;
                    io::Value& last = by_job[labels["job-name"].text()];
                    if (created(pod) >= created(last)) last = pod;
                  });
  std::vector<io::Value> pods;
  for (auto& [job, pod] : by_job) pods.push_back(std::move(pod));
  return pods;
}

std::string release_file_in_log(const std::string& log) {
  // Only up to a line that follows it: a log may stop in the middle.
  static const RE2 file(R"((?m)^(harvester: .*\n(?: *[\w.-]+:(?: .*)?\n)+)[\w.-]+ )");
  std::string text;
  return RE2::PartialMatch(log, file, &text) ? text : "";
}

} // namespace reconcile

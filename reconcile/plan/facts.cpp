#include "reconcile/plan/facts.hpp"

namespace reconcile {
namespace {

Course course_for(const ReleaseEvidence& evidence, const Policy& policy) {
  const Revision* deployed = evidence.release.deployed();
  switch (evidence.assessment.state) {
    case State::other_app_version:
    case State::current: return policy.reapply ? Course::upgrade : Course::stay;
    case State::behind:
    case State::ahead:
    case State::unordered: return Course::upgrade;
    case State::pending:
    case State::failed:
      if (deployed == nullptr) return Course::upgrade;
      if (!deployed->damage.empty()) return Course::stay;
      // What is deployed already meets the minimum, and the minimum itself would be a downgrade.
      if (evidence.target.match == Target::Match::minimum &&
          order_of(*deployed, evidence.target) == chartcache::Order::newer) {
        return Course::roll_back;
      }
      return Course::upgrade;
    case State::uninstalling:
    case State::corrupt:
    case State::too_large:
    case State::missing: break;
  }
  return Course::stay;
}

} // namespace

const Objects& ReleaseEvidence::objects_of(const Revision& revision) const {
  static const Objects none;
  const auto found = manifests.find(revision.number);
  return found == manifests.end() ? none : found->second.objects;
}

Mask ReleaseEvidence::mask() const {
  Mask made(release);
  if (goal) made.add(goal->values);
  for (const auto& [number, manifest] : manifests) made.add_secrets(manifest.objects);
  if (wanted) made.add_secrets(wanted->objects);
  if (wanted) made.add_secrets(wanted->hook_objects_at(action()));
  return made;
}

ReleaseEvidence assess(Target target, Release release, const Policy& policy) {
  ReleaseEvidence evidence{.target = std::move(target), .release = std::move(release)};
  evidence.assessment = classify(evidence.target, evidence.release);
  evidence.course = course_for(evidence, policy);
  if (evidence.course == Course::roll_back) evidence.goal = *evidence.release.deployed();
  return evidence;
}

ReleaseEvidence assess_rollback(Release release, Revision goal) {
  Target target{
      .id = release.id, .chart = goal.chart, .version = chartcache::Version::parse(goal.version)};
  // One that is back already may still have Fleet's settings to be restored.
  const bool is_back = release.newest() != nullptr && is_back_at(*release.newest(), goal);
  ReleaseEvidence evidence = assess(std::move(target), std::move(release), {.reapply = !is_back});
  if (evidence.course == Course::stay) return evidence;
  evidence.course = Course::roll_back;
  evidence.goal = std::move(goal);
  return evidence;
}

} // namespace reconcile

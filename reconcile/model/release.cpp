#include "reconcile/model/release.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "chartcache/base/text.hpp"

namespace reconcile {
namespace {

struct StatusName {
  RevisionStatus status;
  std::string_view name;
};

constexpr std::array<StatusName, 8> status_names{{
    {RevisionStatus::deployed, "deployed"},
    {RevisionStatus::superseded, "superseded"},
    {RevisionStatus::failed, "failed"},
    {RevisionStatus::pending_install, "pending-install"},
    {RevisionStatus::pending_upgrade, "pending-upgrade"},
    {RevisionStatus::pending_rollback, "pending-rollback"},
    {RevisionStatus::uninstalling, "uninstalling"},
    {RevisionStatus::uninstalled, "uninstalled"},
}};

bool is_dns_label(std::string_view label) {
  const auto allowed = [](char c) { return io::is_lower(c) || io::is_digit(c) || c == '-'; };
  return !label.empty() && label.front() != '-' && label.back() != '-' &&
         std::ranges::all_of(label, allowed);
}

// Helm's words, when it installs over an uninstalled release.
bool was_uninstalled(const Revision& revision) {
  return revision.status == RevisionStatus::uninstalled ||
         revision.description == "superseded by new release";
}

} // namespace

bool is_release_name(std::string_view name) {
  return name.size() <= 53 && std::ranges::all_of(io::split(name, '.'), is_dns_label);
}

bool is_namespace_name(std::string_view name) { return name.size() <= 63 && is_dns_label(name); }

std::string record_name(const std::string& release, int revision) {
  return "sh.helm.release.v1." + release + ".v" + std::to_string(revision);
}

std::string_view name_of(RevisionStatus status) {
  const auto* found = std::ranges::find(status_names, status, &StatusName::status);
  return found == status_names.end() ? "unknown" : found->name;
}

RevisionStatus status_named(std::string_view name) {
  const auto* found = std::ranges::find(status_names, name, &StatusName::name);
  return found == status_names.end() ? RevisionStatus::unknown : found->status;
}

bool is_pending(RevisionStatus status) {
  return status == RevisionStatus::pending_install || status == RevisionStatus::pending_upgrade ||
         status == RevisionStatus::pending_rollback;
}

// A failed rollback supersedes any revision, so only its description tells whether one worked.
bool was_deployed(const Revision& revision) {
  const std::string& text = revision.description;
  // These are Helm's words and our own. Any other description is a user's.
  const io::Strings words = io::words_of(text);
  const bool helm_failed = words.size() > 2 && words[1].starts_with('"') && words[2] == "failed:";
  const bool unfinished = text == "Preparing upgrade" || text == "Initial install underway" ||
                          helm_failed || is_working_copy(revision) || was_failed_by_us(revision);
  return revision.status == RevisionStatus::deployed ||
         (revision.status == RevisionStatus::superseded && !unfinished);
}

std::string Revision::hooks_text() const {
  std::string text;
  for (const auto& hook : hooks) text += "\n---\n" + hook.manifest + "\n";
  return text;
}

bool have_same_content(const Revision& a, const Revision& b) {
  return a.manifest == b.manifest && a.values == b.values &&
         std::ranges::equal(a.hooks, b.hooks, {}, &StoredHook::manifest, &StoredHook::manifest);
}

bool is_back_at(const Revision& revision, const Revision& goal) {
  return revision.status == RevisionStatus::deployed &&
         revision.description == "Rollback to " + std::to_string(goal.number);
}

const std::string& Release::objects_ns() const {
  const auto found = std::ranges::find_if(
      revisions, [](const Revision& each) { return is_namespace_name(each.objects_ns); });
  return found == revisions.end() ? id.ns : found->objects_ns;
}

const Revision* Release::newest() const { return revisions.empty() ? nullptr : &revisions.back(); }

const Revision* Release::deployed() const {
  const bool has_one = !revisions.empty() && revisions.front().status == RevisionStatus::deployed;
  return has_one ? &revisions.front() : nullptr;
}

const Revision* Release::base() const { return deployed() != nullptr ? deployed() : newest(); }

const Revision* Release::last_good() const {
  // What came before an uninstall was another installation, with other values.
  const auto end = std::find_if(revisions.rbegin(), revisions.rend(), was_uninstalled);
  if (deployed() != nullptr && end == revisions.rend()) return deployed();
  const auto found = std::find_if(revisions.rbegin(), end, was_deployed);
  return found == end ? last_attempt() : &*found;
}

int Release::revision_to_return_to() const {
  const Revision* good = last_good();
  return good != nullptr && was_deployed(*good) ? good->number : 0;
}

const Revision* Release::last_attempt() const {
  const auto found = std::find_if_not(revisions.rbegin(), revisions.rend(), is_working_copy);
  return found == revisions.rend() ? newest() : &*found;
}

Release Release::without_copies() const {
  Release real = *this;
  if (!std::ranges::all_of(revisions, is_working_copy))
    std::erase_if(real.revisions, is_working_copy);
  return real;
}

std::vector<int> Release::applied_revisions() const {
  std::vector<int> numbers;
  for (const auto& revision : std::views::reverse(revisions)) {
    if (is_working_copy(revision)) continue;
    numbers.push_back(revision.number);
    // A superseded rollback reads the same whether it has finished or not.
    if (was_deployed(revision) && !is_rollback(revision)) break;
  }
  for (const auto& revision : also_deployed) numbers.push_back(revision.number);
  return numbers;
}

std::optional<io::Duration> Release::age() const {
  const auto since = revisions.empty() ? std::nullopt : revisions.back().since();
  if (!since) return std::nullopt;
  return std::max(io::Duration(seen_at - *since), io::Duration::zero());
}

Release or_empty_history(Release release) {
  if (release.revisions.empty())
    release.revisions.push_back({.status = RevisionStatus::uninstalled});
  return release;
}

bool is_unchanged(const Release& before, const Release& now) {
  if (now.newest() == nullptr) return before.newest()->number == 0;
  return now.newest()->number == before.newest()->number &&
         now.newest()->resource_version == before.newest()->resource_version;
}

} // namespace reconcile

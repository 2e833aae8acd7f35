#include "reconcile/helm/history.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>
#include <utility>

#include "chartcache/base/file.hpp"
#include "reconcile/helm/record.hpp"

namespace reconcile {
namespace {

// A record may take over a megabyte.
constexpr int whole_records_per_page = 40;
constexpr std::size_t records_side_by_side = 6;
// More would make the request's address too long.
constexpr std::size_t max_names_in_selector = 50;

// A controller in a loop can leave thousands of attempts. Past these limits the older ones are
// skipped.
constexpr int max_attempts_read = 250;
constexpr std::size_t max_attempts_size = io::mebibytes(4);
// These are kept even if they are alike, to show such a loop.
constexpr std::size_t newest_attempts_kept = 5;

bool is_attempt(const Revision& revision) {
  return revision.status == RevisionStatus::failed || is_pending(revision.status);
}

// Whether one of `kept` has everything that it may have left in the cluster.
bool adds_nothing(const Revision& attempt, const std::vector<Revision>& kept) {
  return kept.size() >= newest_attempts_kept &&
         std::ranges::any_of(kept, std::bind_front(have_same_content, std::cref(attempt)));
}

// Nothing for a copy that someone kept under another name, which is not part of the history.
std::optional<ReleaseId> release_of(const io::Value& record, int number) {
  const io::Value& metadata = record["metadata"];
  const ReleaseId id{metadata["namespace"].text(), metadata["labels"]["name"].text()};
  return metadata["name"].text() == record_name(id.name, number) ? std::optional(id) : std::nullopt;
}

// Version 0.2.0 could overwrite the description by which it knew a working copy. But a copy has
// its original's time, to the nanosecond.
bool is_unlabelled_copy(const Revision& revision, const Release& release) {
  return revision.description == fmt::format("Abandoned; {}", failed_by_us) &&
         !revision.began.empty() &&
         std::ranges::any_of(release.revisions, [&](const Revision& other) {
           return other.number < revision.number && other.began == revision.began &&
                  other.version == revision.version;
         });
}

void find_open_copies(Release& release, const std::vector<Revision>& summaries) {
  for (auto& revision : release.revisions) {
    if (is_unlabelled_copy(revision, release)) revision.copy = CopyState::open;
  }
  for (const auto* revisions : {&summaries, &std::as_const(release.revisions)}) {
    for (const auto& revision : *revisions) {
      if (revision.copy == CopyState::open) release.open_copies.insert(revision.number);
    }
  }
}

Selection summaries_with(const std::string& selector) {
  return {.labels = "owner=helm" + (selector.empty() ? "" : "," + selector), .metadata_only = true};
}

Selection deployed_with(const std::string& selector) {
  return {.labels = "owner=helm,status=deployed" + (selector.empty() ? "" : "," + selector),
          .page_size = whole_records_per_page};
}

std::string way_to_records(const std::string& ns) {
  if (ns.empty()) return "To work in one namespace, add -n NAMESPACE.";
  return fmt::format("Use an account that has this right, such as one with the role `edit` in {}. "
                     "Or choose another namespace with -n.",
                     ns);
}

} // namespace

std::vector<Release> History::read(const std::vector<ReleaseId>& ids) {
  if (ids.size() == 1) return {read(ids.front())};
  std::map<std::string, io::Strings> names_by_namespace;
  for (const auto& id : ids) names_by_namespace[id.ns].push_back(id.name);
  const std::vector<std::pair<std::string, io::Strings>> groups(names_by_namespace.begin(),
                                                                names_by_namespace.end());
  std::vector<std::vector<Release>> found(groups.size());
  read_side_by_side(reader_, groups.size(), [&](ClusterReader& reader, std::size_t i) {
    found[i] = History(reader, storage_).read_in(groups[i].first, groups[i].second);
  });

  std::map<ReleaseId, Release*> by_id;
  for (auto& group : found) {
    for (auto& release : group) by_id[release.id] = &release;
  }
  std::vector<Release> releases;
  for (const auto& id : ids) releases.push_back(std::move(*by_id.at(id)));
  return releases;
}

std::vector<Release> History::read_in(const std::string& ns, const io::Strings& names) {
  const bool few = names.size() <= max_names_in_selector;
  const std::string named = few ? fmt::format("name in ({})", io::join(names, ",")) : "";
  Summaries summaries = summarise(ns, named);
  Whole deployed;
  if (summaries.size() > 1) {
    list_deployed(ns, named, [&](const ReleaseId& id, int number, const io::Value& record) {
      if (std::ranges::count(names, id.name) > 0)
        deployed[{id, number}] = decode_record(record, storage_);
    });
  }

  std::vector<Release> releases;
  for (const auto& name : names)
    releases.push_back(read({ns, name}, summaries[{ns, name}], deployed));
  return releases;
}

void History::read_ahead(const ReleaseId& id) {
  const Resource records = records_in(storage_, id.ns);
  reader_.read_list_ahead(records, summaries_with("name=" + id.name));
  if (id != last_id_) reader_.read_list_ahead(records, deployed_with("name=" + id.name));
}

void History::read_ahead(const ReleaseId& id, int number) {
  reader_.read_ahead(records_in(storage_, id.ns).path(record_name(id.name, number)));
}

Release History::read(const ReleaseId& id) {
  const auto once = reader_.read_once();
  read_ahead(id);
  const std::vector<Revision> summaries = summarise(id.ns, "name=" + id.name)[id];
  // Mostly the deployed record is all that is needed, and a list gives it without its number.
  if (std::exchange(last_id_, id) != id) {
    list_deployed(id.ns, "name=" + id.name,
                  [&](const ReleaseId&, int number, const io::Value& record) {
                    last_read_[{id, number}] = decode_record(record, storage_);
                  });
  }
  std::erase_if(last_read_, [&](const auto& known) {
    return known.first.first != id || std::ranges::count(summaries, known.second.resource_version,
                                                         &Revision::resource_version) == 0;
  });
  Release release = read(id, summaries, last_read_);
  for (const auto& revision : release.revisions) last_read_[{id, revision.number}] = revision;
  return release;
}

std::optional<Revision> History::read_revision(const ReleaseId& id, int number) {
  const auto object = reader_.get(records_in(storage_, id.ns), record_name(id.name, number));
  return object ? std::optional(decode_record(*object, storage_)) : std::nullopt;
}

History::Summaries History::summarise(const std::string& ns, const std::string& selector) {
  Summaries summaries;
  try {
    reader_.for_each(records_in(storage_, ns), summaries_with(selector),
                     [&](const io::Value& object) {
                       Revision revision = summarise_record(object);
                       if (const auto id = release_of(object, revision.number))
                         summaries[*id].push_back(std::move(revision));
                     });
  } catch (const Forbidden& error) {
    throw Forbidden(error.what(), way_to_records(ns));
  }
  // The API sorts by name, which puts v10 before v2.
  for (auto& [id, revisions] : summaries) std::ranges::sort(revisions, {}, &Revision::number);
  return summaries;
}

void History::for_each(const std::string& ns, const std::function<void(Release)>& visit) {
  Summaries summaries = summarise(ns, "");
  std::erase_if(summaries, [](const auto& entry) { return !is_release_name(entry.first.name); });
  // Most releases are at rest, and one list has all that they need.
  list_deployed(ns, "", [&](const ReleaseId& id, int number, const io::Value& record) {
    const auto found = summaries.find(id);
    if (found == summaries.end()) return;
    Whole at_hand{{{id, number}, decode_record(record, storage_)}};
    visit(read(id, found->second, at_hand));
    summaries.erase(found);
  });
  for (const auto& [id, revisions] : summaries) visit(read(id, revisions));
}

void History::for_each_deployed(const std::string& ns, const std::function<void(Release)>& visit) {
  list_deployed(ns, "", [&](const ReleaseId& id, int number, const io::Value& record) {
    Whole at_hand{{{id, number}, decode_record(record, storage_)}};
    visit(read(id, {summarise_record(record)}, at_hand));
  });
}

void History::list_deployed(
    const std::string& ns, const std::string& selector,
    const std::function<void(const ReleaseId&, int, const io::Value&)>& visit) {
  reader_.for_each(records_in(storage_, ns), deployed_with(selector), [&](const io::Value& record) {
    const int number = summarise_record(record).number;
    const auto id = release_of(record, number);
    if (id && is_release_name(id->name)) visit(*id, number, record);
  });
}

Release History::read(const ReleaseId& id, const std::vector<Revision>& summaries) {
  Whole none;
  return read(id, summaries, none);
}

void History::read_newest_ahead(const ReleaseId& id, const std::vector<Revision>& summaries,
                                const Whole& at_hand) {
  for (const auto& summary :
       std::views::reverse(summaries) | std::views::take(records_side_by_side)) {
    if (!at_hand.contains({id, summary.number})) read_ahead(id, summary.number);
    if (summary.status == RevisionStatus::deployed) return;
  }
}

Release History::read(const ReleaseId& id, const std::vector<Revision>& summaries, Whole& at_hand) {
  const auto once = reader_.read_once();
  read_newest_ahead(id, summaries, at_hand);

  Release release{.id = id};
  bool reached_deployed = false;
  int attempts = 0;
  std::size_t size = 0;
  for (const auto& summary : std::views::reverse(summaries)) {
    if (reached_deployed && summary.status != RevisionStatus::deployed) continue;
    if (is_attempt(summary) && (++attempts > max_attempts_read || size > max_attempts_size)) {
      ++release.skipped_attempts;
      continue;
    }
    auto listed = at_hand.extract({id, summary.number});
    auto revision = listed ? std::move(listed.mapped()) : read_revision(id, summary.number);
    if (!revision || (is_attempt(*revision) && adds_nothing(*revision, release.revisions)))
      continue;
    size += revision->manifest.size();
    if (!reached_deployed) {
      reached_deployed = revision->status == RevisionStatus::deployed;
      release.revisions.push_back(std::move(*revision));
    } else if (revision->status == RevisionStatus::deployed && revision->damage.empty()) {
      release.also_deployed.push_back(std::move(*revision));
    }
  }
  std::ranges::reverse(release.revisions);
  find_open_copies(release, summaries);
  release.seen_at = reader_.now();
  release.is_in_config_maps = storage_ == Storage::config_map;
  // A dump may show no time that is later than its records. Then their age is not known.
  for (auto& revision : release.revisions) {
    if (!reader_.knows_time() && revision.since() >= release.seen_at)
      revision.created = revision.written = std::nullopt;
  }
  release.is_from_listing =
      release.newest() != nullptr && release.newest()->labels.has(mirrored_label);
  return release;
}

} // namespace reconcile

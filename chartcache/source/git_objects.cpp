#include "chartcache/source/git_objects.hpp"

#include <queue>
#include <unordered_set>

#include "chartcache/base/signals.hpp"
#include "chartcache/base/text.hpp"

namespace chartcache {
namespace {

using Commit = io::Owned<git_commit, git_commit_free>;

std::string hex_of(const git_oid* id) { return git_oid_tostr_s(id); }

git_oid id_of(const std::string& hex) {
  git_oid id{};
  io::check_git(git_oid_fromstr(&id, hex.c_str()));
  return id;
}

// Null where a shallow clone ends.
Commit look_up(git_repository* repository, const std::string& hex) {
  const git_oid id = id_of(hex);
  git_commit* commit = nullptr;
  return Commit(git_commit_lookup(&commit, repository, &id) == 0 ? commit : nullptr);
}

io::Strings branches_and_tags(git_repository* repository) {
  git_strarray names{};
  const io::Owned<git_strarray, git_strarray_dispose> owner(&names);
  io::check_git(git_reference_list(&names, repository));
  io::Strings references(names.strings, names.strings + names.count);
  // Not refs/pull/ and the like, where anyone can put a chart.
  std::erase_if(references, [](const std::string& name) {
    return !name.starts_with("refs/heads/") && !name.starts_with("refs/tags/") &&
           !name.starts_with("refs/remotes/");
  });
  return references;
}

} // namespace

GitObjects GitObjects::open(const io::Path& folder) {
  io::start_git();
  git_repository* repository = nullptr;
  io::check_git(
      git_repository_open_ext(&repository, folder.c_str(), GIT_REPOSITORY_OPEN_NO_SEARCH, nullptr));
  return GitObjects(repository);
}

GitObjects GitObjects::create_bare(const io::Path& folder) {
  io::start_git();
  git_repository* repository = nullptr;
  io::check_git(git_repository_init(&repository, folder.c_str(), 1), io::Fault::system);
  return GitObjects(repository);
}

std::optional<std::string> GitObjects::resolve(const std::string& revision) const {
  git_object* found = nullptr;
  if (git_revparse_single(&found, handle(), (revision + "^{commit}").c_str()) != 0)
    return std::nullopt;
  const io::Owned<git_object, git_object_free> object(found);
  return hex_of(git_object_id(object.get()));
}

std::optional<std::string> GitObjects::find(const std::string& commit,
                                            const std::string& path) const {
  const Commit owner = look_up(handle(), commit);
  git_tree* root = nullptr;
  if (!owner || git_commit_tree(&root, owner.get()) != 0) return std::nullopt;
  const io::Owned<git_tree, git_tree_free> tree(root);
  git_tree_entry* found = nullptr;
  if (git_tree_entry_bypath(&found, tree.get(), path.c_str()) != 0) return std::nullopt;
  const io::Owned<git_tree_entry, git_tree_entry_free> entry(found);
  if (git_tree_entry_type(entry.get()) != GIT_OBJECT_BLOB) return std::nullopt;
  return hex_of(git_tree_entry_id(entry.get()));
}

std::string GitObjects::read(const std::string& file_id, std::size_t limit) const {
  git_odb* opened = nullptr;
  io::check_git(git_repository_odb(&opened, handle()));
  const io::Owned<git_odb, git_odb_free> database(opened);
  const git_oid id = id_of(file_id);
  std::size_t size = 0;
  git_object_t type = GIT_OBJECT_ANY;
  io::check_git(git_odb_read_header(&size, &type, database.get(), &id));
  if (size > limit)
    throw io::Error(io::Fault::input, "a file in it is larger than " + io::format_size(limit));
  git_odb_object* found = nullptr;
  io::check_git(git_odb_read(&found, database.get(), &id));
  const io::Owned<git_odb_object, git_odb_object_free> object(found);
  return {static_cast<const char*>(git_odb_object_data(object.get())),
          git_odb_object_size(object.get())};
}

// By hand, since libgit2's own walk fails at the edge of a shallow clone.
void GitObjects::walk(const std::string& tip, Scope extent,
                      const std::function<bool(const std::string&)>& visit) const {
  std::priority_queue<std::pair<git_time_t, std::string>> waiting;
  std::unordered_set<std::string> seen;
  const auto enqueue = [&](const std::string& hex) {
    if (!seen.insert(hex).second) return;
    if (const Commit commit = look_up(handle(), hex))
      waiting.emplace(git_commit_time(commit.get()), hex);
  };
  const auto drain = [&] {
    while (!waiting.empty()) {
      io::throw_if_stop_requested();
      const std::string hex = waiting.top().second;
      waiting.pop();
      if (!visit(hex)) return false;
      const Commit commit = look_up(handle(), hex);
      for (unsigned i = 0; i < git_commit_parentcount(commit.get()); ++i) {
        enqueue(hex_of(git_commit_parent_id(commit.get(), i)));
      }
    }
    return true;
  };
  enqueue(tip);
  if (!drain() || extent == Scope::ancestors) return;
  for (const auto& name : branches_and_tags(handle())) {
    if (const auto commit = resolve(name)) enqueue(*commit);
  }
  drain();
}

} // namespace chartcache

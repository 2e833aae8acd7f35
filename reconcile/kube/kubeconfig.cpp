#include "reconcile/kube/kubeconfig.hpp"

#include <set>

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/text.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;
using io::Value;

Value with_absolute_paths(Value settings, const io::Path& folder) {
  for (const char* key :
       {"certificate-authority", "client-certificate", "client-key", "tokenFile"}) {
    const std::string path = settings[key].text();
    if (!path.empty()) settings.edit(key) = (folder / path).string();
  }
  // A bare command is looked for on the PATH.
  const std::string command = settings["exec"]["command"].text();
  if (io::contains(command, "/"))
    settings.edit("exec").edit("command") = (folder / command).string();
  return settings;
}

void merge_named(Value& merged, const Value& file, const std::string& kind,
                 const io::Path& folder) {
  const Value& entries = file[kind + "s"];
  if (!entries.is_null() && !entries.is_list()) {
    throw Error(Fault::input, fmt::format("line {}: \"{}s\" must be a list", entries.line(), kind));
  }
  std::set<std::string> seen;
  for (const auto& entry : entries.items()) {
    const std::string& name = entry["name"].text();
    if (!seen.insert(name).second) {
      throw Error(Fault::input,
                  fmt::format("line {}: a second {} is named \"{}\"", entry.line(), kind, name));
    }
    merged.append(name, with_absolute_paths(entry[kind], folder)); // A lookup finds the first.
  }
}

const Value& named(const Value& entries, const std::string& name, const std::string& kind) {
  if (entries.has(name)) return entries[name];
  io::Strings names;
  for (const auto& member : entries.members()) names.push_back(member.key);
  const std::string known = names.empty() ? "none" : io::join(names, ", ");
  throw Error(Fault::input,
              name.empty() ? fmt::format("no {} is chosen (it has: {})", kind, known)
                           : fmt::format("no {} is named \"{}\" (it has: {})", kind, name, known),
              kind == "context" ? "Choose one with --kube-context." : "Fix the kubeconfig.");
}

} // namespace

void Kubeconfig::merge(const Value& file, const io::Path& folder) {
  const std::string& kind = file["kind"].text();
  if (!file.is_null() && (!file.is_map() || (!kind.empty() && kind != "Config"))) {
    throw Error(Fault::input, "this is not a kubeconfig");
  }
  merge_named(clusters_, file, "cluster", folder);
  merge_named(users_, file, "user", folder);
  merge_named(contexts_, file, "context", folder);
  if (current_context_.empty()) current_context_ = file["current-context"].text();
}

bool Kubeconfig::is_empty() const {
  return clusters_.members().empty() && contexts_.members().empty();
}

io::Strings Kubeconfig::context_names() const {
  std::set<std::string> names;
  for (const auto& member : contexts_.members()) names.insert(member.key);
  return {names.begin(), names.end()};
}

Kubeconfig::Choice Kubeconfig::choose(const std::string& context) const {
  const std::string& name = context.empty() ? current_context_ : context;
  const Value& chosen = named(contexts_, name, "context");
  const std::string& user = chosen["user"].text();
  return {.context = name,
          .cluster = named(clusters_, chosen["cluster"].text(), "cluster"),
          .user = user.empty() ? Value::map() : named(users_, user, "user"),
          .ns = chosen["namespace"].text()};
}

} // namespace reconcile

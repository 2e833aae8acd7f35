#include "reconcile/plan/data_guards.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>
#include <re2/re2.h>

#include "chartcache/base/base64.hpp"
#include "chartcache/base/unicode.hpp"
#include "reconcile/model/secret_data.hpp"
#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/mounts.hpp"
#include "reconcile/plan/value_names.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr std::size_t shortest_password = 8;

// One value of a Secret that becomes another.
struct SecretChange {
  ObjectKey secret;
  ObjectKey successor; // The same, unless it is renamed.
  std::string key;
  std::string before;
  std::string after;
};

bool has_certificate(const Value& secret) {
  return std::ranges::any_of(secret_data(secret), [](const auto& entry) {
    return io::contains(entry.second, "-----BEGIN CERTIFICATE-----");
  });
}

// Without what charts make anew at each upgrade, and nothing stored depends on.
std::string lasting_part(std::string text, bool keys_are_of_certificates) {
  static const RE2 passing(
      R"((?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----)"
      R"(|LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t[\w+/=]*)" // The same in base64.
      R"(|\$(2[abxy]?|apr1|[156y]|argon2\w*|scrypt|pbkdf2[\w-]*)\$[\w./+=,$]{20,})"
      R"(|\{SSHA\d*\}[\w+/=]+|SCRAM-SHA-\d+\$[\w+/=:$]+)"
      R"(|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[^\n"]*)",
      RE2::Latin1);
  static const RE2 private_key(
      R"((?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----)"
      R"(|LS0tLS1CRUdJTi[\w+/=]*)",
      RE2::Latin1);
  const bool has_own_certificate = io::contains(text, "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t");
  RE2::GlobalReplace(&text, passing, "");
  if (keys_are_of_certificates || has_own_certificate) RE2::GlobalReplace(&text, private_key, "");
  return std::string(io::trim(text));
}

bool mentions_secret(const ObjectKey& key, const Value& workload, const ObjectKey& secret) {
  return key.ns == secret.ns &&
         std::ranges::any_of(io::leaves_of(pod_spec_of(key, workload)), [&](const io::Leaf& leaf) {
           return leaf.value->text() == secret.name &&
                  io::contains(io::lowercase(leaf.path), "secret");
         });
}

class SecretComparison {
 public:
  explicit SecretComparison(const Effect& effect) : effect_(effect) {
    for (const auto& leaf : io::leaves_of(effect.values)) given_.insert(leaf.value->text());
    for (const auto& [key, secret] : effect.secrets_read) {
      for (const auto& [name, text] : secret_data(secret)) given_.insert(text);
    }
  }

  // Those that neither the user's values nor another Secret spell out.
  std::vector<SecretChange> unexplained() const {
    std::vector<SecretChange> changes;
    for (const auto& [key, before] : effect_.before) {
      if (!key.is_secret() || effect_.hooks_after.contains(key)) continue;
      for (const auto& successor : successors_of(key))
        compare(changes, key, before, successor, effect_.after.at(successor));
    }
    for (const auto& [key, before] : effect_.hooks_before) {
      if (is_used_by_a_workload(key))
        compare(changes, key, before, key, effect_.hooks_after.at(key));
    }
    return changes;
  }

  // A chart's own edit of a configuration file renders the same twice, and is no loss.
  bool is_regenerated(const SecretChange& change) const {
    if (effect_.rendered_again) {
      const Value& first = object_in(effect_.rendered, change.successor);
      const Value& second = object_in(*effect_.rendered_again, change.successor);
      if (!second.is_null() && lasting(first, change.key) != lasting(second, change.key))
        return true;
    }
    // It may also derive a password, or have another one written in.
    static const RE2 credential("(?i)(pass(word|wd|phrase)?|secret|token|key)$");
    static const RE2 one_word(R"([^\s/]\S*)", RE2::Latin1);
    return effect_.values == effect_.old_values &&
           std::max(change.before.size(), change.after.size()) >= shortest_password &&
           RE2::PartialMatch(change.key, credential) && RE2::FullMatch(change.before, one_word) &&
           RE2::FullMatch(change.after, one_word);
  }

 private:
  void compare(std::vector<SecretChange>& changes, const ObjectKey& key, const Value& before,
               const ObjectKey& successor, const Value& after) const {
    const auto old_data = secret_data(before);
    const auto deployed = secret_data(object_in(effect_.deployed, successor));
    for (const auto& [name, text] : secret_data(after)) {
      if (!old_data.contains(name) || old_data.at(name) == text) continue;
      const bool undoes_an_attempt = deployed.contains(name) && deployed.at(name) == text;
      if (undoes_an_attempt || given_.contains(text) || given_.contains(io::encode_base64(text)))
        continue;
      SecretChange change{key, successor, name, lasting(before, name), lasting(after, name)};
      if (!change.before.empty() && change.before != change.after)
        changes.push_back(std::move(change));
    }
  }

  // A private key by itself may sign tokens or encrypt data.
  static std::string lasting(const Value& secret, const std::string& name) {
    const bool is_for_tls = has_certificate(secret) || name == "tls.key" || name == "ca.key";
    return lasting_part(secret_data(secret)[name], is_for_tls);
  }

  bool is_used_by_a_workload(const ObjectKey& secret) const {
    return std::ranges::any_of(effect_.after, [&](const auto& entry) {
      return mentions_secret(entry.first, entry.second, secret);
    });
  }

  // Itself, or else the new Secrets of the workloads that have used it.
  std::set<ObjectKey> successors_of(const ObjectKey& secret) const {
    if (effect_.after.contains(secret)) return {secret};
    std::set<ObjectKey> successors;
    for (const auto& [workload, object] : effect_.before) {
      if (!mentions_secret(workload, object, secret)) continue;
      for (const auto& [key, unused] : effect_.after) {
        if (key.is_secret() && !effect_.before.contains(key) &&
            mentions_secret(workload, object_in(effect_.after, workload), key))
          successors.insert(key);
      }
    }
    return successors;
  }

  const Effect& effect_;
  std::set<std::string> given_;
};

// Data that is there already, and stays.
bool has_stored_data(const Effect& effect) {
  const auto stays = [&](const ObjectKey& key) { return !effect.deleted.contains(key); };
  const std::vector<Mount> mounts = mounts_in(effect.after);
  const auto is_in_use = [&](const ObjectKey& claim) {
    return std::ranges::any_of(mounts, [&](const Mount& mount) { return mount.is_of(claim); });
  };
  return std::ranges::any_of(effect.before,
                             [&](const auto& entry) {
                               const auto& [key, object] = entry;
                               return stays(key) &&
                                      ((key.holds_data() && key.kind != "Namespace") ||
                                       !object["spec"]["volumeClaimTemplates"].items().empty());
                             }) ||
         std::ranges::any_of(effect.claims, [&](const auto& entry) {
           return stays(entry.first) && is_in_use(entry.first);
         });
}

Fix way_to_keep_values(const ObjectKey& secret, const io::Strings& keys, const Effect& effect) {
  Fix fix("Give the chart the present values, so that it does not make new ones.");
  for (const auto& key : keys) {
    const io::Strings options = values_ending_in(key, secret.name, effect.chart_defaults);
    fix =
        fix + Fix{io::printable_line(options.empty() ? fmt::format("This prints {}:", key)
                                                     : fmt::format("Set {} to what this prints:",
                                                                   io::join(options, " or "))),
                  kubectl_command({"-n", secret.ns.empty() ? effect.id.ns : secret.ns, "get",
                                   "secret/" + secret.name, "-o",
                                   "go-template={{index .data \"" + key + "\" | base64decode}}"})};
  }
  return fix + name_changed_values(effect) +
         fmt::format("If you want new values, add {}.", flags_to_allow({secret}));
}

} // namespace

bool may_regenerate_secrets(const Effect& effect) {
  return !SecretComparison(effect).unexplained().empty();
}

Findings guard_secrets(const Effect& effect, const Policy& policy) {
  const SecretComparison comparison(effect);
  std::map<ObjectKey, io::Strings> regenerated;
  for (const auto& change : comparison.unexplained()) {
    if (comparison.is_regenerated(change)) regenerated[change.secret].push_back(change.key);
  }
  Findings findings;
  for (const auto& [secret, keys] : regenerated) {
    // Going back is the usual cure for a key that an upgrade has made anew.
    const bool is_meant = effect.goes_back || is_deletion_allowed(secret, effect.id, policy);
    const bool is_refused = !is_meant && has_stored_data(effect);
    findings.push_back(
        {.id = "secret-regenerated",
         .severity = is_refused ? Severity::blocker : Severity::warning,
         .message = fmt::format(
             "In {}, {} {} get {} value that you did not give. A database or encrypted data may "
             "still need the present one.",
             secret.text(), some_of(keys), is_refused ? "would" : "will",
             effect.goes_back ? "an earlier" : "a new"),
         .fix = is_meant ? Fix() : way_to_keep_values(secret, keys, effect)});
  }
  return findings;
}

} // namespace reconcile

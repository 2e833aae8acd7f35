#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconcile/explain/derive.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// One cause that shows in logs. manifests/diagnosis/signatures.yaml says what each part means.
struct Signature {
  using Conditions = std::map<std::string, std::string>;

  std::string name;
  FindingId id;
  Severity severity = Severity::blocker;
  Derivation derive = nullptr;
  Conditions when;
  Conditions unless;
  std::optional<std::size_t> repeats; // Only a wait has this.
  bool keeps_only_latest = false;
  bool quotes_line = false;
  std::vector<std::size_t> contexts; // Where two have one fact, the first counts.
  std::vector<std::size_t> hidden_by;
  std::vector<std::size_t> replaces;
  io::Strings subject;
  io::Strings message;
  io::Strings fix;

  // Whether these facts meet `when`, and none of `unless`.
  bool accepts(const Facts& facts) const;
};

// Clues that are gathered and forgotten together.
struct ClueSet {
  std::string name;                 // Empty for one signature's own.
  std::optional<std::size_t> reach; // How many bytes they last, if that is beyond their line.
};

// What a pattern means. At one place in a text, roles act in this order.
struct Use {
  enum class Role { forget_at, ended_by, clue, match };

  Role role = Role::match;
  std::size_t target = 0; // A context for `forget_at` and `clue`, and else a signature.
};

struct Signatures {
  std::vector<Signature> all; // The deepest cause first.
  std::vector<ClueSet> contexts;
  io::Strings identity; // The facts that tell one pod or release from another.
  io::Strings patterns;
  std::vector<std::vector<Use>> uses; // Of each pattern.
};

Signatures parse_signatures(std::string_view yaml);

} // namespace reconcile

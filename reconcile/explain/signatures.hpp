#pragma once

#include <cstddef>
#include <map>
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
  std::size_t repeats = 1;
  bool keeps_only_latest = false;
  io::Strings hidden_by;
  io::Strings subject;
  io::Strings message;
  io::Strings fix;

  // Whether these facts meet `when`, and none of `unless`.
  bool accepts(const Facts& facts) const;
};

// What a pattern means to one signature. At one place in a text, roles act in this order.
struct Use {
  enum class Role { ended_by, forget_at, clue, match };

  Role role = Role::match;
  std::size_t signature = 0;
};

struct Signatures {
  std::vector<Signature> all; // The deepest cause first.
  io::Strings patterns;
  std::vector<std::vector<Use>> uses; // Of each pattern.
};

Signatures parse_signatures(std::string_view yaml);

} // namespace reconcile

#pragma once

#include <string>
#include <vector>

#include "chartcache/base/text.hpp"
#include "chartcache/base/value.hpp"

namespace reconcile {

// An object of a Bundle that is not as its chart has it.
struct Drift {
  enum class Kind {
    missing,
    unmarked, // It exists, without the label by which Fleet knows its own.
    extra,
    changed,
  };

  Kind kind = Kind::changed;
  io::Value object;                // Its apiVersion, kind, namespace and name.
  std::vector<io::Strings> fields; // The keys that lead to each that has changed.

  // Without values: they may be a Secret's.
  std::string text() const;
  // The entry for `diff.comparePatches` that makes Fleet ignore these fields.
  io::Value compare_patch() const;
};

// From the `status.summary` of a Bundle.
std::vector<Drift> drifts_in(const io::Value& summary);

// "Kind NAMESPACE/NAME", of an object as a Bundle's status names it.
std::string name_in_bundle(const io::Value& object);

} // namespace reconcile

#pragma once

#include <string>
#include <vector>

#include "chartcache/base/file.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/value.hpp"

namespace reconcile {

// One or more kubeconfig files, merged as client-go merges them: the first to define a name, or to
// choose a context, wins.
class Kubeconfig {
 public:
  struct Choice {
    std::string context;
    io::Value cluster; // With every path made absolute.
    io::Value user;
    std::string ns;
  };

  // `folder` is what the file's relative paths start from.
  void merge(const io::Value& file, const io::Path& folder);

  bool is_empty() const;
  io::Strings context_names() const;

  // The named context, or the current one for an empty name.
  Choice choose(const std::string& context) const;

 private:
  io::Value clusters_ = io::Value::map();
  io::Value users_ = io::Value::map();
  io::Value contexts_ = io::Value::map();
  std::string current_context_;
};

} // namespace reconcile

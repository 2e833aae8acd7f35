#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "chartcache/base/file.hpp"
#include "chartcache/base/process.hpp"
#include "chartcache/base/value.hpp"
#include "reconcile/model/helm_line.hpp"

namespace reconcile {

// Runs a Helm command that needs no cluster.
using AskHelm = std::function<io::Exit(const io::Strings& arguments)>;

// Helm runs at least twice on one command line, and perhaps after a long wait. So the chart and
// all files of values are read once, and held in memory. What cannot be read is left to Helm, which
// then reports that in its own words.
class HeldInputs {
 public:
  // Throws with Helm's own words if the chart cannot be fetched.
  HeldInputs(HelmLine line, const AskHelm& ask_helm);

  // It reads what is held, for as long as this object lives.
  const HelmLine& line() const { return line_; }
  // Puts the names that the user gave back into a message of Helm's.
  std::string with_given_names(std::string text) const;
  // The values in its files and flags, as far as they can be read without Helm. For masks.
  io::Value given_values() const;
  // False if some could not be fetched.
  bool are_values_known() const;

 private:
  std::string hold(const std::string& name, std::string_view content);
  std::string hold_file(const std::string& path);
  std::string hold_url(const std::string& url, const AskHelm& ask_helm);
  void hold_files_in(HelmFlag& flag, const AskHelm& ask_helm);
  void pack_chart(const AskHelm& ask_helm);
  void pull_chart(const AskHelm& ask_helm);

  HelmLine line_;
  std::vector<io::Descriptor> files_;
  std::map<std::string, std::string, std::greater<>> names_; // By path, fd/12 before fd/1.
};

} // namespace reconcile

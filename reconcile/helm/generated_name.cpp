#include "reconcile/helm/generated_name.hpp"

#include "chartcache/base/temporary_folder.hpp"
#include "chartcache/base/yaml.hpp"
#include "reconcile/helm/helm.hpp"
#include <ctime>
#include <fmt/core.h>
#include <fstream>

namespace reconcile {
namespace {

// Only Helm can run its template functions, so it renders a chart that prints the name.
std::string name_by_template(const std::string& pattern, const AskHelm& ask_helm) {
  const io::TemporaryFolder chart;
  std::filesystem::create_directory(chart.path() + "/templates");
  std::ofstream(chart.path() + "/Chart.yaml") << "{apiVersion: v2, name: name, version: 1.0.0}";
  std::ofstream(chart.path() + "/templates/name.yaml") << "name: {{ quote .Release.Name }}";
  const io::Exit exit = ask_helm({"template", chart.path(), "--name-template=" + pattern});
  if (!exit.succeeded())
    throw io::Error(io::Fault::usage, helm_error_text(exit), "Correct --name-template.");
  return io::parse_yaml(exit.output)["name"].text();
}

} // namespace

std::string generated_name(const HelmLine& line, const AskHelm& ask_helm) {
  if (const std::string pattern = line.value_of("--name-template"); !pattern.empty())
    return name_by_template(pattern, ask_helm);
  if (!line.is_on("--generate-name")) throw usage_error_of_helm("install", {line.chart}, ask_helm);
  const std::string chart = line.chart.substr(0, line.chart.find_last_not_of('/') + 1);
  const std::string file = io::Path(chart).filename();
  return fmt::format("{}-{}",
                     file.empty() || file == "." ? "chart" : file.substr(0, file.find('.')),
                     std::time(nullptr));
}

io::Error usage_error_of_helm(const std::string& verb, io::Strings words, const AskHelm& ask_helm) {
  words.insert(words.begin(), {verb, "--dry-run"});
  // Should Helm take the words after all, it finds no cluster.
  words.insert(words.end(), {"--kubeconfig=/dev/null", "--kube-context=none"});
  return {io::Fault::usage, helm_error_text(ask_helm(words)),
          fmt::format("See `helm {0} --help` and `helm-reconcile {0} --help`.", verb)};
}

} // namespace reconcile

#include "reconcile/helm/held_inputs.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>
#include <re2/re2.h>
#include <unistd.h>

#include "chartcache/base/base64.hpp"
#include "chartcache/base/error.hpp"
#include "chartcache/base/gzip.hpp"
#include "chartcache/base/tar.hpp"
#include "chartcache/base/temporary_folder.hpp"
#include "chartcache/base/yaml.hpp"
#include "reconcile/helm/command_line.hpp"
#include "reconcile/helm/helm.hpp"
#include "reconcile/model/excerpt.hpp"

namespace reconcile {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_held_size = io::mebibytes(128);

// Helm is given no terminal and none of our descriptors.
bool is_only_ours(const std::string& path) {
  std::error_code ignored;
  return path == "-" || path == "/dev/stdin" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/") || fs::is_fifo(path, ignored);
}

bool names_files(const HelmFlag& flag) {
  return flag.name == "--values" || flag.name == "--set-file";
}

// Helm's rule.
bool is_local_chart(const HelmLine& line) {
  std::error_code ignored;
  return line.value_of("--repo").empty() &&
         (line.chart.starts_with('/') || line.chart.starts_with('.') ||
          fs::exists(line.chart, ignored));
}

// `helm package` puts two subcharts of one name into one folder. And no archive may have a name
// that starts with two dots.
bool is_same_as_its_folder(const std::string& archive) {
  std::set<std::string> paths;
  bool is_same = true;
  io::read_tar(io::gunzip(io::in_one_chunk(archive), 4 * max_held_size), [&](const auto& entry) {
    is_same = is_same && paths.insert(entry.path).second && !io::contains(entry.path, "/..");
  });
  return is_same;
}

// Helm's parser quotes what it took for an alias, a tag or a map: a password that starts with such
// a sign and lacks its quotes.
io::Value texts_in_broken_yaml(const std::string& text) {
  static const RE2 after_sign(R"((?:^|[\s,])[*&!{\[]+(\S+))");
  static const RE2 word(R"(([\w-]+))");
  io::Value texts = io::Value::list();
  re2::StringPiece rest(text);
  for (std::string found; RE2::FindAndConsume(&rest, after_sign, &found);) {
    texts.append(found);
    re2::StringPiece words(found);
    for (std::string each; RE2::FindAndConsume(&words, word, &each);) texts.append(each);
  }
  for (const auto& line : io::split(text, '\n')) {
    if (const auto colon = line.find(": "); colon != std::string::npos) {
      // A short one is no secret, and may be the line's number in Helm's message.
      if (const auto value = io::trim(std::string_view(line).substr(colon + 1)); value.size() > 5)
        texts.append(value);
    }
  }
  return texts;
}

void add_values_of_file(io::Value& values, const std::string& path, bool is_yaml) {
  std::string text;
  try {
    text = io::read_text(path);
    values.append(is_yaml ? io::Value::list(io::parse_yaml_documents(text, io::YamlRules::helm))
                          : io::Value(text));
  } catch (const io::Error&) {
    values.append(texts_in_broken_yaml(text)); // Helm reports the error.
  }
}

} // namespace

HeldInputs::HeldInputs(HelmLine line, const AskHelm& ask_helm) : line_(std::move(line)) {
  for (auto& flag : line_.flags) {
    if (names_files(flag)) hold_files_in(flag, ask_helm);
  }
  if (line_.chart.empty()) return;
  std::error_code ignored;
  if (!is_local_chart(line_)) {
    pull_chart(ask_helm);
  } else if (line_.is_on("--verify")) {
    // Each Helm checks it against the signature that lies beside it.
  } else if (fs::is_directory(line_.chart, ignored)) {
    pack_chart(ask_helm);
  } else {
    line_.chart = hold_file(line_.chart);
  }
}

std::string HeldInputs::with_given_names(std::string text) const {
  for (const auto& [path, name] : names_) text = io::replace_all(text, path, name);
  return text;
}

io::Value HeldInputs::given_values() const {
  io::Value values = io::Value::list();
  for (const auto& [name, value] : line_.flags) {
    if (name != "--values" && !name.starts_with("--set")) continue;
    const io::Strings items = io::split(value.value_or(""), ',');
    for (const auto& item : items) {
      // Without a value it is only a key. After a comma it may be the rest of a password.
      if (name != "--values" && &item == items.data() && !io::contains(item, "=") &&
          !item.starts_with('{'))
        continue;
      const std::string given = name == "--values" ? item : item.substr(item.find('=') + 1);
      if (name == "--values" || name == "--set-file") {
        add_values_of_file(values, given, name == "--values");
      } else {
        for (const auto& part : io::split(given, '"')) values.append(part); // --set-json quotes.
      }
    }
  }
  return values;
}

bool HeldInputs::are_values_known() const {
  return std::ranges::none_of(line_.flags, [](const HelmFlag& flag) {
    return names_files(flag) && io::contains(flag.word(), "://");
  });
}

std::string HeldInputs::hold(const std::string& name, std::string_view content) {
  std::string path = fmt::format("/proc/{}/fd/{}", getpid(),
                                 files_.emplace_back(io::memory_file(content)).number());
  names_[path] = name;
  return path;
}

std::string HeldInputs::hold_file(const std::string& path) {
  if (path == "-")
    return hold(path, io::read_descriptor(STDIN_FILENO, "standard input", max_held_size));
  try {
    return hold(path, io::read_file(path, max_held_size));
  } catch (const io::Error&) {
    if (is_only_ours(path)) throw;
    return path;
  }
}

// Helm fetches it, since a plugin may provide the protocol. A chart of one line prints the bytes.
std::string HeldInputs::hold_url(const std::string& url, const AskHelm& ask_helm) {
  const io::Descriptor printer = io::memory_file(io::gzip(
      io::write_tar({{"print/Chart.yaml", "{apiVersion: v2, name: print, version: 1.0.0}"},
                     {"print/templates/bytes.yaml", "bytes: '{{ b64enc .Values.bytes }}'"}})));
  const io::Exit exit = ask_helm(
      {"template", printer.path(), "--set-file=bytes=" + io::replace_all(url, "\\", "\\\\")});
  std::string bytes;
  if (!exit.succeeded() || !RE2::PartialMatch(exit.output, "(?m)^bytes: '(.*)'$", &bytes))
    return url;
  return hold(mask_credentials(url), io::decode_base64(bytes));
}

// Its value is FILE,FILE or KEY=FILE,KEY=FILE.
void HeldInputs::hold_files_in(HelmFlag& flag, const AskHelm& ask_helm) {
  io::Strings items = io::split(flag.value.value_or(""), ',');
  // With quotes or escapes, a comma may be part of a name.
  const bool is_plain =
      flag.word().find('"') == std::string::npos && !io::contains(flag.word(), "\\,");
  for (auto& item : items) {
    const std::size_t start = flag.name == "--values" ? 0 : item.rfind('=', item.find("://")) + 1;
    const std::string name = item.substr(start);
    if (!is_plain && !is_only_ours(name)) continue;
    item.replace(start, name.size(),
                 io::contains(name, "://") ? hold_url(name, ask_helm) : hold_file(name));
  }
  flag.value = io::join(items, ",");
}

// Helm knows which files belong to the chart.
void HeldInputs::pack_chart(const AskHelm& ask_helm) {
  const io::TemporaryFolder folder;
  io::Strings arguments{"package", "--destination=" + folder.path(), fs::absolute(line_.chart)};
  for (const auto& flag : line_.flags) {
    if (flag.name == "--keyring" || flag.name == "--registry-config" ||
        flag.name.starts_with("--repository-"))
      arguments.push_back(flag.word());
  }
  // As in an upgrade, only if one is missing.
  if (!ask_helm(arguments).succeeded()) {
    arguments.emplace_back("--dependency-update");
    if (!line_.is_on("--dependency-update") || !ask_helm(arguments).succeeded()) return;
  }
  for (const auto& file : io::list_folder(folder.path())) {
    const std::string archive = io::read_file(file, max_held_size);
    if (is_same_as_its_folder(archive)) line_.chart = hold(line_.chart, archive);
  }
}

void HeldInputs::pull_chart(const AskHelm& ask_helm) {
  const std::vector<KnownFlag> of_pull = flags_in_help(ask_helm({"pull", "--help"}).output);
  HelmLine pull = line_.for_rehearsal();
  std::erase_if(pull.flags, [&](const HelmFlag& flag) {
    return std::ranges::count(of_pull, flag.name, &KnownFlag::name) == 0;
  });
  const io::TemporaryFolder folder;
  io::Strings arguments = pull.words();
  arguments.insert(arguments.begin(), {"pull", "--destination", folder.path()});
  const io::Exit exit = ask_helm(arguments);
  // Beside the archive there may be its .prov file, whose name is longer.
  const auto files = io::list_folder(folder.path());
  if (!exit.succeeded() || files.empty()) {
    throw io::Error(io::Fault::connection, mask_credentials(helm_error_text(exit)),
                    "Helm could not fetch the chart, so nothing was changed. Check its name, its "
                    "version and its repository.");
  }
  line_ = line_.without({"--repo", "--verify"});
  line_.chart = hold("the chart", io::read_file(files.front(), max_held_size));
}

} // namespace reconcile

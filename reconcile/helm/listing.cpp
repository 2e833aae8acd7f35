#include "reconcile/helm/listing.hpp"

#include <algorithm>
#include <climits>
#include <map>
#include <optional>

#include <fmt/core.h>
#include <re2/re2.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/unicode.hpp"
#include "chartcache/base/yaml.hpp"
#include "chartcache/chart/version.hpp"

namespace reconcile {
namespace {

// Each line and each word takes many times its size in memory.
constexpr std::ptrdiff_t max_lines = 200'000;
constexpr std::size_t max_row_size = 4096;

struct Row {
  int line = 0;
  std::string name;
  std::string ns;
  std::string revision;
  std::string status;
  std::string chart;
  std::string app_version;
};

io::Error malformed(int line, const std::string& problem) {
  return {io::Fault::input, fmt::format("line {}: {}", line, problem)};
}

bool is_status(const std::string& word) {
  return word == "unknown" || status_named(word) != RevisionStatus::unknown;
}

// A chart's name may hold dashes and digits too, so the version is the first tail that is one.
std::size_t start_of_version(const Row& row) {
  for (auto dash = row.chart.find('-'); dash != std::string::npos;
       dash = row.chart.find('-', dash + 1)) {
    const std::string tail = row.chart.substr(dash + 1);
    const bool dotted = io::contains(tail.substr(0, tail.find_first_of("-+")), ".");
    if (dotted && chartcache::Version::try_parse(tail)) return dash + 1;
  }
  throw malformed(row.line, fmt::format("the chart \"{}\" does not end in a version", row.chart));
}

Release release_of(const Row& row) {
  const auto number = io::parse_integer(row.revision).value_or(0);
  const auto require = [&](bool sound, std::string_view what, const std::string& text) {
    if (!sound)
      throw malformed(row.line, fmt::format("\"{}\" is not a {}", io::printable_line(text), what));
  };
  require(is_release_name(row.name), "release's name", row.name);
  require(is_namespace_name(row.ns), "namespace", row.ns);
  require(number >= 1 && number <= INT_MAX / 2, "revision", row.revision);
  require(is_status(row.status), "status", row.status);
  const std::size_t version = start_of_version(row);
  return {.id = {row.ns, row.name},
          .revisions = {{.number = static_cast<int>(number),
                         .status = status_named(row.status),
                         .chart = io::printable_line(row.chart.substr(0, version - 1)),
                         .version = row.chart.substr(version),
                         .app_version = io::printable_line(row.app_version)}},
          .is_from_listing = true};
}

std::vector<Row> rows_of_document(std::string_view text) {
  std::vector<Row> rows;
  const io::Value document = io::parse_yaml(text);
  if (!document.is_list()) throw malformed(document.line(), "a list of releases is expected");
  for (const auto& item : document.items()) {
    rows.push_back({item.line(), item["name"].text(), item["namespace"].text(),
                    item["revision"].text(), item["status"].text(), item["chart"].text(),
                    item["app_version"].text()});
  }
  return rows;
}

// Helm 4 colours its table, and jq its JSON.
std::string without_colours(std::string_view text) {
  std::string plain;
  for (auto start = text.find("\033["); start != std::string_view::npos;
       start = text.find("\033[")) {
    plain += text.substr(0, start);
    text.remove_prefix(std::min(text.size(), text.find('m', start)));
    text.remove_prefix(text.empty() ? 0 : 1);
  }
  return plain.append(text);
}

// Columns are told apart by content, since pasting turns tabs into spaces. A line that is nothing
// like a row is a shell's prompt or a warning.
std::vector<Row> rows_of_table(std::string_view text) {
  std::vector<Row> rows;
  bool has_header = false;
  int number = 0;
  for (const auto& line : io::split(io::replace_all(text, "\u00A0", " "), '\n')) {
    ++number;
    if (line.size() > max_row_size)
      throw malformed(number, "it is too long for a row of `helm list`");
    const io::Strings words = io::words_of(line);
    if (words.size() < 3) continue;
    has_header = has_header || (words[0] == "NAME" && words[1] == "NAMESPACE");
    const auto status = std::find_if(words.begin() + 3, words.end(), is_status);
    const bool starts_as_row = io::parse_integer(words[2]) && is_release_name(words[0]);
    const bool ends_as_row =
        words.end() - status >= 2 && io::contains(status[1], "-") && io::contains(status[1], ".");
    if (!starts_as_row && !ends_as_row) continue;
    if (words.end() - status < 2)
      throw malformed(number, "the row has no status and chart: is it cut short or wrapped?");
    rows.push_back({number, words[0], words[1], words[2], status[0], status[1],
                    words.end() - status > 2 ? status[2] : ""});
  }
  if (rows.empty() && !has_header) {
    throw io::Error(io::Fault::input, "this is not the output of `helm list`");
  }
  return rows;
}

// The JSON or YAML in `text`, without the prompt or the warnings that were copied along above it.
// Lines keep their numbers. Nothing for a table.
std::optional<std::string> document_in(std::string_view text) {
  std::string blank_lines;
  for (const auto& line : io::split(text, '\n')) {
    const std::string_view start = io::trim(line);
    // A prompt such as "[root@node ~]#" starts with a bracket too.
    if (start == "[" || start == "-" || start.starts_with("[]") || start.starts_with("[{") ||
        start.starts_with("[ ") || start.starts_with("- ") || start.starts_with('{')) {
      return blank_lines.append(text);
    }
    const bool is_preamble = start.empty() || start == "---" || start.starts_with('#') ||
                             start.starts_with("WARNING") || io::contains(start, "helm l");
    if (!is_preamble) break;
    blank_lines += '\n';
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return std::nullopt;
}

std::vector<Release> releases_of(const std::vector<Row>& rows) {
  std::vector<Release> releases;
  std::map<ReleaseId, int> lines;
  for (const auto& row : rows) {
    Release release = release_of(row);
    if (const auto [first, fresh] = lines.emplace(release.id, row.line); !fresh) {
      throw malformed(row.line, fmt::format("{} was already listed on line {}", release.id.text(),
                                            first->second));
    }
    releases.push_back(std::move(release));
  }
  return releases;
}

// Other output that people give by mistake.
void refuse_look_alikes(const std::string& text) {
  static const RE2 history(
      R"((?m)^\W*REVISION\s+UPDATED\s|^\s*\d+\s+\w{3} \w{3} +\d+ [\d:]+ \d{4}\s)"
      R"(|\{\s*"revision":\s*\d|^\s*revision: \d+\s+(?:rollback_revision|status):)");
  if (io::contains(text, "helm.sh/release.v1")) {
    throw io::Error(
        io::Fault::input, "these are Helm's Secrets, not the output of `helm list`",
        "`status --from-dump FILE` reads them, if they were saved with `kubectl get -o yaml`.");
  }
  if (RE2::PartialMatch(text, history)) {
    throw io::Error(io::Fault::input, "this is the output of `helm history`, not of `helm list`",
                    "`explain FILE` reads a history.");
  }
}

} // namespace

std::vector<Release> parse_listing(std::string_view saved) {
  io::refuse_nul_bytes(saved);
  const std::string text = io::clean_pasted_text(without_colours(saved));
  if (std::ranges::count(text, '\n') > max_lines) {
    throw io::Error(io::Fault::input, fmt::format("it has more than {} lines", max_lines));
  }
  try {
    const auto document = document_in(text);
    return releases_of(document ? rows_of_document(*document) : rows_of_table(text));
  } catch (const io::Error&) {
    refuse_look_alikes(text);
    throw;
  }
}

} // namespace reconcile

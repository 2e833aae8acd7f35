#include "reconcile/report/list.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "reconcile/report/json.hpp"
#include "reconcile/report/layout.hpp"

namespace reconcile {
namespace {

struct ListRow {
  const ReleaseList* list;
  const ListedRelease* release;
};

std::vector<ListRow> rows_of(const std::vector<ReleaseList>& lists) {
  std::vector<ListRow> rows;
  for (const auto& list : lists) {
    for (const auto& release : list.releases) rows.push_back({&list, &release});
  }
  std::ranges::sort(rows, {}, [](const ListRow& row) {
    return std::tuple<bool, const std::string&, const ReleaseId&>(
        !row.release->is_stuck, row.list->context, row.release->summary.id);
  });
  return rows;
}

std::string writer_of(const ListedRelease& release) {
  if (!release.writer) return {};
  if (release.writer->is_gone()) return "gone";
  return release.writer->state == WriterVerdict::State::alive ? "alive" : "unknown";
}

std::string next_of(const ListRow& row, const ContextCommandPrinter& write) {
  const auto& next = row.release->next;
  return next ? write(row.list->context, *next) : "";
}

// Helm's own word, unless the record cannot be read.
std::string_view status_of(const ReleaseSummary& release) {
  const ReleaseState state = release.assessment.state;
  return state == ReleaseState::corrupt || state == ReleaseState::too_large
             ? name_of(state)
             : name_of(release.status);
}

io::Strings cells_of(const ListRow& row, const ContextCommandPrinter& write) {
  const ListedRelease& release = *row.release;
  const ReleaseSummary& summary = release.summary;
  return {row.list->context,
          summary.id.ns,
          summary.id.name,
          release.version,
          std::string(status_of(summary)),
          summary.age ? io::format_age(*summary.age) : "",
          std::string(summary.owner.kind_name()),
          writer_of(release),
          next_of(row, write)};
}

std::string label_of(std::string_view name, std::string_view value) {
  const std::string escaped = io::replace_all(
      io::replace_all(io::replace_all(value, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
  return fmt::format("{}=\"{}\"", name, escaped);
}

class Gauge {
 public:
  Gauge(std::string_view name, std::string_view help)
      : name_(name), text_(fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name, help)) {}

  void add(const io::Strings& labels, std::int64_t value) {
    text_ += fmt::format("{}{{{}}} {}\n", name_, io::join(labels, ","), value);
  }
  const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

} // namespace

std::string failure_of(const io::Error& error) {
  if (error.fault() == io::Fault::access) return "forbidden";
  return error.fault() == io::Fault::connection ? "unreachable" : "error";
}

std::string list_text(const std::vector<ReleaseList>& lists, bool with_contexts,
                      const ContextCommandPrinter& write) {
  std::vector<io::Strings> rows{{"CONTEXT", "NAMESPACE", "NAME", "VERSION", "STATE", "SINCE",
                                 "CONTROLLER", "WRITER", "NEXT"}};
  for (const auto& list : lists) {
    if (list.error)
      rows.push_back({list.context, list.ns, "", "", failure_of(*list.error), "", "", "", ""});
  }
  for (const auto& row : rows_of(lists)) rows.push_back(cells_of(row, write));
  for (auto& cells : rows) {
    if (!with_contexts) cells.erase(cells.begin());
    std::ranges::replace(cells, std::string(), std::string("-"));
  }
  return rows.size() == 1 ? "" : table(rows);
}

io::Value list_json(const std::vector<ReleaseList>& lists, const ContextCommandPrinter& write) {
  using io::Value;
  Value releases = Value::list();
  for (const auto& row : rows_of(lists)) {
    const ListedRelease& release = *row.release;
    Value json = state_json(release.summary);
    json.append("context", text_or_null(row.list->context));
    json.append("chart", text_or_null(release.chart));
    json.append("version", text_or_null(release.version));
    json.append("status", name_of(release.summary.status));
    json.append("stuck", release.is_stuck);
    json.append("since", release.since ? Value(io::format_time(*release.since)) : Value());
    json.append("writer", text_or_null(writer_of(release)));
    json.append("next", text_or_null(next_of(row, write)));
    releases.append(std::move(json));
  }
  Value contexts = Value::list();
  for (const auto& list : lists) {
    contexts.append(Value::map({{"name", text_or_null(list.context)},
                                {"cluster", text_or_null(list.cluster)},
                                {"namespace", text_or_null(list.ns)},
                                {"error", list.error ? error_json(*list.error) : Value()}}));
  }
  Value json = Value::map();
  json.append("releases", std::move(releases));
  json.append("contexts", std::move(contexts));
  return json;
}

std::string list_metrics(const std::vector<ReleaseList>& lists) {
  Gauge up("helm_reconcile_context_up", "1 if the releases of the context could be read.");
  Gauge stuck("helm_reconcile_release_stuck",
              "1 if Helm cannot upgrade the release now, or its last operation failed.");
  Gauge since("helm_reconcile_release_since_timestamp_seconds",
              "When the newest operation on the release began.");
  for (const auto& list : lists) up.add({label_of("context", list.context)}, list.error ? 0 : 1);
  for (const auto& [list, release] : rows_of(lists)) {
    const ReleaseSummary& summary = release->summary;
    const io::Strings labels{
        label_of("context", list->context), label_of("namespace", summary.id.ns),
        label_of("release", summary.id.name), label_of("state", name_of(summary.assessment.state))};
    stuck.add(labels, release->is_stuck ? 1 : 0);
    if (const auto& time = release->since) since.add(labels, time->time_since_epoch().count());
  }
  return up.text() + stuck.text() + since.text();
}

} // namespace reconcile

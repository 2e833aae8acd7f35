#include "reconcile/gateway/records.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "chartcache/base/json.hpp"
#include "reconcile/kube/selector.hpp"

namespace reconcile {
namespace {

std::string label_selector_in(const std::string& query) {
  constexpr std::string_view name = "labelSelector=";
  for (const auto& parameter : io::split(query, '&')) {
    if (parameter.starts_with(name))
      return io::url_unescape(io::replace_all(parameter.substr(name.size()), "+", " "));
  }
  return {};
}

// Helm sends a chart's objects as JSON, and may send its records as protobuf. There the name is
// the first field.
std::string name_in_body(const io::LoopbackServer::Request& request) {
  if (!io::contains(request.header("content-type"), "protobuf"))
    return io::parse_json(request.body)["metadata"]["name"].text();
  static const RE2 name(R"((sh\.helm\.release\.v1\.[\w.-]+))", RE2::Latin1);
  std::string found;
  RE2::PartialMatch(request.body, name, &found);
  return found;
}

} // namespace

std::optional<int> RecordView::revision_in(const HelmRequest& request) const {
  const Route& route = request.route;
  if (route.describes_api() || route.resource.path() != records_in(storage, id.ns).path())
    return std::nullopt;
  const std::string name = request.http.method == "POST" ? name_in_body(request.http) : route.name;
  const int number =
      static_cast<int>(io::parse_integer(name.substr(name.rfind('v') + 1)).value_or(0));
  return name == record_name(id.name, number) ? std::optional(number) : std::nullopt;
}

bool RecordView::is_read_of_history(const HelmRequest& request) const {
  const Route& route = request.route;
  if (route.kind != Route::Kind::read) return false;
  if (!route.name.empty()) return revision_in(request).has_value();
  const io::Strings terms = io::split(label_selector_in(request.http.query), ',');
  return !route.describes_api() && route.path() == records_in(storage, id.ns).path() &&
         std::ranges::count(terms, "owner=helm") > 0 &&
         std::ranges::count(terms, "name=" + id.name) > 0;
}

ApiRead RecordView::read_of_all() const {
  return {records_in(storage, id.ns).path() +
          "?labelSelector=" + io::url_escape("owner=helm,name=" + id.name)};
}

std::string RecordView::path_of(int revision) const {
  return records_in(storage, id.ns).path(record_name(id.name, revision));
}

ShownRecords::ShownRecords(const RecordView& view, std::string_view list,
                           const ShownObjects& edited)
    : view_(view) {
  io::parse_json_list(list, [&](const io::Value& record) {
    if (!edited.contains(view.path_of(summarise_record(record).number))) add(record);
  });
  for (const auto& [path, record] : edited) {
    if (!record.is_null() && path == view.path_of(summarise_record(record).number)) add(record);
  }
}

void ShownRecords::add(const io::Value& record) {
  const Revision summary = summarise_record(record);
  const std::string& name = record["metadata"]["name"].text();
  const bool is_in_history = name == record_name(view_.id.name, summary.number);
  const auto text_as = [&](const ShownRevision& shown) {
    return io::to_json(is_in_history && shown.number == summary.number
                           ? as_shown(record, view_.storage, shown)
                           : record);
  };
  records_[name] = {io::Value::map({{"metadata", record["metadata"]}}),
                    text_as(view_.shown.compared),
                    view_.is_altered(summary.number) ? text_as(view_.shown.goal) : ""};
  if (is_in_history && summary.number > newest_.number) newest_ = summary;
}

io::HttpResponse ShownRecords::answer(const HelmRequest& request) const {
  if (const std::string& name = request.route.name; !name.empty()) {
    if (!records_.contains(name)) return status_answer(404, "NotFound");
    const Record& record = records_.at(name);
    return json_answer(200, record.fetched.empty() ? record.listed : record.fetched);
  }
  const Selection selection{.labels = label_selector_in(request.http.query)};
  io::Strings items;
  for (const auto& [name, record] : records_) {
    if (is_selected(record.metadata, selection)) items.push_back(record.listed);
  }
  const std::string kind = view_.storage == Storage::secret ? "SecretList" : "ConfigMapList";
  return json_answer(200, R"({"apiVersion":"v1","kind":")" + kind + R"(","items":[)" +
                              io::join(items, ",") + "]}");
}

} // namespace reconcile

#include "reconcile/gateway/run_gateway.hpp"

#include <algorithm>
#include <atomic>

#include "chartcache/base/json.hpp"
#include "reconcile/gateway/keeper.hpp"
#include "reconcile/kube/readiness.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

// Helm has no limit on a request either. The run has one on Helm.
constexpr io::Duration no_limit = 24h * 7;
constexpr io::Duration pause_after_failure = 250ms;
constexpr int max_failed_reads = 40;

std::vector<ApiRead> reads_of(const std::vector<ApiRead>& reads, bool of_descriptions) {
  std::vector<ApiRead> chosen;
  std::ranges::copy_if(reads, std::back_inserter(chosen), [&](const ApiRead& read) {
    const std::string path = read.target.substr(0, read.target.find('?'));
    return route_of("GET", path, "").describes_api() == of_descriptions &&
           !path.starts_with("/openapi");
  });
  return chosen;
}

io::HttpRequest without_time_limit(io::HttpRequest request) {
  request.stall_timeout = request.time_limit = no_limit;
  return request;
}

std::string why_failed(const io::HttpAttempt& attempt) {
  try {
    if (attempt.thrown) std::rethrow_exception(attempt.thrown);
    return attempt.failure ? attempt.failure->what() : "";
  } catch (const std::exception& error) {
    return error.what();
  }
}

io::HttpResponse refusal_of(const io::Error& error) {
  if (error.fault() == io::Fault::refused) return status_answer(422, "Invalid", error.what());
  return status_answer(500, "InternalError", std::string("helm-reconcile: ") + error.what());
}

// Afterwards the server may make something else of the same write.
bool may_change_admission(const Route& route) {
  return route.resource.api_version.starts_with("admissionregistration.k8s.io/") ||
         route.resource.api_version.starts_with("apiextensions.k8s.io/");
}

io::HttpResponse another_writer_came_first() {
  return status_answer(409, "AlreadyExists", "release: already exists");
}

} // namespace

RunGateway::RunGateway(Api& reader, Api& writer, const RunPlan& plan,
                       std::function<void()> before_clean_up)
    : reader_(reader), writer_(writer), plan_(plan), idle_writes_(plan.idle_writes),
      descriptions_(reader), read_ahead_(reader, reads_of(plan_.limits.reads, false)),
      data_(reader, writer, plan_.records.id.ns, plan_.limits.deletable),
      doubtful_(reader, plan_.limits.doubtful), before_clean_up_(std::move(before_clean_up)),
      next_revision_(plan_.limits.revision), door_([this](HelmRequest request) {
        const auto reply = request.reply;
        try {
          answer(std::move(request));
        } catch (const io::Error& error) {
          reply.send(refusal_of(error));
        }
      }) {
  descriptions_.read_ahead(plan_.records.read_of_all());
  for (const auto& read : reads_of(plan_.limits.reads, true)) descriptions_.read_ahead(read);
  writer_.open_connections(1);
}

void RunGateway::answer(HelmRequest request) {
  // No earlier, so that Helm sees all that was there when it started.
  if (!std::exchange(has_asked_, true)) read_ahead_.refresh();
  const Route::Kind kind = request.route.kind;
  if (kind == Route::Kind::read) return read(request);
  if (kind == Route::Kind::stream) return stream(request);
  came_too_late_ = !begin_writing();
  if (came_too_late_) return request.reply.send(another_writer_came_first());
  if (const auto revision = plan_.records.revision_in(request))
    return change_record(request, *revision);
  const auto live = take_last_read_of(request.route);
  if (live && request.is_apply() &&
      idle_writes_.has(request.route.target, request.http.body, live->body))
    return request.reply.send(*live);
  if (may_change_admission(request.route)) idle_writes_ = {};
  has_written_object_ = true;
  if (!request.route.name.empty()) read_ahead_.forget(request.route.path());
  kind == Route::Kind::write ? write_object(std::move(request)) : delete_object(request, live);
}

// Helm reads an object just before it writes or deletes it.
std::optional<io::HttpResponse> RunGateway::take_last_read_of(const Route& route) {
  LastRead last = std::exchange(last_read_, {});
  if (last.target != route.path() || !last.response.ok() || last.age.elapsed() > 1s)
    return std::nullopt;
  return std::move(last.response);
}

const ShownRecords& RunGateway::shown_records(io::Duration max_age) {
  if (records_ && since_records_.elapsed() < max_age) return *records_;
  const ApiRead all = plan_.records.read_of_all();
  const io::HttpAttempt attempt = descriptions_.read(all, max_age);
  const io::HttpResponse list =
      is_final(attempt) ? attempt.response : reader_.relay(all.target, request_for(all));
  if (!list.ok()) reader_.require(reply_in(list));
  since_records_ = {};
  return records_.emplace(plan_.records, list.body);
}

// False if the history is not the one that was planned for.
bool RunGateway::begin_writing() {
  if (has_begun_writing_) return true;
  // The server itself refuses a new record whose number is taken. An uninstall makes none.
  const bool makes_record = plan_.limits.revision > plan_.limits.newest;
  const Revision& newest = shown_records(makes_record ? 2s : 0s).newest();
  if (newest.number != plan_.limits.newest ||
      newest.resource_version != plan_.limits.newest_version)
    return false;
  data_.begin();
  // As for Helm's own reads. Or an outage would refuse a deletion, and leave its object behind.
  reader_.wait_out_outages(longest_keeper_pause);
  return has_begun_writing_ = true;
}

void RunGateway::read(const HelmRequest& request) {
  if (!has_written_record_ && plan_.records.is_read_of_history(request))
    return request.reply.send(shown_records(io::Duration::max()).answer(request));
  const auto done =
      door_.loop().hand_back<io::HttpAttempt>([this, request](io::HttpAttempt attempt) {
        if (!is_final(attempt)) return pass_on(request);
        last_read_ = {request.route.target, attempt.response};
        request.reply.send(shown(request.route, std::move(attempt.response)));
      });
  // Helm 4 asks before each wait. No object adds to the core group.
  if (request.route.describes_api() && (!has_written_object_ || request.route.target == "/api"))
    return descriptions_.when_read(request.as_read(), done);
  if (!read_ahead_.answer(request.as_read(), done)) pass_on(request);
}

void RunGateway::stream(const HelmRequest& request) {
  struct Stream {
    std::atomic<bool> is_awaited = true;
    bool has_begun = false;
    std::string unfinished_line;
  };
  const auto state = std::make_shared<Stream>();
  io::EventLoop& loop = door_.loop();
  const auto take_bytes =
      loop.hand_back<std::string>([this, request, state](const std::string& bytes) {
        state->is_awaited = request.reply.is_awaited();
        if (request.route.describes_api()) return request.reply.write(bytes); // A log.
        io::Strings events = io::split(state->unfinished_line + bytes, '\n');
        state->unfinished_line = std::move(events.back());
        events.pop_back();
        for (const auto& event : events) {
          if (!names_kept_object(request.route, event)) request.reply.write(event + '\n');
        }
      });
  io::HttpRequest outgoing = without_time_limit(request.for_api_server());
  outgoing.lane = io::HttpRequest::Lane::stream;
  outgoing.size_limit = SIZE_MAX;
  outgoing.on_head =
      loop.hand_back<io::HttpResponse>([request, state](const io::HttpResponse& head) {
        state->has_begun = true;
        request.reply.begin(head);
      });
  outgoing.open_sink = [take_bytes] {
    return [take_bytes](std::string_view bytes) { take_bytes(std::string(bytes)); };
  };
  outgoing.on_progress = [state, take_bytes, since_look = io::Stopwatch()](std::size_t,
                                                                           std::size_t) mutable {
    if (!state->is_awaited) throw io::Error(io::Fault::interrupted, "Helm has ended the watch");
    if (since_look.elapsed() < 500ms) return;
    since_look = {};
    take_bytes({}); // Only the loop can see whether Helm still listens.
  };
  reader_.start(
      request.route.target, std::move(outgoing),
      loop.hand_back<io::HttpAttempt>([this, request, state](const io::HttpAttempt& attempt) {
        if (state->has_begun) return request.reply.end(); // Helm watches again.
        if (attempt.has_response() && attempt.response.status != 401)
          return request.reply.send(attempt.response);
        door_.loop().after(pause_after_failure, [this, request] {
          if (request.reply.is_awaited()) stream(request);
        });
      }));
}

void RunGateway::change_record(const HelmRequest& request, int revision) {
  const std::string& method = request.http.method;
  if (method == "POST" && revision != next_revision_)
    return request.reply.send(another_writer_came_first());
  if (method != "DELETE") has_written_record_ = true;
  // Helm writes its record before each hook, and before it cleans up after a failure.
  if (method == "PUT") {
    read_ahead_.forget_all();
    idle_writes_ = {};
  }
  if (method == "POST" && next_revision_ > plan_.limits.revision) read_ahead_.end();
  if (method == "POST") read_ahead_.refresh();
  data_.forget_owners();
  if (method == "PUT" && plan_.records.is_altered(revision))
    return request.reply.send(write_progress(request, revision));
  pass_on(request, [this, is_new = method == "POST"](const io::HttpResponse& response) {
    if (is_new && response.ok()) ++next_revision_; // Helm's own rollback makes another.
  });
}

// Helm writes back what it was shown. Only its status goes into the true record.
io::HttpResponse RunGateway::write_progress(const HelmRequest& request, int revision) {
  const std::string path = plan_.records.path_of(revision);
  // The server turns Helm's protobuf into JSON.
  const Reply written =
      reply_in(reader_.relay(request.route.dry_run_target(), request.for_api_server()));
  reader_.require(written);
  const auto stored = reader_.get(request.route.resource, request.route.name);
  if (!stored) return status_answer(404, "NotFound");
  HelmRequest corrected = request;
  corrected.http.headers["content-type"] = json_type;
  corrected.http.body = io::to_json(with_progress_of(written.body, *stored, plan_.records.storage));
  return writer_.relay(path, without_time_limit(corrected.for_api_server()));
}

void RunGateway::write_object(HelmRequest request) {
  const Route& route = request.route;
  if (!has_written_record_ && route.is_for("v1", "namespaces") && !route.name.empty()) {
    const io::HttpResponse live = reader_.relay(route.path(), request_for({}));
    if (live.ok() && is_namespace_of_a_release(route, live.body))
      return request.reply.send(status_answer(409, "AlreadyExists"));
  }
  // It gets no answer: after an error, Helm would go back a second time.
  if (io::stop_requested() && starts_hook_of_new_version(request)) return;
  if (is_deploying()) doubtful_.require_possible(request);
  data_.make_safe(request);
  pass_on(request, [this, resource = route.resource](const io::HttpResponse& response) {
    if (response.status != 201) return;
    const std::string path =
        resource.path(io::parse_json(response.body)["metadata"]["name"].text());
    data_.note_made(path);
    read_ahead_.forget(path);
  });
}

void RunGateway::delete_object(const HelmRequest& request,
                               const std::optional<io::HttpResponse>& just_read) {
  const auto decide = [this, request](const io::HttpAttempt& attempt) {
    const Route& route = request.route;
    try {
      const io::HttpResponse found =
          is_final(attempt) ? attempt.response : reader_.relay(route.path(), request_for({}));
      if (found.status == 404) return request.reply.send(found);
      const Reply live =
          found.status == 403 ? reader_.find_by_list(route.resource, route.name) : reply_in(found);
      if (live.is_absent()) return request.reply.send(status_answer(404, "NotFound"));
      reader_.require(live);
      if ((route.is_for("batch/v1", "jobs") || route.is_for("v1", "pods")) &&
          !hook_settings_of(live.body).events.empty() && !has_succeeded(live.body))
        before_clean_up_();
      if (data_.allow_deletion(request, live.body)) return pass_on(request);
      kept_.emplace(route.resource.path(), live.body["metadata"]["uid"].text());
      request.reply.send(status_answer(200, ""));
    } catch (const io::Error& error) {
      has_refused_deletion_ = true;
      request.reply.send(
          refusal_of(io::with_context(error, "cannot make sure that no data is lost", {})));
    }
  };
  // Where the object's own fields decide about data, they are read anew.
  if (just_read) {
    const ObjectKey key = key_of(io::parse_json(just_read->body));
    if (!key.holds_data() && key.kind != "StatefulSet") return decide({*just_read});
  }
  reader_.start(request.route.path(), request_for({}),
                door_.loop().hand_back<io::HttpAttempt>(decide));
}

void RunGateway::pass_on(const HelmRequest& request, const Answered& then, int failures) {
  const bool is_read = request.route.kind == Route::Kind::read;
  Api& api = is_read ? reader_ : writer_;
  const auto answer_with = [this, &api, request, then, is_read, failures](io::HttpAttempt attempt) {
    // Only a read can be sent again. That lets Helm sit an outage out.
    if (!attempt.has_response() && is_read && (failures < max_failed_reads || has_begun_writing_)) {
      return door_.loop().after(pause_after_failure, [=, this] {
        if (request.reply.is_awaited()) pass_on(request, then, failures + 1);
      });
    }
    if (!attempt.has_response())
      return request.reply.send(
          status_answer(502, "", "cannot reach the cluster: " + why_failed(attempt)));
    // This logs in again.
    if (attempt.response.status == 401)
      attempt.response =
          api.relay(request.route.target, without_time_limit(request.for_api_server()));
    if (then) then(attempt.response);
    if (is_read) attempt.response = shown(request.route, std::move(attempt.response));
    request.reply.send(attempt.response);
  };
  api.start(request.route.target, without_time_limit(request.for_api_server()),
            door_.loop().hand_back<io::HttpAttempt>(answer_with));
}

bool RunGateway::names_kept_object(const Route& route, std::string_view text) const {
  if (kept_.empty() || route.describes_api()) return false;
  const auto [first, last] = kept_.equal_range(route.resource.path());
  return std::any_of(first, last,
                     [&](const auto& entry) { return io::contains(text, entry.second); });
}

io::HttpResponse RunGateway::shown(const Route& route, io::HttpResponse response) {
  response = without_kept(route, std::move(response));
  if (!plan_.limits.needs_working_pods || !is_deploying()) return response;
  return working_pods_.shown(route, std::move(response));
}

io::HttpResponse RunGateway::without_kept(const Route& route, io::HttpResponse response) const {
  if (!response.ok() || !names_kept_object(route, response.body)) return response;
  if (!route.name.empty()) return status_answer(404, "NotFound");
  io::Value others = io::Value::list();
  io::Value list = io::parse_json_list(response.body, [&](io::Value item) {
    if (!names_kept_object(route, item["metadata"]["uid"].text())) others.append(std::move(item));
  });
  list.edit("items") = std::move(others);
  return json_answer(200, io::to_json(list));
}

} // namespace reconcile

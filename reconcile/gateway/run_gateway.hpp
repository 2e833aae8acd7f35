#pragma once

#include "reconcile/gateway/data_keeper.hpp"
#include "reconcile/gateway/hook_order.hpp"
#include "reconcile/gateway/read_ahead.hpp"
#include "reconcile/gateway/run_plan.hpp"
#include "reconcile/gateway/working_pods.hpp"

namespace reconcile {

// Passes the requests of a real Helm on, as far as its plan allows them.
class RunGateway {
 public:
  // Every write goes through `writer`. `before_clean_up` is called before a hook that has not
  // succeeded is deleted.
  RunGateway(Api& reader, Api& writer, const RunPlan& plan, std::function<void()> before_clean_up);

  Door& door() { return door_; }
  GatewayReport report() const {
    return {data_.kept(), has_refused_deletion_, !has_begun_writing_, came_too_late_};
  }

 private:
  using Answered = std::function<void(io::HttpResponse)>;
  struct LastRead {
    std::string target;
    io::HttpResponse response;
    io::Stopwatch age;
  };

  void answer(HelmRequest request);
  std::optional<io::HttpResponse> take_last_read_of(const Route& route);
  void read(const HelmRequest& request);
  void stream(const HelmRequest& request);
  void change_record(const HelmRequest& request, int revision);
  io::HttpResponse write_progress(const HelmRequest& request, int revision);
  void write_object(HelmRequest request);
  void delete_object(const HelmRequest& request, const std::optional<io::HttpResponse>& just_read);

  const ShownRecords& shown_records(io::Duration max_age);
  bool begin_writing();
  void pass_on(const HelmRequest& request, const Answered& then = {}, int failures = 0);
  // Its record is written, and it has not begun to go back.
  bool is_deploying() const { return next_revision_ == plan_.limits.revision + 1; }
  io::HttpResponse shown(const Route& route, io::HttpResponse response);
  io::HttpResponse without_kept(const Route& route, io::HttpResponse response) const;
  bool names_kept_object(const Route& route, std::string_view text) const;

  Api& reader_;
  Api& writer_;
  const RunPlan& plan_;
  IdleWrites idle_writes_; // Until something may have changed what the server makes of them.
  Snapshot descriptions_;  // Of the API, until Helm may have changed that.
  ReadAhead read_ahead_;
  DataKeeper data_;
  DoubtfulWrites doubtful_;
  WorkingPods working_pods_;
  std::function<void()> before_clean_up_;
  std::optional<ShownRecords> records_;
  io::Stopwatch since_records_;
  LastRead last_read_;
  bool has_asked_ = false;
  bool came_too_late_ = false;
  bool has_refused_deletion_ = false;
  bool has_begun_writing_ = false;
  bool has_written_record_ = false;
  bool has_written_object_ = false;
  int next_revision_;
  // Helm takes these for deleted, and would wait for them to go. UIDs by the collection's path.
  std::multimap<std::string, std::string> kept_;
  Door door_;
};

} // namespace reconcile

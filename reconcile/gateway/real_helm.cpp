#include "reconcile/gateway/real_helm.hpp"

#include <algorithm>
#include <mutex>

#include <fmt/core.h>

#include "chartcache/base/json.hpp"
#include "chartcache/base/yaml.hpp"
#include "chartcache/chart/constraint.hpp"
#include "reconcile/gateway/keeper.hpp"
#include "reconcile/gateway/rehearsal_gateway.hpp"
#include "reconcile/helm/values.hpp"

namespace reconcile {
namespace {

// A rehearsal waits for nothing, so Helm's --timeout does not bound it. A post-renderer may be
// slow.
constexpr io::Duration longest_silence = std::chrono::minutes(10);

// It is the last line. --dependency-update prints before it.
io::Value record_printed(const io::Exit& exit, const ReleaseId& id) {
  const std::string_view output = io::trim(exit.output);
  return io::during("Helm's rehearsal of " + id.text(),
                    [&] { return io::parse_json(output.substr(output.rfind('\n') + 1)); });
}

// For each object, Helm parses the server's OpenAPI document, which takes it longer than all else.
// It only learns from it that the server checks fields, and then checks none itself.
constexpr const char* without_validation = "--disable-openapi-validation";

bool helm_trusts_the_server(const std::string& kubernetes_version) {
  return chartcache::satisfies(kubernetes_version, ">= 1.27.0").value_or(false);
}

// But it does check the items of a list, and that each object names its API.
bool needs_helms_validation(const Rehearsal& rehearsal) {
  if (!rehearsal.error.empty()) return io::contains(rehearsal.error, "unable to build");
  try {
    return std::ranges::any_of(
        io::parse_yaml_documents(rehearsal.record["manifest"].text(), io::YamlRules::helm),
        [](const io::Value& object) {
          return object["kind"].text().ends_with("List") || object["apiVersion"].text().empty();
        });
  } catch (const io::Error&) {
    return true;
  }
}

// With what --reuse-values reads.
io::Value history_of_one(const HelmCall& call, const Revision& base) {
  if (base.number == 0) return io::Value::list();
  io::Value record =
      io::Value::map({{"name", call.id.name}, {"namespace", call.id.ns}, {"version", base.number}});
  record.edit("info").edit("status") = name_of(base.status);
  if (call.line) {
    record.edit("config") = base.values;
    record.edit("chart") = io::Value::map(
        {{"metadata", io::Value::map({{"name", base.chart}})}, {"values", base.chart_defaults}});
  }
  return io::Value::list({record});
}

class RealHelm final : public Helm {
 public:
  RealHelm(const ChosenHelm& chosen, Storage storage, const io::Environment& environment,
           io::Progress& progress)
      : base_{.program = chosen.path, .environment = environment_for_helm(environment)},
        storage_(storage), version_(chosen.version), progress_(progress) {}

  HelmVersion version() const override { return version_; }

  Rehearsal rehearse(HelmCall call, const HelmInput& input, const ShownObjects& shown,
                     Api& api) const override {
    call.runs_hooks = false;
    if (call.line) call.line = call.line->for_rehearsal();
    const bool is_upgrade = call.action == Action::upgrade;
    io::Strings arguments = arguments_of(call);
    if (is_upgrade) arguments.insert(arguments.end(), {"--output", "json"});
    if (is_upgrade && helm_trusts_the_server(api.known_version())) {
      io::Strings quick = arguments;
      quick.emplace_back(without_validation);
      Rehearsal rehearsal = play(call, command(call, quick, input), shown, api);
      if (!needs_helms_validation(rehearsal)) return rehearsal;
    }
    return play(call, command(call, arguments, input), shown, api);
  }

  io::Value render(const HelmCall& call, const Revision& base, const HelmInput& input,
                   Api& api) const override {
    io::ProcessOptions options = command(call, dry_run_arguments(call), input);
    // `helm template` would not do: it always renders revision 1.
    const io::Descriptor history = io::memory_file(io::to_json(history_of_one(call, base)));
    options.environment.variables["HELM_DRIVER"] = "memory";
    options.environment.variables["HELM_MEMORY_DRIVER_DATA"] = history.path();
    RehearsalGateway gateway(api, {call.id, storage_}, {});
    const io::Exit exit = run(options, gateway);
    return exit.succeeded() ? record_printed(exit, call.id) : io::Value();
  }

  std::unique_ptr<RunningHelm> start(const HelmCall& call, const HelmInput& input,
                                     const RunLimits& limits, Api& api) const override {
    io::Strings arguments = arguments_of(call);
    // The rehearsal has seen to that.
    if (call.action == Action::upgrade) arguments.emplace_back(without_validation);
    const std::scoped_lock guard(mutex_);
    return start_under_keeper(command(call, arguments, input), api,
                              {{call.id, storage_, call.shown}, limits, idle_writes_[call.id]});
  }

 private:
  Rehearsal play(const HelmCall& call, const io::ProcessOptions& helm, const ShownObjects& shown,
                 Api& api) const {
    RehearsalGateway gateway(api, {call.id, storage_, call.shown}, shown);
    const io::Exit exit = run(helm, gateway);
    Rehearsal rehearsal = gateway.finish();
    if (!exit.succeeded()) {
      rehearsal.error = helm_error_text(exit);
    } else if (call.action == Action::upgrade) {
      rehearsal.record = record_printed(exit, call.id);
    } else {
      rehearsal.output = exit.output;
    }
    const std::scoped_lock guard(mutex_);
    idle_writes_[call.id] = gateway.idle_writes();
    return rehearsal;
  }

  static io::Exit run(const io::ProcessOptions& options, RehearsalGateway& gateway) {
    io::Exit exit = io::run(gateway.door().admit(options), io::Duration::max(), [&] {
      gateway.door().serve_for(io::Duration(3));
      if (gateway.door().silence() > longest_silence)
        throw io::Error(io::Fault::connection,
                        fmt::format("Helm has done nothing for {} in its rehearsal",
                                    io::format_duration(longest_silence)));
    });
    exit.errors = gateway.door().without_address(exit.errors);
    return exit;
  }

  io::ProcessOptions command(const HelmCall& call, io::Strings arguments,
                             const HelmInput& input) const {
    io::ProcessOptions made = base_;
    if (input.chart != nullptr) {
      input.chart->verify_again();
      arguments.push_back(input.chart->path());
      made.input = values_for_helm(input.values);
    }
    // The user's line may name a plugin's post-renderer or protocol.
    if (!call.line) made.environment = without_plugins(made.environment);
    progress_.trace(call.line ? "helm, with your flags" : "helm " + io::shell_command(arguments));
    made.arguments = std::move(arguments);
    for (const auto& number : input.exact_numbers) made.arguments.push_back("--set=" + number);
    return made;
  }

  io::ProcessOptions base_;
  Storage storage_;
  HelmVersion version_;
  io::Progress& progress_;
  mutable std::mutex mutex_; // Several releases are rehearsed at once.
  mutable std::map<ReleaseId, IdleWrites> idle_writes_;
};

} // namespace

std::unique_ptr<Helm> open_helm(const ChosenHelm& chosen, Storage storage,
                                const io::Environment& environment, io::Progress& progress) {
  return std::make_unique<RealHelm>(chosen, storage, environment, progress);
}

} // namespace reconcile

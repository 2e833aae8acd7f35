#include "reconcile/rancher/forecast.hpp"

#include <gtest/gtest.h>

#include "tests/reconcile/situations.hpp"

namespace reconcile {
namespace {

TEST(Forecast, FollowsRanchersOwnRules) {
  struct Row {
    const char* chart;
    const char* rancher;
    const char* pin;
    const char* history;
    Forecast forecast;
    const char* findings;
  };
  // The target is 2+up2.0.0, of the Rancher v2.11.0 unless another is named.
  // clang-format off
  const std::vector<Row> rows{
    {"fleet", "v2.11.0", "2+up2.0.0", "1:deployed:1+up1.0.0", Forecast::will_fix, "rancher-will-upgrade"},
    {"fleet", "v2.11.0", "2+up2.0.0", "1:deployed:2+up2.0.0-rc.1", Forecast::never, ""},
    {"fleet", "v2.11.0", "2+up2.0.0", "1:deployed:3+up3.0.0", Forecast::never, "rancher-will-not-upgrade"},
    {"fleet", "v2.11.0", "2+up2.0.0", "1:deployed:1+up1.0.0 2:pending-upgrade:2+up2.0.0", Forecast::never, ""},
    {"fleet", "v2.11.0", "2+up2.0.0", "1:deployed:1+up1.0.0 2:failed:2+up2.0.0", Forecast::held_up, "rancher-will-not-upgrade"},
    {"fleet", "v2.11.0", "1+up1.0.0", "1:deployed:1+up1.0.0", Forecast::never, ""},
    {"fleet", "v2.10.1", "1+up1.0.0", "1:deployed:1+up1.0.0", Forecast::unknown, "rancher-not-ready"},
    {"rancher-webhook", "v2.11.0", "2+up2.0.0", "1:deployed:2+up2.0.0-rc.1", Forecast::never, ""},
    {"rancher-webhook", "v2.11.1", "2+up2.0.0", "1:deployed:2+up2.0.0-rc.1", Forecast::will_fix, "rancher-will-upgrade"},
    {"rancher-webhook", "v2.11.0", "2+up2.0.0", "1:deployed:3+up3.0.0", Forecast::will_fix, "rancher-will-upgrade"},
  };
  // clang-format on
  for (const auto& row : rows) {
    const rancher::SystemChart& chart = *rancher::chart_named(row.chart);
    const Target target = make_target(chart.id().ns, row.chart, "2+up2.0.0");
    const rancher::Pin pin{"setting", chartcache::Version::parse(row.pin), chart.is_minimum};
    const RancherView view{{row.rancher, {{chart.id(), pin}}},
                           row.rancher == std::string("v2.11.1") ? row.rancher : "v2.11.0"};
    const Release release = release_with(row.history, chart.id());
    EXPECT_EQ(view.forecast(target, release), row.forecast) << row.chart << " " << row.history;
    EXPECT_EQ(ids_of(view.forecast_findings(target, release)), row.findings)
        << row.chart << " " << row.history;
  }
}

} // namespace
} // namespace reconcile

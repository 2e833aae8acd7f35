#pragma once

#include "reconcile/gateway/idle_writes.hpp"
#include "reconcile/gateway/records.hpp"

namespace reconcile {

// All that the gateway of a real run knows.
struct RunPlan {
  RecordView records;
  RunLimits limits;
  IdleWrites idle_writes;
};

// For its way to the keeper. Nothing stores this form.
io::Value to_value(const RunPlan& plan);
RunPlan run_plan_from(const io::Value& value);

} // namespace reconcile

#pragma once

#include "reconcile/apply/release_run.hpp"

namespace reconcile {

// The steps that change Helm's records. Each write holds only if the record is as it was read.

void set_status(ReleaseRun& run, int number, Status status, const std::string& description = {});
void mark_run(ReleaseRun& run, const Step& step);
void copy_record(ReleaseRun& run, const Step& step);
void close_working_copy(ReleaseRun& run, const Step& step);
void remove_working_copy(ReleaseRun& run, const Step& step);
void forget_records(ReleaseRun& run);

} // namespace reconcile

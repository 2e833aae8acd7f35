#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "reconcile/model/finding_id.hpp"
#include "reconcile/model/manifest.hpp"
#include "reconcile/model/webhook.hpp"

namespace reconcile {

struct ApiRead {
  std::string target; // The path and the query.
  std::string accept = "application/json";
  bool is_small = false; // One object or one page of ours. Helm reads a whole list at once.

  friend auto operator<=>(const ApiRead& a, const ApiRead& b) {
    return std::tie(a.target, a.accept) <=> std::tie(b.target, b.accept);
  }
  friend bool operator==(const ApiRead& a, const ApiRead& b) { return (a <=> b) == 0; }
};

// One of Helm's, so that it can be tried again.
struct ApiWrite {
  std::string method;
  std::string dry_run_target;
  std::string content_type;
  std::string body;
};

// The API server's answer to the dry run of a write.
struct RejectedWrite {
  ObjectKey key;
  long status = 0;
  std::string message;
  std::optional<WebhookEntry> webhook; // The one that did not answer.
  bool is_deletion = false;
  ApiWrite request;                        // Empty for a hook.
  std::optional<ObjectKey> address_holder; // The Service that has its cluster IP or node port.
};

// What a step would do, by the real Helm and the real API server. Its texts may hold secrets.
struct Rehearsal {
  Objects stored;      // Each object that is written, as the server would store it.
  Objects prepared;    // What an install makes before its record: `crds/`, and its namespace.
  Objects overwritten; // Those of them that exist already, as they are now.
  Objects deleted;     // As Helm finds them.
  std::vector<RejectedWrite> rejected;
  std::optional<RejectedWrite> rejected_record;
  Objects stored_earlier;     // By the Helm steps before this one.
  Objects secrets_read;       // By Helm or by the chart, other than its records.
  std::vector<ApiRead> reads; // In Helm's order. Those of objects have their repeats.
  io::Value record;           // What an upgrade would record; null if Helm stops.
  std::string output;         // What Helm prints for a rollback or an uninstall.
  std::string error;          // Why Helm stops. Then the objects above are only a part.
};

} // namespace reconcile

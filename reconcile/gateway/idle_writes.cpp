#include "reconcile/gateway/idle_writes.hpp"

#include "chartcache/chart/digest.hpp"

namespace reconcile {
namespace {

std::string digest_of_write(const std::string& target, std::string_view body,
                            std::string_view live) {
  using chartcache::Sha256;
  return Sha256::of(Sha256::of(body).hex() + Sha256::of(live).hex() + target).hex();
}

} // namespace

void IdleWrites::note(const std::string& target, std::string_view body, std::string_view live,
                      const io::HttpResponse& answer) {
  // Helm prints a warning, so it has to get it.
  if (answer.status == 200 && answer.body == live && answer.header("warning").empty())
    digests.insert(digest_of_write(target, body, live));
}

bool IdleWrites::has(const std::string& target, std::string_view body,
                     std::string_view live) const {
  return !digests.empty() && digests.contains(digest_of_write(target, body, live));
}

} // namespace reconcile

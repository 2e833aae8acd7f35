#include "reconcile/model/secret_data.hpp"

#include "chartcache/base/base64.hpp"
#include "chartcache/base/error.hpp"

namespace reconcile {

std::map<std::string, std::string> secret_data(const io::Value& secret) {
  std::map<std::string, std::string> data;
  for (const auto& [key, value] : io::leaves_of(secret["data"])) {
    try {
      data[key] = io::decode_base64(value->text());
    } catch (const io::Error&) {
      data[key] = value->text(); // The chart forgot b64enc.
    }
  }
  for (const auto& [key, value] : io::leaves_of(secret["stringData"])) data[key] = value->text();
  std::erase_if(data,
                [](const auto& entry) { return entry.first.empty() && entry.second.empty(); });
  return data;
}

} // namespace reconcile

#pragma once

#include <memory>

namespace io {

template <auto Release>
struct ReleaseWith {
  template <class Handle>
  void operator()(Handle* handle) const noexcept {
    Release(handle);
  }
};

// Owns a C handle, as in Owned<CURL, curl_easy_cleanup>.
template <class Handle, auto Release>
using Owned = std::unique_ptr<Handle, ReleaseWith<Release>>;

} // namespace io

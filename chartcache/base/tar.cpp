#include "chartcache/base/tar.hpp"

#include <exception>

#include <archive.h>
#include <archive_entry.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/owned.hpp"

namespace io {
namespace {

struct Supply {
  const ChunkReader* next_chunk;
  std::exception_ptr thrown;
};

la_ssize_t supply_chunk(archive* /*reader*/, void* state, const void** data) noexcept {
  auto& supply = *static_cast<Supply*>(state);
  try {
    const std::string_view chunk = (*supply.next_chunk)();
    *data = chunk.data();
    return static_cast<la_ssize_t>(chunk.size());
  } catch (...) {
    supply.thrown = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

TarEntry::Kind kind_of(archive_entry* entry) {
  if (archive_entry_hardlink(entry) != nullptr) return TarEntry::Kind::other;
  if (archive_entry_filetype(entry) == AE_IFDIR) return TarEntry::Kind::folder;
  return archive_entry_filetype(entry) == AE_IFREG ? TarEntry::Kind::file : TarEntry::Kind::other;
}

} // namespace

void read_tar(const ChunkReader& next_chunk, const std::function<void(const TarEntry&)>& visit) {
  Supply supply{.next_chunk = &next_chunk};
  // No filter is enabled: some of libarchive's start other programs.
  const Owned<archive, archive_read_free> reader(archive_read_new());
  if (!reader) throw std::bad_alloc();
  const auto check = [&](bool fine) {
    if (supply.thrown) std::rethrow_exception(supply.thrown);
    if (fine) return;
    const char* cause = archive_error_string(reader.get());
    throw Error(Fault::input,
                std::string("damaged tar data: ") + (cause == nullptr ? "cut short" : cause));
  };
  archive_read_support_format_tar(reader.get());
  check(archive_read_open(reader.get(), &supply, nullptr, supply_chunk, nullptr) == ARCHIVE_OK);

  archive_entry* entry = nullptr; // The reader owns it.
  for (int result = 0; (result = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    // A name that is not ASCII causes a warning in the C locale, and arrives as it is.
    check(result >= ARCHIVE_WARN && archive_entry_pathname(entry) != nullptr);
    const auto size = static_cast<std::size_t>(archive_entry_size(entry));
    const auto content = [&] {
      std::string bytes(size, '\0');
      check(archive_read_data(reader.get(), bytes.data(), size) == static_cast<la_ssize_t>(size));
      return bytes;
    };
    visit({archive_entry_pathname(entry), kind_of(entry), size, content});
  }
  check(true);
  while (!next_chunk().empty()) {}
}

std::string write_tar(const std::map<std::string, std::string>& files) {
  constexpr std::size_t room_for_headers = 16384;
  std::size_t capacity = room_for_headers;
  for (const auto& [path, content] : files) capacity += room_for_headers + content.size();
  std::string bytes(capacity, '\0');
  std::size_t used = 0;

  const Owned<archive, archive_write_free> writer(archive_write_new());
  const auto check = [](bool fine) {
    if (!fine) throw Error(Fault::system, "libarchive cannot write a tar archive");
  };
  check(writer && archive_write_set_format_pax_restricted(writer.get()) == ARCHIVE_OK);
  check(archive_write_open_memory(writer.get(), bytes.data(), capacity, &used) == ARCHIVE_OK);
  for (const auto& [path, content] : files) {
    const Owned<archive_entry, archive_entry_free> entry(archive_entry_new());
    const auto size = static_cast<la_ssize_t>(content.size());
    check(entry != nullptr);
    archive_entry_set_pathname(entry.get(), path.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), size);
    check(archive_write_header(writer.get(), entry.get()) == ARCHIVE_OK);
    check(archive_write_data(writer.get(), content.data(), content.size()) == size);
  }
  check(archive_write_close(writer.get()) == ARCHIVE_OK);
  return bytes.substr(0, used);
}

} // namespace io

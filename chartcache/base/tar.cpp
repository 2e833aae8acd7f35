#include "chartcache/base/tar.hpp"

#include <archive.h>
#include <archive_entry.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/owned.hpp"

namespace io {

void read_tar(const ChunkReader& next_chunk, const std::function<void(const TarEntry&)>& visit) {
  ArchiveReader reader(ArchiveFormat::tar, [&] { return next_chunk(); });
  while (const auto entry = reader.next()) {
    const auto content = [&] {
      std::string bytes(entry->size, '\0');
      bytes.resize(reader.read(bytes).size());
      return bytes;
    };
    visit({*entry, content});
  }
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

#include "chartcache/base/archive_reader.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/owned.hpp"
#include "chartcache/base/text.hpp"

namespace io {
namespace {

ArchiveEntry::Kind kind_of(archive_entry* entry) {
  using enum ArchiveEntry::Kind;
  if (archive_entry_hardlink(entry) != nullptr) return other;
  if (archive_entry_filetype(entry) == AE_IFDIR) return folder;
  return archive_entry_filetype(entry) == AE_IFREG ? file : other;
}

} // namespace

std::optional<ArchiveFormat> archive_format_of(std::string_view start) {
  using namespace std::string_view_literals;
  constexpr std::size_t tar_magic_at = 257;
  if (start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06")) return ArchiveFormat::zip;
  const std::string_view magic = start.substr(std::min(tar_magic_at, start.size()));
  if (magic.starts_with("ustar\0"sv) || magic.starts_with("ustar  \0"sv)) return ArchiveFormat::tar;
  return std::nullopt;
}

// No filter is enabled: some of libarchive's start other programs.
struct ArchiveReader::State {
  State(ArchiveFormat its_format, ChunkReader its_bytes)
      : format(its_format), bytes(std::move(its_bytes)) {
    if (!reader) throw std::bad_alloc();
  }

  static la_ssize_t supply(archive* /*reader*/, void* self, const void** data) noexcept {
    auto& state = *static_cast<State*>(self);
    try {
      const std::string_view chunk = state.bytes();
      *data = chunk.data();
      return static_cast<la_ssize_t>(chunk.size());
    } catch (...) {
      state.thrown = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  void check(bool fine) {
    if (fine && !thrown) return;
    broken = true;
    if (thrown) std::rethrow_exception(thrown);
    const char* cause = archive_error_string(reader.get());
    fail(cause == nullptr ? "it is cut short" : trim(cause));
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(Fault::input, fmt::format("damaged {} data: {}",
                                          format == ArchiveFormat::zip ? "zip" : "tar", cause));
  }

  ArchiveFormat format;
  ChunkReader bytes;
  Owned<archive, archive_read_free> reader{archive_read_new()};
  std::exception_ptr thrown;
  bool broken = false;
  bool entry_ended = false;
};

ArchiveReader::ArchiveReader(ArchiveFormat format, ChunkReader bytes)
    : state_(std::make_unique<State>(format, std::move(bytes))) {
  archive* reader = state_->reader.get();
  if (format == ArchiveFormat::zip) {
    archive_read_support_format_zip_streamable(reader);
  } else {
    archive_read_support_format_tar(reader);
  }
  state_->check(archive_read_open(reader, state_.get(), nullptr, State::supply, nullptr) ==
                ARCHIVE_OK);
}

ArchiveReader::ArchiveReader(const Path& zip)
    : state_(std::make_unique<State>(ArchiveFormat::zip, nullptr)) {
  constexpr std::size_t block_size = 65536;
  archive_read_support_format_zip_seekable(state_->reader.get());
  if (archive_read_open_filename(state_->reader.get(), zip.c_str(), block_size) != ARCHIVE_OK)
    state_->fail("it is cut short, or is one piece of a split archive");
}

ArchiveReader::~ArchiveReader() = default;

std::optional<ArchiveEntry> ArchiveReader::next() {
  archive_entry* entry = nullptr; // The reader owns it.
  const int result = archive_read_next_header(state_->reader.get(), &entry);
  // A name that is not ASCII causes a warning in the C locale. A tar's arrives as it is.
  state_->check(result >= ARCHIVE_WARN);
  if (result == ARCHIVE_EOF) return std::nullopt;
  const char* path = archive_entry_pathname(entry);
  state_->check(path != nullptr || state_->format == ArchiveFormat::zip);
  state_->entry_ended = false;
  return ArchiveEntry{path == nullptr ? "(a name that is not ASCII)" : path, kind_of(entry),
                      static_cast<std::size_t>(archive_entry_size(entry))};
}

std::string_view ArchiveReader::read(std::string& buffer) {
  std::size_t size = 0;
  while (size < buffer.size() && !state_->entry_ended) {
    const la_ssize_t count =
        archive_read_data(state_->reader.get(), &buffer[size], buffer.size() - size);
    state_->check(count >= 0);
    state_->entry_ended = count == 0;
    size += static_cast<std::size_t>(count);
  }
  return {buffer.data(), size};
}

bool ArchiveReader::is_broken() const { return state_->broken; }

} // namespace io

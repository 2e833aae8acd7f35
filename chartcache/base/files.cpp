#include "chartcache/base/files.hpp"

#include <array>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "chartcache/base/archive_reader.hpp"
#include "chartcache/base/gzip.hpp"
#include "chartcache/base/signals.hpp"
#include "chartcache/base/text.hpp"

namespace io {
namespace {

constexpr std::size_t unpacked_chunk_size = 65536;

// An error that names its file already.
class Named : public Error {
 public:
  Named(const Error& error, bool is_limit) : Error(error), is_limit_(is_limit) {}
  bool ends_the_visit() const { return is_limit_ || fault() == Fault::interrupted; }

 private:
  bool is_limit_;
};

// Read as they are, these would seem to be a file with nothing in it.
void refuse_other_packing(std::string_view start) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> packings{
      {{"\xFD\x37zXZ", "xz"},
       {"\x28\xB5\x2F\xFD", "zstd"},
       {"BZh91AY", "bzip2"},
       {"7z\xBC\xAF", "7z"},
       {"Rar!\x1A", "rar"},
       {"PK\x07\x08", "zip -s"}}};
  for (const auto& [magic, program] : packings) {
    if (!start.starts_with(magic)) continue;
    throw Error(Fault::input,
                fmt::format("it is packed with {}; only zip, tar and gzip are read", program),
                "Unpack it first, and give the file or folder that comes out.");
  }
}

std::string joined(const std::string& path, std::string_view name) {
  while (name.starts_with("./")) name.remove_prefix(2);
  return path.empty() ? std::string(name) : fmt::format("{}/{}", path, name);
}

class Walk {
 public:
  Walk(std::string input, const FileVisitor& visitor, const UnpackLimits& limits)
      : input_(std::move(input)), visitor_(&visitor), limits_(limits) {}

  void on_disk(const Path& file, const std::string& path) {
    if (is_folder(file)) return folder(file, path);
    const ChunkReader content = file_chunks(file);
    naming(path, [&] { unpack(content, path, 0, is_file(file) ? &file : nullptr); });
  }

  void stream(const ChunkReader& content) {
    naming("", [&] { unpack(content, "", 0); });
  }

 private:
  // NOLINTBEGIN(misc-no-recursion): the limits and the depth of folders bound it.
  void folder(const Path& place, const std::string& path) {
    for (const Path& child : list_folder(place)) {
      const std::string inner = joined(path, child.filename().native());
      naming("", [&] { count_entry(); });
      std::error_code ignored;
      const bool wanted = is_folder(child) ? !std::filesystem::is_symlink(child, ignored)
                                           : is_file(child) && visitor_->wants(inner);
      if (wanted) tolerating([&] { on_disk(child, inner); }, nullptr);
    }
  }

  void unpack(const ChunkReader& rest, const std::string& path, std::size_t layers,
              const Path* file = nullptr) {
    if (layers > limits_.layers)
      throw TooLarge(fmt::format("it is packed more than {} layers deep", limits_.layers));
    std::string_view first = rest();
    const ChunkReader content = [&] { return first.empty() ? rest() : std::exchange(first, {}); };
    const auto format = archive_format_of(first);
    if (is_gzip(first)) {
      unpack(counting(gunzip(content, SIZE_MAX)), path, layers + 1);
    } else if (format == ArchiveFormat::zip && file != nullptr) {
      ArchiveReader zip(*file);
      entries(zip, path, layers + 1);
    } else if (format) {
      ArchiveReader archive(*format, content);
      entries(archive, path, layers + 1);
      while (!content().empty()) {} // A gzip around it has its checksum at the end.
    } else {
      if (path.empty()) refuse_other_packing(first);
      visitor_->read(path, layers == 0 ? content : as_one_file(content));
    }
  }

  void entries(ArchiveReader& archive, const std::string& path, std::size_t layers) {
    std::string buffer(unpacked_chunk_size, '\0');
    const ChunkReader content = counting([&] { return archive.read(buffer); });
    while (const auto entry = archive.next()) {
      count_entry();
      const std::string inner = joined(path, entry->path);
      if (entry->kind != ArchiveEntry::Kind::file || !visitor_->wants(inner)) continue;
      const auto visit = [&] {
        check_file_size(entry->size);
        unpack(content, inner, layers);
      };
      tolerating([&] { naming(inner, visit); }, &archive);
    }
  }

  template <class Work>
  void naming(const std::string& path, const Work& work) const {
    const auto named = [&](const Error& error, const std::string& remedy) {
      return with_context(error, name_of_file(input_, path), remedy);
    };
    try {
      work();
    } catch (const Named&) {
      throw;
    } catch (const TooLarge& error) {
      throw Named(named(error, "Unpack the part that you need, and give that."), true);
    } catch (const Error& error) {
      if (error.fault() == Fault::interrupted) throw Named(error, false);
      throw Named(named(error, "Get a whole copy of it."), false);
    }
  }

  template <class Work>
  void tolerating(const Work& work, const ArchiveReader* holder) const {
    try {
      work();
    } catch (const Error& error) {
      const auto* named = dynamic_cast<const Named*>(&error);
      if (!visitor_->on_damage || (named != nullptr && named->ends_the_visit()) ||
          (holder != nullptr && holder->is_broken())) {
        throw;
      }
      visitor_->on_damage(error);
    }
  }
  // NOLINTEND(misc-no-recursion)

  void count_entry() {
    throw_if_stop_requested();
    if (++entries_ > limits_.entries)
      throw TooLarge(fmt::format("it has more than {} entries", limits_.entries));
  }

  void check_file_size(std::size_t size) const {
    if (size > limits_.file_size)
      throw TooLarge("it unpacks to more than " + format_size(limits_.file_size));
  }

  ChunkReader counting(ChunkReader unpacked) {
    return [this, next = std::move(unpacked)] {
      throw_if_stop_requested();
      const std::string_view chunk = next();
      unpacked_ += chunk.size();
      if (unpacked_ <= limits_.total_size) return chunk;
      throw TooLarge("the input unpacks to more than " + format_size(limits_.total_size));
    };
  }

  ChunkReader as_one_file(const ChunkReader& content) const {
    return [this, &content, size = std::size_t{0}]() mutable {
      const std::string_view chunk = content();
      check_file_size(size += chunk.size());
      return chunk;
    };
  }

  std::string input_;
  const FileVisitor* visitor_;
  UnpackLimits limits_;
  std::size_t entries_ = 0;
  std::size_t unpacked_ = 0;
};

} // namespace

void visit_files(const std::string& input, const FileVisitor& visitor, const UnpackLimits& limits) {
  if (input == "-") return visit_files(input, input_chunks(input), visitor, limits);
  Walk(input, visitor, limits).on_disk(input, "");
}

void visit_files(const std::string& name, const ChunkReader& content, const FileVisitor& visitor,
                 const UnpackLimits& limits) {
  Walk(name, visitor, limits).stream(content);
}

std::string name_of_file(const std::string& input, const std::string& path) {
  if (path.empty()) return name_of_input(input);
  return name_of_input(input) + (input.ends_with('/') ? "" : "/") + path;
}

} // namespace io

#include "chartcache/base/gzip.hpp"

#include <memory>

#define ZLIB_CONST
#include <zlib.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/owned.hpp"
#include "chartcache/base/text.hpp"

namespace io {
namespace {

constexpr int gzip_framing = 16 + MAX_WBITS;
constexpr Bytef first_byte_of_member = 0x1F;

void set_input(z_stream& stream, std::string_view bytes) {
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
}

void set_output(z_stream& stream, std::string& buffer) {
  stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
  stream.avail_out = static_cast<uInt>(buffer.size());
}

class Unpacker {
 public:
  Unpacker(ChunkReader packed, std::size_t limit) : packed_(std::move(packed)), limit_(limit) {
    if (inflateInit2(&stream_, gzip_framing) != Z_OK) throw std::bad_alloc();
  }
  ~Unpacker() { inflateEnd(&stream_); }
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;

  std::string_view next() {
    set_output(stream_, buffer_);
    while (!finished_ && stream_.avail_out > 0) advance();
    const std::size_t count = buffer_.size() - stream_.avail_out;
    if (count == 0 && !damage_.empty()) throw Error(Fault::input, "damaged gzip data: " + damage_);
    unpacked_ += count;
    if (unpacked_ > limit_) throw TooLarge("unpacks to more than " + format_size(limit_));
    return {buffer_.data(), count};
  }

 private:
  bool has_input() {
    if (stream_.avail_in == 0) set_input(stream_, packed_());
    return stream_.avail_in > 0;
  }

  void advance() {
    has_input(); // Without any, zlib still gives what it holds back.
    const int result = inflate(&stream_, Z_NO_FLUSH);
    if (result == Z_STREAM_END) {
      // Helm reads on into a further gzip member, so that must be seen here too.
      finished_ = !has_input() || *stream_.next_in != first_byte_of_member;
      inflateReset(&stream_);
    } else if (result != Z_OK) {
      damage_ = stream_.msg == nullptr ? "it is cut short" : stream_.msg;
      finished_ = true;
    }
  }

  z_stream stream_{};
  ChunkReader packed_;
  std::string buffer_ = std::string(65536, '\0');
  std::string damage_;
  std::size_t limit_;
  std::size_t unpacked_ = 0;
  bool finished_ = false;
};

} // namespace

ChunkReader gunzip(ChunkReader packed, std::size_t limit) {
  return [unpacker = std::make_shared<Unpacker>(std::move(packed), limit)] {
    return unpacker->next();
  };
}

std::string gunzip(std::string_view packed, std::size_t limit) {
  const ChunkReader chunks = gunzip(in_one_chunk(packed), limit);
  std::string bytes;
  for (auto chunk = chunks(); !chunk.empty(); chunk = chunks()) bytes += chunk;
  return bytes;
}

std::string gzip(std::string_view bytes) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, gzip_framing, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const Owned<z_stream, deflateEnd> owner(&stream);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  set_input(stream, bytes);
  set_output(stream, packed);
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) throw Error(Fault::system, "cannot compress");
  packed.resize(stream.total_out);
  return packed;
}

} // namespace io

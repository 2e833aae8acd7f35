#include "chartcache/io/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include "chartcache/io/error.hpp"
#include "chartcache/io/owned.hpp"
#include "chartcache/io/text.hpp"

namespace io {
namespace {

constexpr int gzip_framing = 16 + MAX_WBITS;

void set_input(z_stream& stream, std::string_view bytes) {
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
}

void set_output(z_stream& stream, std::string& buffer) {
  stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
  stream.avail_out = static_cast<uInt>(buffer.size());
}

} // namespace

GzipReader::GzipReader(std::string_view packed, std::size_t limit)
    : stream_(std::make_unique<z_stream>()), buffer_(65536, '\0'), limit_(limit) {
  if (inflateInit2(stream_.get(), gzip_framing) != Z_OK) throw std::bad_alloc();
  set_input(*stream_, packed);
}

GzipReader::~GzipReader() { inflateEnd(stream_.get()); }

std::string_view GzipReader::next() {
  set_output(*stream_, buffer_);
  while (!finished_ && stream_->avail_out > 0) {
    const int result = inflate(stream_.get(), Z_NO_FLUSH);
    if (result == Z_STREAM_END) {
      // Helm reads on into a further gzip member, so that must be seen here too.
      finished_ = !is_gzip({reinterpret_cast<const char*>(stream_->next_in), stream_->avail_in});
      inflateReset(stream_.get());
    } else if (result != Z_OK) {
      const char* cause = stream_->msg == nullptr ? "it is cut short" : stream_->msg;
      throw Error(Fault::input, std::string("damaged gzip data: ") + cause);
    }
  }
  const std::size_t count = buffer_.size() - stream_->avail_out;
  unpacked_ += count;
  if (unpacked_ > limit_) throw Error(Fault::input, "unpacks to more than " + format_size(limit_));
  return {buffer_.data(), count};
}

std::string gunzip(std::string_view packed, std::size_t limit) {
  GzipReader reader(packed, limit);
  std::string bytes;
  for (auto piece = reader.next(); !piece.empty(); piece = reader.next()) bytes += piece;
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

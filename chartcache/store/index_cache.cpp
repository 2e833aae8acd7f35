#include "chartcache/store/index_cache.hpp"

#include "chartcache/base/json.hpp"

namespace chartcache {

CachedIndex::CachedIndex(CacheLayout layout, const std::string& repository)
    : layout_(std::move(layout)),
      path_(layout_.indexes() / (Sha256::of(repository).hex() + ".yaml")),
      validators_path_(io::Path(path_).replace_extension(".json")) {}

std::optional<Validators> CachedIndex::validators() const {
  try {
    const io::Value json = io::parse_json(io::read_file(validators_path_, io::mebibytes(1)));
    // The digest also shows when two processes each won one of the two files.
    if (json["sha256"].text() != Sha256::of_file(path_).hex()) return std::nullopt;
    return Validators{json["etag"].text(), json["lastModified"].text()};
  } catch (const io::Error&) {
    return std::nullopt;
  }
}

void CachedIndex::replace(io::StagedFile& index, const Validators& validators) const {
  io::StagedFile staged(layout_.staging());
  staged.write(io::to_indented_json(io::Value::map({
      {"format", 1},
      {"sha256", Sha256::of_file(index.path()).hex()},
      {"etag", validators.etag},
      {"lastModified", validators.last_modified},
  })));
  index.publish_as(path_);
  staged.publish_as(validators_path_);
}

} // namespace chartcache

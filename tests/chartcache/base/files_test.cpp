#include "chartcache/base/files.hpp"

#include <filesystem>
#include <map>
#include <string>

#include <archive.h>
#include <archive_entry.h>
#include <gmock/gmock.h>

#include "chartcache/base/gzip.hpp"
#include "chartcache/base/owned.hpp"
#include "chartcache/base/tar.hpp"
#include "tests/support.hpp"

namespace {

using Files = std::map<std::string, std::string>;
using testing::ElementsAre;
using testing::HasSubstr;

std::string zip(const Files& files) {
  std::string bytes(io::mebibytes(1), '\0');
  std::size_t used = 0;
  const io::Owned<archive, archive_write_free> writer(archive_write_new());
  archive_write_set_format_zip(writer.get());
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  archive_write_open_memory(writer.get(), bytes.data(), bytes.size(), &used);
  for (const auto& [path, content] : files) {
    const io::Owned<archive_entry, archive_entry_free> entry(archive_entry_new());
    archive_entry_set_pathname(entry.get(), path.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_write_header(writer.get(), entry.get());
    archive_write_data(writer.get(), content.data(), content.size());
  }
  archive_write_close(writer.get());
  return bytes.substr(0, used);
}

// Numbers pack badly enough that a cut falls inside them.
std::string long_text() {
  std::string text;
  for (int i = 0; i < 30000; ++i) text += std::to_string(i * 7919) + '\n';
  return text;
}

std::string cut(const std::string& bytes) { return bytes.substr(0, bytes.size() / 2); }

class VisitFiles : public testing::Test {
 protected:
  Files visit(const io::Path& input) {
    Files files;
    visitor.read = [&](const std::string& path, const io::ChunkReader& content) {
      std::string text;
      for (auto chunk = content(); !chunk.empty(); chunk = content()) text += chunk;
      files[path] = text;
    };
    io::visit_files(input, visitor, limits);
    return files;
  }

  Files visit_bytes(const std::string& bytes) { return visit(scratch.write("input", bytes)); }

  testing::AssertionResult refuses(const std::string& bytes, const std::string& why) {
    return fails_with(why, [&] { visit_bytes(bytes); });
  }

  Scratch scratch;
  io::FileVisitor visitor;
  io::UnpackLimits limits;
};

TEST_F(VisitFiles, GivesOneFileNoPath) {
  EXPECT_EQ(visit_bytes("text"), (Files{{"", "text"}}));
  EXPECT_EQ(visit_bytes(io::gzip("te") + io::gzip("xt")), (Files{{"", "text"}}));
}

TEST_F(VisitFiles, ReadsEveryKindOfArchiveAlike) {
  const Files files{{"a/b.log", long_text()}, {"c", "short"}, {"empty", ""}};
  EXPECT_EQ(visit_bytes(zip(files)), files);
  EXPECT_EQ(visit_bytes(io::gzip(zip(files))), files);
  EXPECT_EQ(visit_bytes(io::write_tar(files)), files);
  EXPECT_EQ(visit_bytes(io::gzip(io::write_tar(files))), files);
}

TEST_F(VisitFiles, GoesThroughFoldersAndInnerArchives) {
  scratch.write("top/bundle.zip", zip({{"nodes/a.zip", zip({{"k.log.gz", io::gzip("deep")}})}}));
  scratch.write("top/sub/plain", "plain");
  std::filesystem::create_directory_symlink(scratch.path(), scratch.path() / "top/loop");
  EXPECT_EQ(visit(scratch.path() / "top"),
            (Files{{"bundle.zip/nodes/a.zip/k.log.gz", "deep"}, {"sub/plain", "plain"}}));
}

TEST_F(VisitFiles, DoesNotOpenWhatIsNotWanted) {
  visitor.wants = [](const std::string& path) { return path == "b"; };
  EXPECT_EQ(visit_bytes(zip({{"a.gz", cut(io::gzip(long_text()))}, {"b", "b"}})),
            (Files{{"b", "b"}}));
}

TEST_F(VisitFiles, RefusesACutOrForeignArchive) {
  const Files files{{"a", long_text()}};
  EXPECT_TRUE(refuses(cut(zip(files)), "input: damaged zip data: it is cut short"));
  EXPECT_TRUE(refuses(io::gzip(cut(zip(files))), "input/a: damaged zip data"));
  EXPECT_TRUE(refuses(cut(io::write_tar(files)), "input/a: damaged tar data"));
  EXPECT_TRUE(refuses(cut(io::gzip(io::write_tar(files))), "damaged gzip data"));
  EXPECT_TRUE(refuses("\xFD\x37zXZ...", "packed with xz"));
}

TEST_F(VisitFiles, GoesOnPastADamagedInnerFileOnlyIfAsked) {
  const std::string bundle = zip({{"a.zip", cut(zip({{"x", long_text()}}))}, {"b", "b"}});
  EXPECT_TRUE(refuses(bundle, "input/a.zip/x: damaged zip data"));
  io::Strings told;
  visitor.on_damage = [&](const io::Error& error) { told.emplace_back(error.what()); };
  EXPECT_EQ(visit_bytes(bundle), (Files{{"b", "b"}}));
  EXPECT_THAT(told, ElementsAre(HasSubstr("input/a.zip/x")));
}

TEST_F(VisitFiles, StopsAtEachLimit) {
  limits = {.file_size = 1000, .total_size = 2500, .entries = 4, .layers = 2};
  visitor.on_damage = [](const io::Error& error) { ADD_FAILURE() << error.what(); };
  const std::string full(1000, 'x');
  EXPECT_EQ(visit_bytes(zip({{"a", io::gzip(full)}, {"b", full}, {"c", ""}, {"d", ""}})).size(), 4);
  EXPECT_TRUE(refuses(zip({{"a", full + 'x'}}), "input/a: it unpacks to more than"));
  EXPECT_TRUE(refuses(io::gzip(full + 'x'), "input: it unpacks to more than"));
  EXPECT_TRUE(refuses(zip({{"a", full}, {"b", full}, {"c", full}}), "the input unpacks to more"));
  EXPECT_TRUE(
      refuses(zip({{"a", ""}, {"b", ""}, {"c", ""}, {"d", ""}, {"e", ""}}), "more than 4 entries"));
  EXPECT_TRUE(refuses(zip({{"a", zip({{"b", io::gzip("")}})}}), "more than 2 layers"));
}

} // namespace

#include "chartcache/source/git.hpp"

#include <array>
#include <exception>
#include <fstream>

#include <git2/sys/transport.h>

#include "chartcache/base/durable.hpp"
#include "chartcache/base/owned.hpp"
#include "chartcache/source/remote.hpp"

namespace chartcache {
namespace {

constexpr std::size_t max_pack_size = io::mebibytes(4096);
constexpr std::string_view refs_path = "/info/refs";

// Git's smart protocol over HTTP: libgit2 writes a request, then reads the answer, and so on. It
// has one stream open at a time, so one object can be the transport and each stream in turn.
class Transport final : git_smart_subtransport, git_smart_subtransport_stream {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): it overlooks the braces below.
  Transport(const io::HttpPeer& peer, io::Path staging, io::Progress& progress)
      : git_smart_subtransport{begin, [](git_smart_subtransport*) { return 0; },
                               [](git_smart_subtransport*) {}},
        git_smart_subtransport_stream{this, give, take, [](git_smart_subtransport_stream*) {}},
        peer_(peer), address_(peer.url), staging_(std::move(staging)), client_(peer, progress),
        meter_(progress, "git") {}

  // For git_remote_callbacks::transport.
  static int install(git_transport** out, git_remote* remote, void* self) {
    git_smart_subtransport_definition definition{
        .callback =
            [](git_smart_subtransport** made, git_transport* /*owner*/, void* transport) {
              *made = static_cast<Transport*>(transport);
              return 0;
            },
        .rpc = 1,
        .param = self};
    return git_transport_smart(out, remote, &definition);
  }

  void rethrow() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }

 private:
  int guarded(auto work) noexcept {
    try {
      work();
      return 0;
    } catch (...) {
      thrown_ = std::current_exception();
      return GIT_EUSER;
    }
  }

  static int begin(git_smart_subtransport_stream** stream, git_smart_subtransport* transport,
                   const char* /*url*/, git_smart_service_t service) {
    auto& self = *static_cast<Transport*>(transport);
    *stream = &self;
    self.listing_refs_ = service == GIT_SERVICE_UPLOADPACK_LS;
    self.request_body_.clear();
    self.answer_.reset();
    return 0;
  }

  static int take(git_smart_subtransport_stream* stream, const char* data, std::size_t size) {
    auto& self = *static_cast<Transport*>(stream);
    return self.guarded([&] { self.request_body_.append(data, size); });
  }

  static int give(git_smart_subtransport_stream* stream, char* buffer, std::size_t size,
                  std::size_t* given) {
    auto& self = *static_cast<Transport*>(stream);
    return self.guarded([&] {
      std::ifstream& answer = self.answer_ ? *self.answer_ : self.answer_.emplace(self.exchange());
      answer.read(buffer, static_cast<std::streamsize>(size));
      *given = static_cast<std::size_t>(answer.gcount());
    });
  }

  // The spool is unlinked on return, and lives as long as the stream on it.
  std::ifstream exchange() {
    std::unique_ptr<io::StagedFile> spool;
    io::HttpRequest request{.url = address_,
                            .size_limit = max_pack_size,
                            .time_limit = std::chrono::hours(1),
                            .on_progress = std::cref(meter_)};
    request.open_sink = [&] {
      spool = std::make_unique<io::StagedFile>(staging_);
      return [&](std::string_view bytes) { spool->write(bytes); };
    };
    if (listing_refs_) {
      request.url.path += refs_path;
      request.url.query = "service=git-upload-pack";
      request.first_byte_timeout = peer_.first_byte_timeout;
    } else {
      request.url.path += "/git-upload-pack";
      request.method = "POST";
      request.headers = {"Content-Type: application/x-git-upload-pack-request"};
      request.body = request_body_;
    }
    const io::HttpResponse response = ask_repository(client_, request);
    if (!response.ok() && response.status != 404) throw repository_error(response);
    if (!response.header("content-type").starts_with("application/x-git-upload-pack")) {
      throw io::Error(io::Fault::input, "there is no git repository at that address",
                      "Check the address after git+.");
    }
    if (response.url.text() != request.url.text()) follow_move(response.url);
    return std::ifstream(spool->path(), std::ios::binary);
  }

  // As in git, the repository is where its refs were found. The credentials stay with the host that
  // they were given for, and so does the query.
  void follow_move(io::Url refs) {
    if (!refs.path.ends_with(refs_path)) return;
    refs.path.resize(refs.path.size() - refs_path.size());
    refs.query.clear();
    address_ = std::move(refs);
  }

  const io::HttpPeer& peer_;
  io::Url address_;
  io::Path staging_;
  io::HttpClient client_;
  Meter meter_;
  bool listing_refs_ = false;
  std::string request_body_;
  std::optional<std::ifstream> answer_;
  std::exception_ptr thrown_;
};

} // namespace

void fetch_remote(git_repository* repository, const io::HttpPeer& peer, const io::Path& staging,
                  io::Progress& progress) {
  Transport transport(peer, staging, progress);
  git_remote* made = nullptr;
  io::check_git(git_remote_create_anonymous(&made, repository, peer.url.display().c_str()));
  const io::Owned<git_remote, git_remote_free> remote(made);

  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): libgit2 fills it in next.
  git_fetch_options options{};
  io::check_git(git_fetch_options_init(&options, GIT_FETCH_OPTIONS_VERSION));
  options.callbacks.transport = Transport::install;
  options.callbacks.payload = &transport;
  options.update_fetchhead = 0;
  std::array<std::string, 3> texts{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*",
                                   std::string("+HEAD:") + remote_head};
  std::array pointers{texts[0].data(), texts[1].data(), texts[2].data()};
  const git_strarray refspecs{pointers.data(), pointers.size()};

  const int result = git_remote_fetch(remote.get(), &refspecs, &options, nullptr);
  transport.rethrow();
  io::check_git(result, io::Fault::connection);
}

} // namespace chartcache

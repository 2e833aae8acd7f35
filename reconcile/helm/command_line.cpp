#include "reconcile/helm/command_line.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "chartcache/base/error.hpp"

namespace reconcile {
namespace {

class LineParser {
 public:
  LineParser(const io::Strings& words, const std::vector<KnownFlag>& known)
      : words_(words), known_(known) {}

  CommandLine parse() {
    bool flags_have_ended = false;
    while (next_ < words_.size()) {
      const std::string& word = words_[next_++];
      if (flags_have_ended || word.size() < 2 || word.front() != '-') {
        line_.operands.push_back(word);
      } else if (word == "--") {
        flags_have_ended = true;
      } else if (word.starts_with("--")) {
        const std::string name = word.substr(0, word.find('='));
        add(find(name, &KnownFlag::name), word.substr(name.size()));
      } else {
        add_short_flags(word);
      }
    }
    return std::move(line_);
  }

 private:
  KnownFlag find(const std::string& name, std::string KnownFlag::* field) {
    const auto found = std::ranges::find(known_, name, field);
    if (found != known_.end()) return *found;
    line_.unknown.push_back(name);
    return {name};
  }

  bool is_number_next(std::string_view rest) const {
    if (rest.empty() && next_ < words_.size()) return io::parse_integer(words_[next_]).has_value();
    return io::parse_integer(rest.substr(rest.starts_with('=') ? 1 : 0)).has_value();
  }

  // As in -i, -if FILE, -fFILE and -f=FILE.
  void add_short_flags(const std::string& word) {
    for (std::size_t at = 1; at < word.size(); ++at) {
      const std::string rest = word.substr(at + 1);
      // With a number, -v is Helm's log level. Without one, it is our own.
      const KnownFlag flag = word[at] == 'v' && is_number_next(rest)
                                 ? KnownFlag{"--v", "-v", true}
                                 : find({'-', word[at]}, &KnownFlag::short_name);
      if (rest.empty() || rest.front() == '=') return add(flag, rest);
      if (flag.takes_value || flag.short_name.empty()) return add(flag, "=" + rest);
      add(flag, "");
    }
  }

  // `rest` is empty, or is an equals sign and the value.
  void add(const KnownFlag& known, const std::string& rest) {
    HelmFlag& flag = line_.flags.emplace_back(HelmFlag{known.name});
    if (!rest.empty()) {
      flag.value = rest.substr(1);
    } else if (known.takes_value) {
      if (next_ == words_.size())
        throw io::Error(io::Fault::usage, "flag needs an argument: " + known.name);
      flag.value = words_[next_++];
    }
  }

  const io::Strings& words_;
  const std::vector<KnownFlag>& known_;
  std::size_t next_ = 0;
  CommandLine line_;
};

} // namespace

std::vector<KnownFlag> flags_in_help(std::string_view help) {
  // As in "  -f, --values strings   text". With `--wait Strategy[=watcher]` the value is optional.
  static const RE2 entry(R"(  (?:(-\w), |    )(--[\w-]+)( \w+ )?.*)");
  std::vector<KnownFlag> flags;
  for (const auto& line :
       io::split(help.substr(std::min(help.find("\nFlags:"), help.size())), '\n')) {
    KnownFlag flag;
    std::string type;
    if (!RE2::FullMatch(line, entry, &flag.short_name, &flag.name, &type)) continue;
    flag.takes_value = !type.empty();
    flags.push_back(std::move(flag));
  }
  // Those of klog, which the help hides. Its switches need no entry.
  for (const char* name : {"--v", "--vmodule", "--log-dir", "--log-file", "--log-file-max-size",
                           "--log-backtrace-at", "--stderrthreshold", "--alsologtostderrthreshold"})
    flags.push_back({.name = name, .takes_value = true});
  return flags;
}

CommandLine parse_command_line(const io::Strings& words, const std::vector<KnownFlag>& known) {
  return LineParser(words, known).parse();
}

} // namespace reconcile

#include "reconcile/model/command.hpp"

#include <algorithm>
#include <utility>

namespace reconcile {
namespace {

Command run(const char* program, io::Strings arguments) {
  arguments.insert(arguments.begin(), program);
  return {std::move(arguments)};
}

} // namespace

Command kubectl_command(io::Strings arguments) { return run("kubectl", std::move(arguments)); }
Command helm_command(io::Strings arguments) { return run("helm", std::move(arguments)); }
Command own_command(io::Strings arguments) { return run(Command::own_name, std::move(arguments)); }
Command next_command(io::Strings arguments) {
  return {own_command(std::move(arguments)).words, true};
}

Fix::Fix(std::initializer_list<Line> lines) : lines_(lines) { std::erase(lines_, Line("")); }

bool Fix::has_command() const {
  return std::ranges::any_of(
      lines_, [](const Line& line) { return std::holds_alternative<Command>(line); });
}

std::string Fix::text(const CommandPrinter& write) const {
  io::Strings texts;
  for (const auto& line : lines_) {
    const auto* command = std::get_if<Command>(&line);
    texts.push_back(command == nullptr ? std::get<std::string>(line) : "  " + write(*command));
  }
  return io::join(texts, "\n");
}

const Command* Fix::first_own_command() const {
  for (const auto& line : lines_) {
    const auto* command = std::get_if<Command>(&line);
    if (command != nullptr && command->words.front() == Command::own_name) return command;
  }
  return nullptr;
}

void Fix::rewrite(const std::function<std::string(std::string_view)>& change) {
  for (auto& line : lines_) {
    if (auto* command = std::get_if<Command>(&line)) {
      for (auto& word : command->words) word = change(word);
    } else {
      line = change(std::get<std::string>(line));
    }
  }
}

Fix operator+(Fix a, const Fix& b) {
  a.lines_.insert(a.lines_.end(), b.lines_.begin(), b.lines_.end());
  return a;
}

} // namespace reconcile

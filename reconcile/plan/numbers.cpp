#include "reconcile/plan/value_checks.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/model/readings.hpp"

namespace reconcile {
namespace {

struct WholeNumber {
  std::string path; // As --set takes it.
  std::string digits;

  std::string assignment() const { return path + "=" + digits; }
  double real() const { return std::strtod(digits.c_str(), nullptr); }
  bool would_be_rounded() const { return fmt::format("{:.0f}", real()) != digits; }
};

std::string escaped_for_set(std::string key) {
  for (const std::string sign : {"\\", ".", ",", "=", "["})
    key = io::replace_all(key, sign, "\\" + sign);
  return key;
}

void collect_numbers(const io::Value& value, const std::string& path,
                     std::vector<WholeNumber>& numbers) {
  if (value.kind() == io::Value::Kind::number && io::parse_integer(value.text()))
    numbers.push_back({path, value.text()});
  for (const auto& [key, member] : value.members())
    collect_numbers(member, (path.empty() ? "" : path + ".") + escaped_for_set(key), numbers);
  for (std::size_t i = 0; i < value.items().size(); ++i)
    collect_numbers(value.items()[i], fmt::format("{}[{}]", path, i), numbers);
}

// All that the objects say, with a Secret's data decoded.
std::string all_text_of(const Objects& objects) {
  std::string text;
  for (const auto& [key, object] : objects) {
    for (const auto& [path, leaf] : io::leaves_of(object)) {
      text += leaf->text() + "\n";
      if (key.kind == "Secret") text += base64_decoded(Reading::of(leaf->text())).text;
    }
  }
  return text;
}

// As a template prints a double, or as `printf "%d"` complains of it.
std::string spelling_as_double(const WholeNumber& number) {
  if (std::abs(number.real()) < 1e6) return "%!d(float64=" + number.digits + ")";
  std::array<char, 32> text{};
  return {
      text.data(),
      std::to_chars(text.begin(), text.end(), number.real(), std::chars_format::scientific).ptr};
}

std::vector<WholeNumber> find_altered(const io::Value& values, const Objects& before,
                                      const Objects& after) {
  std::vector<WholeNumber> numbers;
  collect_numbers(values, {}, numbers);
  if (numbers.empty()) return numbers;
  const std::string old_text = all_text_of(before);
  const std::string new_text = all_text_of(after);
  std::erase_if(numbers, [&](const WholeNumber& number) {
    if (number.would_be_rounded()) return false;
    const std::string spelling = spelling_as_double(number);
    return !io::contains(new_text, spelling) || io::contains(old_text, spelling);
  });
  return numbers;
}

} // namespace

io::Strings altered_numbers(const io::Value& values, const Objects& before, const Objects& after) {
  io::Strings assignments;
  for (const auto& number : find_altered(values, before, after))
    assignments.push_back(number.assignment());
  return assignments;
}

Findings guard_numbers(const io::Value& values, const Objects& before, const Objects& after,
                       const io::Strings& exact) {
  io::Strings paths;

  for (const auto& number : find_altered(values, before, after)) {
    if (std::ranges::count(exact, number.assignment()) == 0) paths.push_back(number.path);
  }
  if (paths.empty()) return {};
  return {{.id = "number-altered",
           .message = "Helm would turn a whole number into a floating-point one, which rounds it "
                      "or prints it as 1e+06.",
           .evidence = "set in the values: " + io::printable_line(io::join(paths, ", ")),
           .fix = {"This keeps the number, and a script cannot:", next_command({"apply"})}}};
}

} // namespace reconcile

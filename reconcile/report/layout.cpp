#include "reconcile/report/layout.hpp"

#include <algorithm>
#include <utility>

#include "chartcache/base/unicode.hpp"

namespace reconcile {
namespace {

// A remark in parentheses is the first to move down, and then the whole cell.
std::string with_last_cell(const std::string& opening, const std::string& cell) {
  const auto fits = [&](const std::string& text) {
    return opening.size() + text.size() <= line_width;
  };
  if (fits(cell)) return opening + cell + '\n';
  const std::size_t remark = cell.find(" (");
  if (remark != std::string::npos && fits(cell.substr(0, remark))) {
    return opening + cell.substr(0, remark) + '\n' + std::string(opening.size() - 1, ' ') +
           cell.substr(remark) + '\n';
  }
  return std::string(io::trim(opening)) + '\n' + paragraph("  ", cell, "  ");
}

// The words, but a flag stays with what follows it, so that both can be copied from one line.
io::Strings pieces_of(const std::string& line) {
  constexpr std::size_t longest = line_width - 8;
  io::Strings pieces;
  bool follows_flag = false;
  for (const auto& word : io::words_of(line)) {
    if (follows_flag && pieces.back().size() + word.size() < longest) {
      pieces.back() += ' ' + word;
    } else {
      pieces.push_back(word);
    }
    follows_flag = word.starts_with("--") && !word.ends_with('.') && !word.ends_with(',');
  }
  return pieces;
}

} // namespace

std::string table(const std::vector<io::Strings>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += io::printable_line(row[i]);
      if (i + 1 < row.size()) text.append(widths[i] - row[i].size() + 2, ' ');
    }
    text += '\n';
  }
  return text;
}

std::string wrapped_table(const std::vector<io::Strings>& rows) {
  std::vector<io::Strings> openings = rows;
  for (auto& row : openings) row.back().clear();
  const io::Strings lines = io::split(table(openings), '\n');
  std::string text;
  for (std::size_t i = 0; i < rows.size(); ++i)
    text += with_last_cell(lines[i], io::printable_line(rows[i].back()));
  return text;
}

std::string paragraph(std::string_view opening, std::string_view text, std::string_view indent) {
  std::string wrapped;
  for (const auto& source_line : io::split(text, '\n')) {
    std::string line(std::exchange(opening, indent));
    bool has_words = false;
    for (const auto& word :
         source_line.starts_with(' ') ? io::Strings{source_line} : pieces_of(source_line)) {
      if (has_words && line.size() + 1 + word.size() > line_width) {
        wrapped += std::exchange(line, std::string(indent)) + '\n';
      } else if (has_words) {
        line += ' ';
      }
      line += word;
      has_words = true;
    }
    wrapped += (has_words ? line : "") + '\n';
  }
  return wrapped;
}

} // namespace reconcile

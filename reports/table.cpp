#include "reports/table.h"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

namespace opsweep {

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, ' ');
  // So are U+0080 to U+009F; and XML cannot hold U+FFFE and U+FFFF.
  for (size_t i = 0; i + 1 < text.size(); ++i) {
    if (text[i] == '\xC2' && static_cast<unsigned char>(text[i + 1]) < 0xA0) {
      text.replace(i, 2, " ");
    } else if (text[i] == '\xEF' && (text.compare(i + 1, 2, "\xBF\xBE") == 0 ||
                                     text.compare(i + 1, 2, "\xBF\xBF") == 0)) {
      text.replace(i, 3, " ");
    }
  }
  return text;
}

std::string escape_markdown(const std::string& text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (std::string_view("\\`*_[]<>|&~$").find(letter) != std::string_view::npos) {
      escaped += '\\';
    }
    escaped += letter;
  }
  return escaped;
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=,./:").find(letter) != std::string::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) {
    return text;
  }
  std::string quoted = "'";
  for (const char letter : text) {
    quoted += letter == '\'' ? std::string_view(R"('\'')") : std::string_view(&letter, 1);
  }
  return quoted + "'";
}

std::string Table::plain() const {
  std::vector<size_t> widths(rows.at(0).size());
  std::vector<bool> numeric(widths.size(), rows.size() > 1);
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], row[i].size());
      numeric[i] = numeric[i] && (&row == rows.data() ||
                                  row[i].find_first_not_of("0123456789.%") == std::string::npos);
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += fmt::format(fmt::runtime(numeric[i] ? "{:>{}}  " : "{:<{}}  "), printable(row[i]),
                          widths[i]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string Table::markdown() const {
  std::string text;
  for (const auto& row : rows) {
    for (const std::string& cell : row) {
      text += "| " + escape_markdown(cell) + " ";
    }
    text += "|\n";
    if (&row == rows.data()) {
      text += fmt::format("|{}|\n", fmt::join(std::vector<std::string>(row.size(), "---"), "|"));
    }
  }
  return text;
}

}  // namespace opsweep

#pragma once

#include <string>
#include <vector>

namespace opsweep {

/// Rows of text, the first of them the header. Cells may hold anything: they stay text.
struct Table {
  std::vector<std::vector<std::string>> rows;

  /// Aligned for a terminal, with numbers to the right.
  std::string plain() const;
  std::string markdown() const;
};

/// With control characters replaced, so that it cannot move a terminal's cursor.
std::string printable(std::string text);

std::string escape_markdown(const std::string& text);
/// Quoted for a POSIX shell, if it needs that.
std::string shell_word(const std::string& text);

}  // namespace opsweep

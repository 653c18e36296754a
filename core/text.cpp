#include "core/text.h"

#include <ranges>

namespace opsweep {

std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (const auto piece : std::views::split(text, separator)) {
    pieces.emplace_back(piece.begin(), piece.end());
  }
  return pieces;
}

std::vector<std::string> list_items(std::string_view text, char separator) {
  std::vector<std::string> items = split_at(text, separator);
  if (text.ends_with(separator)) {
    items.pop_back();
  }
  return items;
}

}  // namespace opsweep

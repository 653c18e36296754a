#include "core/error.h"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace opsweep {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1]));
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view name, const std::vector<std::string>& known) {
  constexpr size_t longest_name = 80;
  name = name.substr(0, longest_name);
  std::string hint;
  size_t nearest = name.size() / 3 + 2;
  for (const std::string& candidate : known) {
    const size_t distance = edit_distance(name, candidate);
    if (distance < nearest) {
      nearest = distance;
      hint = fmt::format("; did you mean '{}'?", candidate);
    }
  }
  return hint;
}

}  // namespace opsweep

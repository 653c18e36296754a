#include "conformance/debugging/probe/gaps.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

namespace opsweep {
namespace {

using Words = std::vector<std::string>;

/// Numbers come out in their order, and so do int8 and int16.
Words naturally_sorted(Words words) {
  std::ranges::sort(words, {},
                    [](const std::string& word) { return std::pair(word.size(), word); });
  return words;
}

}  // namespace

std::string Gap::text() const {
  if (is_whole_operator()) {
    return "the operator";
  }
  std::string which = fmt::format("{} {}", feature, fmt::join(values, ", "));
  std::erase(which, '\'');
  return fmt::format("{}{}{}", fmt::join(types, ", "),
                     types.empty() || feature.empty() ? "" : " with ",
                     feature.empty() ? "" : which);
}

std::string Gap::holds() const {
  return feature.empty() ? fmt::format("type not in ['{}']", fmt::join(types, "', '"))
                         : fmt::format("{} not in [{}]", feature, fmt::join(values, ", "));
}

std::string Gap::when() const {
  return feature.empty() || types.empty() ? ""
                                          : fmt::format("type in ['{}']", fmt::join(types, "', '"));
}

std::vector<Gap> gaps_in(const SupportGrid& grid, const std::string& feature,
                         bool has_whole_types) {
  std::set<std::string> had_values;
  for (const auto& [type, row] : grid) {
    for (const auto& [value, has] : row) {
      if (has) {
        had_values.insert(value);
      }
    }
  }
  Words whole_types;
  std::set<std::string> whole_values;
  std::map<Words, Words> types_by_values;
  for (const auto& [type, row] : grid) {
    if (has_whole_types && std::ranges::none_of(row, [](auto& cell) { return cell.second; })) {
      whole_types.push_back(type);
      continue;
    }
    Words lacking;
    for (const auto& [value, has] : row) {
      if (!had_values.contains(value)) {
        whole_values.insert(value);
      } else if (!has) {
        lacking.push_back(value);
      }
    }
    if (!lacking.empty()) {
      types_by_values[naturally_sorted(lacking)].push_back(type);
    }
  }
  std::vector<Gap> gaps;
  if (!whole_types.empty()) {
    gaps.push_back({whole_types});
  }
  if (!whole_values.empty()) {
    gaps.push_back({{}, feature, naturally_sorted({whole_values.begin(), whole_values.end()})});
  }
  for (const auto& [values, types] : types_by_values) {
    gaps.push_back({types, feature, values});
  }
  return gaps;
}

}  // namespace opsweep

#pragma once

// The numbers and lists that flags, ids and files spell out.

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opsweep {

/// Nothing unless the whole text is one number that the type holds. `how` goes to std::from_chars.
template <class Number>
std::optional<Number> parse_number(std::string_view text, auto... how) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, how...);
  if (error != std::errc() || end != text.data() + text.size()) {
    return std::nullopt;
  }
  return value;
}

/// Every piece between separators, the empty ones too. An empty text has none.
std::vector<std::string> split_at(std::string_view text, char separator);
/// The same for a list that a user wrote, which may end with a separator.
std::vector<std::string> list_items(std::string_view text, char separator);

}  // namespace opsweep

#include "conformance/cases/usage/usage.h"

#include <array>

#include <fmt/ranges.h>

#include "conformance/cases/usage/open_sizes.h"
#include "core/text.h"

namespace opsweep {

std::string_view name_of(Sizing sizing) {
  constexpr std::array names{"", "open_sizes", "empty_sizes"};
  return names.at(static_cast<size_t>(sizing));
}

std::optional<std::pair<std::string, std::string>> Usage::parameter() const {
  if (sizing == Sizing::fixed) {
    return std::nullopt;
  }
  return std::pair(std::string(name_of(sizing)), fmt::format("{}", fmt::join(knobs, "+")));
}

std::optional<Usage> Usage::of_parameter(std::string_view name, const std::string& text) {
  for (const Sizing sizing : {Sizing::open, Sizing::empty}) {
    if (name == name_of(sizing)) {
      return of(sizing, list_items(text, '+'));
    }
  }
  return std::nullopt;
}

Usage Usage::of(Sizing sizing, std::vector<std::string> knobs) {
  return {sizing == Sizing::open ? size_step_count + 1 : 1, sizing, std::move(knobs)};
}

}  // namespace opsweep

#include "conformance/cases/knob.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/text.h"

namespace opsweep {

Knob Knob::extent(std::string name, int64_t initial, std::vector<int64_t> interior) {
  Knob knob = number(std::move(name), initial, 1, int64_t{1} << 32, std::move(interior));
  knob.is_extent = true;
  return knob;
}

Knob Knob::number(std::string name, int64_t initial, int64_t least, int64_t most,
                  std::vector<int64_t> interior) {
  std::erase_if(interior,
                [&](int64_t value) { return value < least || value > most || value == initial; });
  return {std::move(name), initial, least, most, std::move(interior)};
}

Knob Knob::choice(std::string name, std::vector<std::string> choices, WordForm form) {
  std::vector<int64_t> all(choices.size());
  std::iota(all.begin(), all.end(), 0);
  Knob knob = number(std::move(name), 0, 0, std::ssize(choices) - 1, std::move(all));
  knob.choices = std::move(choices);
  knob.form = form;
  return knob;
}

Knob Knob::real(std::string name, std::vector<std::string> choices) {
  return choice(std::move(name), std::move(choices), WordForm::real);
}

Knob Knob::unlisted(std::string name, WordForm form) {
  return choice(std::move(name), {"none"}, form);
}

Knob Knob::flag(std::string name, bool initial) {
  return number(std::move(name), initial ? 1 : 0, 0, 1, {0, 1});
}

Knob Knob::type(std::string name, const std::vector<DType>& types) {
  std::vector<std::string> names;
  for (const DType type : types) {
    names.emplace_back(name_of(type));
  }
  Knob knob = choice(std::move(name), std::move(names));
  knob.chooses_type = true;
  return knob;
}

Knob Knob::from_opset(int opset) const {
  Knob knob = *this;
  knob.since = opset;
  return knob;
}

Knob Knob::at_opset(int opset) const {
  if (!chooses_type) {
    return *this;
  }
  std::vector<DType> types;
  for (const std::string& word : choices) {
    if (const DType each = parse_dtype(word).value();
        !is_low_bit(each) || traits_of(each).first_opset <= opset) {
      types.push_back(each);
    }
  }
  return type(name, types).from_opset(since);
}

std::vector<int64_t> Knob::listed() const {
  std::vector<int64_t> values = interior;
  values.push_back(initial);
  return values;
}

const std::string& Knob::word(int64_t value) const {
  return is_own_word(value) ? own_word(value) : choices.at(value);
}

std::string Knob::spell(int64_t value) const {
  return choices.empty() ? std::to_string(value) : word(value);
}

std::optional<int64_t> Knob::parse(const std::string& text) const {
  if (choices.empty()) {
    const auto value = parse_number<int64_t>(text);
    return value && least <= *value && *value <= most ? value : std::nullopt;
  }
  const std::optional<std::string> own = canonical_word(form, text);
  const auto found = std::ranges::find_if(choices, [&](const std::string& choice) {
    return choice == text || (own && canonical_word(form, choice) == own);
  });
  if (found != choices.end()) {
    return found - choices.begin();
  }
  return own ? std::optional(number_of_own_word(*own)) : std::nullopt;
}

std::string Knob::describe_values() const {
  if (choices.empty()) {
    return fmt::format("an integer from {} to {}", least, most);
  }
  const std::string list = fmt::format("one of {}", fmt::join(choices, ", "));
  return form == WordForm::none ? list : fmt::format("{}, or {}", list, describe(form));
}

Knobs operator+(Knobs knobs, Knobs more) {
  knobs.insert(knobs.end(), std::move_iterator(more.begin()), std::move_iterator(more.end()));
  return knobs;
}

}  // namespace opsweep

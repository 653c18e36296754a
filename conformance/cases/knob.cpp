#include "conformance/cases/knob.h"

#include <numeric>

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

Knob Knob::choice(std::string name, std::vector<std::string> choices) {
  std::vector<int64_t> all(choices.size());
  std::iota(all.begin(), all.end(), 0);
  Knob knob = number(std::move(name), 0, 0, std::ssize(choices) - 1, std::move(all));
  knob.choices = std::move(choices);
  return knob;
}

Knob Knob::flag(std::string name, bool initial) {
  return number(std::move(name), initial ? 1 : 0, 0, 1, {0, 1});
}

std::string Knob::spell(int64_t value) const {
  return choices.empty() ? std::to_string(value) : choices.at(value);
}

Knobs operator+(Knobs knobs, const Knobs& more) {
  knobs.insert(knobs.end(), more.begin(), more.end());
  return knobs;
}

}  // namespace opsweep

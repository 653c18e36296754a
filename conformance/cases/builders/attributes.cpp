#include "conformance/cases/builders/attributes.h"

#include <algorithm>

#include "conformance/cases/builders/shapes.h"

namespace opsweep {
namespace {

enum class Kind { none, flag, word, factor };

Kind kind_of(const AttributeSpec& spec, const std::vector<std::string>& others) {
  if (std::ranges::count(others, spec.name) > 0) {
    return Kind::none;
  }
  if (!spec.choices.empty()) {
    return Kind::word;
  }
  if (!spec.initial) {
    return Kind::none;
  }
  const auto* number = std::get_if<int64_t>(&*spec.initial);
  if (number != nullptr && (*number == 0 || *number == 1)) {
    return Kind::flag;
  }
  return std::holds_alternative<float>(*spec.initial) ? Kind::factor : Kind::none;
}

}  // namespace

Knobs attribute_knobs(const Operator& op, const std::vector<std::string>& others) {
  Knobs knobs;
  for (const AttributeSpec& spec : op.attributes) {
    const Kind kind = kind_of(spec, others);
    if (kind == Kind::flag) {
      knobs.push_back(Knob::flag(spec.name, std::get<int64_t>(*spec.initial) != 0));
    } else if (kind == Kind::word) {
      knobs.push_back(Knob::choice(spec.name, spec.choices));
    } else if (kind == Kind::factor) {
      knobs.push_back(Knob::real(spec.name, {"default", "0.3", "2.5", "-0.75"}));
    }
  }
  return knobs;
}

Attributes read_attributes(Draft& draft, const std::vector<std::string>& others) {
  Attributes attributes;
  for (const AttributeSpec& spec : draft.op().attributes) {
    const Kind kind = draft.has_attribute(spec.name) ? kind_of(spec, others) : Kind::none;
    if (kind == Kind::flag) {
      attributes[spec.name] = draft.number(spec.name);
    } else if (kind == Kind::word) {
      attributes[spec.name] = draft.choice(spec.name);
    } else if (kind == Kind::factor) {
      const std::string& choice = draft.choice(spec.name);
      attributes[spec.name] = choice == "default" ? *spec.initial : std::stof(choice);
    }
  }
  return attributes.empty() ? attributes : without_defaults(draft, attributes);
}

}  // namespace opsweep

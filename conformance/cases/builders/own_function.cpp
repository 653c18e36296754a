#include "conformance/cases/builders/own_function.h"

#include <algorithm>

#include "conformance/cases/builders/shapes.h"
#include "conformance/targets/own/signature.h"
#include "core/ops/defaults.h"
#include "core/ops/own_operator.h"

namespace opsweep {
namespace {

using SweptAttribute = Signature::SweptAttribute;

/// Its own name, unless another knob has that.
std::string attribute_knob_name(const Row& row, const std::string& name) {
  std::vector<std::string> taken = row.options();
  taken.insert(taken.end(), {"type", "opset", "output_type", "spell_defaults", "data"});
  if (row.signature->leading_rank() > 0) {
    std::ranges::transform(shape_knobs(), std::back_inserter(taken), &Knob::name);
  }
  return std::ranges::count(taken, name) > 0 ? "attribute." + name : name;
}

/// An integer keeps to its listed values unless a rule names it, whose limits may lie between them.
bool is_searched(const Row& row, const SweptAttribute& attribute) {
  return std::holds_alternative<int64_t>(attribute.values[0]) &&
         std::ranges::any_of(row.features, [&](const Feature& feature) {
           return feature.name == attribute.name || feature.name == "attribute." + attribute.name;
         });
}

Knob attribute_knob(const Row& row, const SweptAttribute& attribute) {
  const std::string name = attribute_knob_name(row, attribute.name);
  if (std::holds_alternative<float>(attribute.values[0])) {
    return Knob::real(name, attribute.words);
  }
  if (!is_searched(row, attribute)) {
    return Knob::choice(name, attribute.words);
  }
  std::vector<int64_t> values;
  for (const Attribute& value : attribute.values) {
    values.push_back(std::get<int64_t>(value));
  }
  constexpr int64_t reach = int64_t{1} << 32;
  const auto [least, most] = std::ranges::minmax(values);
  // A list without negative values is taken for one of counts.
  return Knob::number(name, values[0], least < 0 ? std::min(least, -reach) : 0,
                      std::max(most, reach), values);
}

Attribute swept_value(Draft& draft, const SweptAttribute& attribute) {
  const std::string name = attribute_knob_name(draft.row(), attribute.name);
  const int64_t number = draft.number(name);
  if (is_searched(draft.row(), attribute)) {
    return number;
  }
  return is_own_word(number) ? Attribute(std::stof(draft.choice(name)))
                             : attribute.values.at(number);
}

std::string add_signature_input(Draft& draft, const Signature::Input& input, const Shape& shape) {
  const bool constant = input.supply == Signature::Supply::either
                            ? draft.flag(input.name + ".constant")
                            : input.supply == Signature::Supply::constant;
  if (input.values) {
    const Tensor values = input.tensor({input.type.value_or(draft.real_dtype()), shape});
    return constant ? draft.literal(values) : draft.known_input(values);
  }
  if (input.type) {
    return constant ? draft.constant(shape, *input.type) : draft.input(shape, *input.type);
  }
  return constant ? draft.constant(shape) : draft.input(shape);
}

void build_own_function(Draft& draft) {
  Draft::require(draft.row().signature != nullptr);
  const Signature& signature = *draft.row().signature;
  Node node{.op = draft.row().op};
  for (const AttributeSpec& spec : draft.op().attributes) {
    // A tensor or a graph is left to the function.
    if (spec.initial && is_default(draft.op(), draft.opset(), spec.name, *spec.initial)) {
      node.attributes[spec.name] = *spec.initial;
    }
  }
  for (const SweptAttribute& attribute : signature.attributes) {
    node.attributes[attribute.name] = swept_value(draft, attribute);
  }
  Facts dimensions;
  for (const Signature::Dimension& dimension : signature.dimensions) {
    dimensions.emplace_back(dimension.values.empty()
                                ? NodeView(draft.graph(), node).integer(dimension.name)
                                : draft.number(dimension.name));
  }
  const Shape leading = signature.leading_rank() > 0 ? read_shape(draft) : Shape();
  for (const Signature::Input& input : signature.inputs) {
    const bool is_present = !input.is_optional || draft.flag(input.name + ".present");
    node.inputs.push_back(
        is_present ? add_signature_input(draft, input, input.shape(leading, dimensions)) : "");
  }
  draft.subject(node.inputs,
                node.attributes.empty() ? Attributes() : without_defaults(draft, node.attributes),
                draft.op().function->outputs.size());
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.inputs[i].empty() && !signature.inputs[i].values) {
      draft.set_domain(node.inputs[i], signature.inputs[i].domain);
    }
  }
}

const bool registered =
    builders().add({{"own_function", {[](auto&) { return Knobs(); }, build_own_function}}});

}  // namespace

Knobs signature_knobs(const Row& row) {
  const Signature& signature = *row.signature;
  Knobs knobs = signature.leading_rank() > 0 ? shape_knobs(signature.leading_rank()) : Knobs();
  for (const auto& [name, values, least, most] : signature.dimensions) {
    if (!values.empty()) {
      knobs.push_back(Knob::number(name, values[0], least, most, values));
      knobs.back().is_extent = true;
    }
  }
  for (const SweptAttribute& attribute : signature.attributes) {
    knobs.push_back(attribute_knob(row, attribute));
  }
  for (const Signature::Input& input : signature.inputs) {
    if (input.is_optional) {
      knobs.push_back(Knob::flag(input.name + ".present", true));
    }
    if (input.supply == Signature::Supply::either) {
      knobs.push_back(Knob::flag(input.name + ".constant"));
    }
  }
  return knobs;
}

}  // namespace opsweep

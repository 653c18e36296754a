#include "conformance/cases/builders/attributes.h"
#include "conformance/cases/builders/shapes.h"

namespace opsweep {
namespace {

Knobs operand_knobs(const std::string& letter, std::vector<int64_t> lower_ranks) {
  return {mask_knob("broadcast_" + letter),
          Knob::number("lower_rank_" + letter, 0, 0, largest_rank, std::move(lower_ranks))};
}

Knobs pair_knobs() {
  return shape_knobs() + operand_knobs("a", {1, 3}) + operand_knobs("b", {1, 3, 4}) +
         Knobs{Knob::choice("constant", {"none", "a", "b", "both"})};
}

Knobs binary_knobs(const Operator& /*op*/) {
  return pair_knobs() + Knobs{Knob::number("trailing_axes", 0, 0, largest_rank, {1, 2})};
}

Shape without_leading_axes(Draft& draft, Shape shape, const std::string& letter) {
  shape.erase(shape.begin(),
              shape.begin() + draft.at_most("lower_rank_" + letter, std::ssize(shape)));
  return shape;
}

Shape broadcast_from(Draft& draft, const Shape& full, const std::string& letter) {
  const int64_t mask = draft.at_most("broadcast_" + letter, (1 << full.size()) - 1);
  return without_leading_axes(draft, masked(full, mask), letter);
}

bool is_constant(Draft& draft, std::string_view letter) {
  const std::string& constant = draft.choice("constant");
  return constant == letter || constant == "both";
}

std::string operand(Draft& draft, const Shape& shape, std::string_view letter) {
  return is_constant(draft, letter) ? draft.constant(shape) : draft.input(shape);
}

struct Pair {
  Shape a;
  Shape b;
  Attributes attributes;
};

/// Before opset 7 only the second input broadcasts, as a run of the first one's axes.
Pair read_legacy_pair(Draft& draft, const Shape& full) {
  Pair pair{full, without_leading_axes(draft, full, "b")};
  const auto first = static_cast<int64_t>(full.size() - pair.b.size());
  if (pair.b.size() > 1 && draft.at_most("trailing_axes", std::ssize(pair.b) - 1) > 0) {
    pair.b.resize(pair.b.size() - draft.number("trailing_axes"));
    pair.attributes["axis"] = first;
  }
  if (pair.b != full) {
    pair.attributes["broadcast"] = 1;
  }
  return pair;
}

Pair read_pair(Draft& draft) {
  const Shape full = read_shape(draft);
  if (draft.has_attribute("broadcast")) {
    return read_legacy_pair(draft, full);
  }
  return {broadcast_from(draft, full, "a"), broadcast_from(draft, full, "b")};
}

/// Returns the second input's name.
std::string add_binary(Draft& draft, Attributes attributes = {}) {
  Pair pair = read_pair(draft);
  attributes.merge(pair.attributes);
  const std::string a = operand(draft, pair.a, "a");
  std::string b = operand(draft, pair.b, "b");
  draft.subject({a, b}, attributes);
  return b;
}

Knobs mod_knobs(const Operator& op) {
  return binary_knobs(op) + Knobs{Knob::flag("fmod"), Knob::flag("negative_divisor")};
}

void build_mod(Draft& draft) {
  const int64_t fmod = is_float(draft.real_dtype()) ? 1 : draft.number("fmod");
  const std::string divisor = add_binary(draft, without_defaults(draft, {{"fmod", fmod}}));
  if (!is_unsigned(draft.real_dtype()) && draft.flag("negative_divisor")) {
    draft.set_domain(divisor, {.low = -4, .high = -0.5, .excludes_zero = true});
  }
}

Knobs pow_knobs(const Operator& op) {
  return binary_knobs(op) +
         Knobs{Knob::real("exponent", {"2", "tensor", "3", "0.5", "-1", "0", "1.7"}),
               Knob::choice("exponent_type", {"same", "float32", "float16", "float64", "int32",
                                              "int64", "int8", "uint32", "uint64"})};
}

/// A power is most often one constant. Integer powers stay small, since overflow is left open.
void build_pow(Draft& draft) {
  const bool whole = !is_float(draft.real_dtype());
  const std::optional<DType> own_type =
      draft.opset() >= 12 ? parse_dtype(draft.choice("exponent_type")) : std::nullopt;
  const DType exponent_type = own_type.value_or(draft.real_dtype());
  const std::string& choice = draft.choice("exponent");
  Pair pair;
  std::vector<std::string> inputs;
  if (choice == "tensor") {
    pair = read_pair(draft);
    inputs = {operand(draft, pair.a, "a"),
              own_type ? draft.input(pair.b, *own_type) : operand(draft, pair.b, "b")};
  } else {
    const Tensor exponent = Tensor::of_reals(exponent_type, {}, {std::stod(choice)});
    const bool is_natural = choice.find_first_not_of("0123456789") == std::string::npos;
    Draft::require(is_natural || (!whole && is_float(exponent_type)));
    inputs = {draft.input(read_shape(draft)), draft.literal(exponent)};
    if (draft.has_attribute("broadcast")) {
      pair.attributes["broadcast"] = 1;
    }
  }
  draft.subject(inputs, pair.attributes);
  if (whole) {
    draft.set_domain(inputs[0], {.low = choice == "tensor" ? 1 : -9.0, .high = 9, .binding = true});
  }
  if (choice == "tensor" && (whole || !is_float(exponent_type))) {
    draft.set_domain(inputs[1], {.low = whole ? 0 : -3.0, .high = 5, .binding = true});
  }
}

Knobs prelu_knobs(const Operator& /*op*/) {
  return shape_knobs() + operand_knobs("b", {1, 3, 4}) +
         Knobs{Knob::choice("slope", {"channel", "broadcast"}), Knob::flag("slope_as_input")};
}

void build_prelu(Draft& draft) {
  const Shape full = read_shape(draft);
  const bool legacy = draft.opset() < 7;
  Shape slopes{1};
  if (draft.choice("slope") == "broadcast") {
    slopes = legacy ? slopes : broadcast_from(draft, full, "b");
  } else {
    Draft::require(full.size() >= 2);
    slopes = {full[1]};
    slopes.resize(legacy ? 1 : full.size() - 1, 1);
  }
  Draft::require(slopes.size() <= full.size());
  const std::string input = draft.input(full);
  draft.subject(
      {input, draft.flag("slope_as_input") ? draft.input(slopes) : draft.constant(slopes)});
}

Knobs variadic_knobs(const Operator& /*op*/) {
  return pair_knobs() + Knobs{Knob::number("inputs", 2, 1, 64, {1, 3, 5, 17})};
}

/// Inputs after the second take their shapes from the first two in turn.
void build_variadic(Draft& draft) {
  const Shape full = read_shape(draft);
  std::vector<std::string> inputs;
  for (int64_t i = 0; i < draft.number("inputs"); ++i) {
    const std::string letter = i % 2 == 0 ? "a" : "b";
    inputs.push_back(
        operand(draft, draft.opset() < 8 ? full : broadcast_from(draft, full, letter), letter));
  }
  draft.subject(inputs);
}

void build_where(Draft& draft) {
  const Shape full = read_shape(draft);
  const std::string condition =
      draft.input(broadcast_from(draft, full, "condition"), DType::boolean);
  const std::string x = operand(draft, broadcast_from(draft, full, "a"), "a");
  draft.subject({condition, x, operand(draft, broadcast_from(draft, full, "b"), "b")});
}

const bool registered = builders().add({
    {"binary",
     {[](auto& op) { return binary_knobs(op) + attribute_knobs(op, {"broadcast"}); },
      [](Draft& draft) { add_binary(draft, read_attributes(draft, {"broadcast"})); }}},
    {"mod", {mod_knobs, build_mod}},
    {"pow", {pow_knobs, build_pow}},
    {"prelu", {prelu_knobs, build_prelu}},
    {"variadic", {variadic_knobs, build_variadic}},
    {"where",
     {[](auto&) { return pair_knobs() + operand_knobs("condition", {1, 4}); }, build_where}},
});

}  // namespace
}  // namespace opsweep

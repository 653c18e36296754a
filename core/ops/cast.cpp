#include "core/formats/onnx_types.h"
#include "core/ops/operands.h"

namespace opsweep {
namespace {

/// Strings have no cases of their own, but other operators' cases get theirs from a Cast.
constexpr TypeSet castable = types::all | types::low_bit | TypeSet{DType::string};

OutputTypes converted(const NodeView& node, DType to) {
  for (const DType type : {node.input(0).real_dtype(), to}) {
    node.require(
        type == DType::string ? node.opset() >= 9 : node.op().types_at(node.opset()).contains(type),
        "does not take {} at opset {}", name_of(type), node.opset());
  }
  return {{to, node.shape(0)}};
}

OutputTypes infer_bit_cast(const NodeView& node) {
  const DType from = node.input(0).real_dtype();
  const DType to = dtype_from_onnx(node.integer("to"));
  node.require(to != DType::string && bits_of(to) == bits_of(from),
               "{} and {} are not of one width", name_of(from), name_of(to));
  return {{to, node.shape(0)}};
}

/// These bear only on 8-bit floats.
std::vector<AttributeSpec> with_float8_attributes(std::vector<AttributeSpec> others) {
  others.push_back({.name = "saturate", .initial = 1, .since = 19});
  others.push_back({"round_mode", std::string("up"), {"up", "down", "nearest"}, 24});
  return others;
}

const bool registered = operators().add({
    {"Cast",
     {.family = "cast",
      .versions = {6, 9, 13, 19, 21, 23, 24, 25},
      .operands = {{.name = "input", .own_types = castable}},
      .attributes = with_float8_attributes({{"to"}}),
      .types = low_bit_types({{types::classic}, {types::bfloat, 13}}),
      .infer = [](auto& node) { return converted(node, dtype_from_onnx(node.integer("to"))); }}},
    {"CastLike",
     {.family = "cast",
      .versions = {15, 19, 21, 23, 24, 25},
      .operands = {{.name = "input", .own_types = castable},
                   {.name = "target_type", .kind = OperandKind::parameter, .own_types = castable}},
      .attributes = with_float8_attributes({}),
      .types = low_bit_types({{types::all}}),
      .infer = [](auto& node) { return converted(node, node.input(1).real_dtype()); }}},
    {"BitCast",
     {.family = "bit_cast",
      .versions = {26},
      .operands = {{"input"}},
      .attributes = {{"to"}},
      .types = low_bit_types({{types::all}}),
      .infer = infer_bit_cast}},
});

}  // namespace
}  // namespace opsweep

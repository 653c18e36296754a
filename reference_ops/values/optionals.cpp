#include "core/ops/optionals.h"

#include "core/values.h"
#include "reference_ops/evaluator.h"

namespace opsweep {
namespace {

std::vector<Value> make_optional_value(const NodeView& node, const NodeStep& /*step*/) {
  Value value = node.has_input(0) ? node.input_value(0) : none_value({});
  value.type = optional_type_of(node);
  return {value};
}

std::vector<Value> get_element(const NodeView& node, const NodeStep& /*step*/) {
  Value value = node.input_value(0);
  value.type = infer_outputs(node).at(0);
  node.require(!value.is_none, "the optional holds nothing");
  return {value};
}

std::vector<Value> has_element(const NodeView& node, const NodeStep& /*step*/) {
  Tensor answer(infer_outputs(node).at(0));
  answer.set_integer(0, node.has_input(0) && !node.input_value(0).is_none ? 1 : 0);
  return {tensor_value(answer)};
}

const bool registered = value_kernels().add({
    {"Identity",
     [](const NodeView& node, const NodeStep&) { return std::vector<Value>{node.input_value(0)}; }},
    {"Optional", make_optional_value},
    {"OptionalGetElement", get_element},
    {"OptionalHasElement", has_element},
});

}  // namespace
}  // namespace opsweep

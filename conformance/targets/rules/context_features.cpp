#include "conformance/targets/rules/context_features.h"

#include <set>

#include "core/ops/operator.h"

namespace opsweep {
namespace {

FeatureValue next_operator(const NodeView& node) {
  const std::string& name = node.node().outputs[0];
  const std::vector<const Node*> readers = node.graph().consumers(name);
  return !name.empty() && readers.size() == 1 && !node.graph().is_output(name)
             ? public_name(readers[0]->op)
             : "none";
}

FeatureValue second_output_type(const NodeView& node) {
  return node.has_output(1) ? FeatureValue(std::string(name_of(node.output(1).dtype)))
                            : FeatureValue();
}

FeatureValue has_one_real_type(const NodeView& node) {
  std::set<DType> found;
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.op().operand(i).kind != OperandKind::parameter) {
      found.insert(node.input(i).real_dtype());
    }
  }
  return found.size() <= 1;
}

}  // namespace

std::vector<Feature> context_features() {
  std::vector<Feature> features{
      {"next.op", "the operator that alone reads the output, or 'none'", next_operator},
      {"output2.present", "whether the node has a second output",
       [](const NodeView& node) { return node.has_output(1); }},
      {"output2.type", "its stored type", second_output_type},
      {"same_types", "the data inputs have one type, as the CPU sees them", has_one_real_type},
  };
  // Set apart, since the list above is copied, and these are hundreds of names for every row.
  features.front().words = operators().names();
  features.front().words.emplace_back("none");
  return features;
}

}  // namespace opsweep

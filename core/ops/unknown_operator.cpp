#include "core/ops/unknown_operator.h"

namespace opsweep {
namespace {

const std::string unknown_suffix = definition_mark + std::string("unknown");

}  // namespace

void mark_unknown(Node& node, std::string reason) {
  node.inputs = node.reads();
  node.op = public_name(node.op) + unknown_suffix;
  node.attributes = {{"reason", std::move(reason)}};
  if (node.outputs.empty()) {
    node.outputs.emplace_back();
  }
}

bool is_unknown(std::string_view op) { return op.ends_with(unknown_suffix); }

const std::string& why_unknown(const Node& node) {
  return std::get<std::string>(node.attributes.at("reason"));
}

const Operator& unknown_operator() {
  static const Operator op{
      .versions = {oldest_opset},
      .operands = {{.name = "input", .kind = OperandKind::parameter, .arity = Arity::variadic}},
      .infer = [](const NodeView& node) -> OutputTypes {
        throw InputError("{}: {}", node.node().name, why_unknown(node.node()));
      },
      .declared_only = true,
      .structural = true};
  return op;
}

}  // namespace opsweep

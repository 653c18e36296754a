#include "core/formats/onnx_functions.h"

#include <algorithm>

#include "core/formats/onnx_newer_fields.h"
#include "core/ops/operator.h"

namespace opsweep {
namespace {

using onnx::AttributeProto, onnx::FunctionProto, onnx::GraphProto, onnx::NodeProto;
using Nodes = google::protobuf::RepeatedPtrField<NodeProto>;

constexpr int deepest_call = 64;
constexpr size_t most_nodes = 200'000;
constexpr size_t most_bytes = size_t{256} << 20U;

struct Function {
  const FunctionProto* proto;
  std::map<std::string, AttributeProto> defaults;
};

/// One call: it turns the function's nodes into the caller's.
class Call {
 public:
  Call(const Function& function, const NodeProto& node, std::string suffix)
      : function_(function), node_(node), suffix_(std::move(suffix)) {
    const FunctionProto& proto = *function.proto;
    if (node.input_size() > proto.input_size() || node.output_size() > proto.output_size()) {
      throw InputError("{}: the function '{}' has only {} inputs and {} outputs", node.name(),
                       proto.name(), proto.input_size(), proto.output_size());
    }
    names_[""] = "";
    for (int i = 0; i < proto.input_size(); ++i) {
      names_[proto.input(i)] = i < node.input_size() ? node.input(i) : "";
    }
  }

  /// `charge` is told the size of what is about to be copied.
  template <class Charge>
  Nodes body(const Charge& charge) {
    const FunctionProto& proto = *function_.proto;
    charge(proto.node_size(), proto.ByteSizeLong());
    Nodes nodes = proto.node();
    std::vector<std::pair<std::string, std::string>> copies;
    for (int i = 0; i < node_.output_size(); ++i) {
      if (!node_.output(i).empty() && !names_.emplace(proto.output(i), node_.output(i)).second) {
        copies.emplace_back(names_[proto.output(i)], node_.output(i));
      }
    }
    bind(nodes, charge);
    for (const auto& [from, to] : copies) {
      NodeProto& copy = *nodes.Add();
      copy.set_name(node_.name() + "/" + to);
      copy.set_op_type("Identity");
      copy.add_input(from);
      copy.add_output(to);
    }
    return nodes;
  }

 private:
  void rename(std::string& name) const {
    const auto known = names_.find(name);
    name = known != names_.end() ? known->second : name + suffix_;
  }

  const AttributeProto* argument(const std::string& name) const {
    const auto given = std::ranges::find(node_.attribute(), name, &AttributeProto::name);
    if (given != node_.attribute().end()) {
      return &*given;
    }
    const auto initial = function_.defaults.find(name);
    return initial != function_.defaults.end() ? &initial->second : nullptr;
  }

  template <class Charge>
  void bind(GraphProto& graph, const Charge& charge) const {
    for (auto* values : {graph.mutable_input(), graph.mutable_output()}) {
      for (onnx::ValueInfoProto& value : *values) {
        rename(*value.mutable_name());
      }
    }
    for (onnx::TensorProto& initializer : *graph.mutable_initializer()) {
      rename(*initializer.mutable_name());
    }
    bind(*graph.mutable_node(), charge);
  }

  template <class Charge>
  void bind(Nodes& nodes, const Charge& charge) const {
    for (int position = 0; NodeProto& node : nodes) {
      const std::string unnamed = fmt::format("{}_{}", node.op_type(), position++);
      node.set_name(node_.name() + "/" + (node.name().empty() ? unnamed : node.name()));
      for (auto* names : {node.mutable_input(), node.mutable_output()}) {
        std::ranges::for_each(*names, [&](std::string& name) { rename(name); });
      }
      charge(0, node.ByteSizeLong());
      for (int i = node.attribute_size(); i-- > 0;) {
        AttributeProto& attribute = *node.mutable_attribute(i);
        if (attribute.ref_attr_name().empty()) {
          if (attribute.has_g()) {
            bind(*attribute.mutable_g(), charge);
          }
        } else if (const AttributeProto* value = argument(attribute.ref_attr_name())) {
          charge(0, value->ByteSizeLong());
          const std::string name = attribute.name();
          attribute = *value;
          attribute.set_name(name);
        } else {
          node.mutable_attribute()->DeleteSubrange(i, 1);
        }
      }
    }
  }

  const Function& function_;
  const NodeProto& node_;
  std::string suffix_;
  std::map<std::string, std::string> names_;
};

/// A function may import another opset than the model, if its operators mean the same in both.
void check_opset(const FunctionProto& function, int opset) {
  for (const auto& import : function.opset_import()) {
    for (const NodeProto& node : function.node()) {
      const Operator* op = operators().find(node.op_type());
      if (is_standard_domain(import.domain()) && is_standard_domain(node.domain()) &&
          op != nullptr &&
          std::ranges::upper_bound(op->versions, import.version()) !=
              std::ranges::upper_bound(op->versions, opset)) {
        throw InputError("the function '{}' has {} of opset {}, which differs in the model's {}",
                         function.name(), node.op_type(), import.version(), opset);
      }
    }
  }
}

class Inliner {
 public:
  Inliner(const onnx::ModelProto& model, int opset, std::string tag)
      : opset_(opset), tag_(std::move(tag)) {
    for (const FunctionProto& proto : model.functions()) {
      Function& function =
          functions_[{proto.domain(), proto.name()}][overload_of(proto, function_overload_field)];
      function.proto = &proto;
      for (const std::string& bytes : field_by_number(proto, function_defaults_field)) {
        AttributeProto initial;
        if (!initial.ParseFromString(bytes)) {
          throw InputError("the function '{}' has an unreadable default", proto.name());
        }
        function.defaults[initial.name()] = initial;
      }
    }
  }

  void expand(Nodes& nodes, int depth) {
    Nodes expanded;
    for (int position = 0; NodeProto& node : nodes) {
      if (node.name().empty()) {
        node.set_name(fmt::format("{}_{}", node.op_type(), position));
      }
      ++position;
      for (NodeProto& part : parts_of(node, depth)) {
        expanded.Add(std::move(part));
      }
    }
    nodes.Swap(&expanded);
  }

 private:
  const Function* callee(const NodeProto& node) const {
    const auto overloads = functions_.find({node.domain(), node.op_type()});
    if (overloads == functions_.end()) {
      return nullptr;
    }
    const auto found = overloads->second.find(overload_of(node, node_overload_field));
    return found == overloads->second.end() ? nullptr : &found->second;
  }

  Nodes parts_of(NodeProto& node, int depth) {
    if (depth > deepest_call) {
      throw InputError("functions call themselves, or nest more than {} deep, at '{}'",
                       deepest_call, node.op_type());
    }
    Nodes parts;
    if (const Function* function = callee(node)) {
      check_opset(*function->proto, opset_);
      Call call(*function, node, fmt::format("@{}{}", tag_, ++calls_));
      parts = call.body([&](size_t nodes, size_t bytes) {
        nodes_ += nodes;
        bytes_ += bytes;
        if (nodes_ > most_nodes || bytes_ > most_bytes) {
          throw InputError("its functions expand to more than {} nodes or {} MiB", most_nodes,
                           most_bytes >> 20U);
        }
      });
      expand(parts, depth + 1);
      return parts;
    }
    for (AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) {
        expand(*attribute.mutable_g()->mutable_node(), depth + 1);
      }
    }
    parts.Add(std::move(node));
    return parts;
  }

  /// By domain and name, then by overload.
  std::map<std::pair<std::string, std::string>, std::map<std::string, Function>> functions_;
  int opset_;
  std::string tag_;
  size_t calls_ = 0;
  size_t nodes_ = 0;
  size_t bytes_ = 0;
};

}  // namespace

bool is_standard_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

void inline_functions(onnx::ModelProto& model, int opset, const std::string& tag) {
  if (!model.functions().empty()) {
    Inliner(model, opset, tag).expand(*model.mutable_graph()->mutable_node(), 0);
  }
}

}  // namespace opsweep

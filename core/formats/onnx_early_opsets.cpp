#include "core/formats/onnx_early_opsets.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.h"
#include "core/formats/onnx_functions.h"
#include "core/formats/onnx_tensor.h"
#include "core/ops/early_opsets.h"

namespace opsweep {
namespace {

using onnx::AttributeProto;

AttributeProto* attribute_named(onnx::NodeProto& node, std::string_view name) {
  auto& attributes = *node.mutable_attribute();
  const auto found = std::find_if(attributes.begin(), attributes.end(),
                                  [&](const AttributeProto& each) { return each.name() == name; });
  return found == attributes.end() ? nullptr : &*found;
}

void drop_attribute(onnx::NodeProto& node, std::string_view name) {
  auto& attributes = *node.mutable_attribute();
  attributes.erase(std::remove_if(attributes.begin(), attributes.end(),
                                  [&](const AttributeProto& each) { return each.name() == name; }),
                   attributes.end());
}

AttributeProto& replace_attribute(onnx::NodeProto& node, const char* name,
                                  AttributeProto::AttributeType type) {
  drop_attribute(node, name);
  AttributeProto& attribute = *node.add_attribute();
  attribute.set_name(name);
  attribute.set_type(type);
  return attribute;
}

void name_type_by_number(onnx::NodeProto& cast) {
  const AttributeProto* to = attribute_named(cast, "to");
  if (to == nullptr || to->type() != AttributeProto::STRING) {
    return;
  }
  onnx::TensorProto::DataType type{};
  if (!onnx::TensorProto::DataType_Parse(to->s(), &type)) {
    throw InputError("{} (Cast): 'to' is '{}', which names no element type", cast.name(), to->s());
  }
  replace_attribute(cast, "to", AttributeProto::INT).set_i(type);
}

void spell_selu_defaults(onnx::NodeProto& selu) {
  for (const auto& [name, value] : {std::pair("alpha", 1.6732F), std::pair("gamma", 1.0507F)}) {
    if (attribute_named(selu, name) == nullptr) {
      replace_attribute(selu, name, AttributeProto::FLOAT).set_f(value);
    }
  }
}

/// One with a fraction stays a float.
void make_exponent_whole(onnx::NodeProto& pool) {
  const AttributeProto* p = attribute_named(pool, "p");
  if (p != nullptr && p->type() == AttributeProto::FLOAT && std::abs(p->f()) < 0x1p31F &&
      p->f() == std::floor(p->f())) {
    const auto whole = static_cast<int64_t>(p->f());
    replace_attribute(pool, "p", AttributeProto::INT).set_i(whole);
  }
}

class EarlyNodes {
 public:
  EarlyNodes(const onnx::GraphProto& graph, int opset) : opset_(opset) { note_names(graph); }

  void respell(onnx::GraphProto& graph) {
    for (onnx::NodeProto& node : *graph.mutable_node()) {
      if (is_standard_domain(node.domain())) {
        respell(node, graph);
      }
      for (AttributeProto& attribute : *node.mutable_attribute()) {
        if (attribute.has_g()) {
          respell(*attribute.mutable_g());
        }
      }
    }
  }

 private:
  void respell(onnx::NodeProto& node, onnx::GraphProto& graph) {
    // A hint about which inputs may be overwritten.
    drop_attribute(node, "consumed_inputs");
    const std::string& op = node.op_type();
    if (op == "Cast") {
      name_type_by_number(node);
    } else if (op == "Selu") {
      spell_selu_defaults(node);
    } else if (op == "Reshape" && opset_ < 5) {
      make_shape_an_input(node, graph);
    } else if (op == "Concat" && opset_ < 4 && attribute_named(node, "axis") == nullptr) {
      replace_attribute(node, "axis", AttributeProto::INT).set_i(1);
    } else if ((op == "LpPool" || op == "GlobalLpPool") && opset_ < 2) {
      make_exponent_whole(node);
    } else if (AttributeProto* pads = attribute_named(node, "paddings");
               op == "Pad" && opset_ < 2 && pads != nullptr) {
      pads->set_name("pads");
    }
  }

  void make_shape_an_input(onnx::NodeProto& reshape, onnx::GraphProto& graph) {
    const AttributeProto* shape = attribute_named(reshape, "shape");
    if (shape == nullptr || shape->type() != AttributeProto::INTS) {
      throw InputError("{} (Reshape): needs the attribute 'shape', a list, before opset 5",
                       reshape.name());
    }
    onnx::TensorProto& constant = *graph.add_initializer();
    write_tensor(Tensor::of_list({shape->ints().begin(), shape->ints().end()}), constant);
    do {
      constant.set_name(fmt::format("shape_{}", constants_++));
    } while (names_.contains(constant.name()));
    reshape.add_input(constant.name());
    drop_attribute(reshape, "shape");
  }

  void note_names(const onnx::GraphProto& graph) {
    for (const onnx::ValueInfoProto& input : graph.input()) {
      names_.insert(input.name());
    }
    for (const onnx::TensorProto& initializer : graph.initializer()) {
      names_.insert(initializer.name());
    }
    for (const onnx::NodeProto& node : graph.node()) {
      names_.insert(node.input().begin(), node.input().end());
      names_.insert(node.output().begin(), node.output().end());
      for (const AttributeProto& attribute : node.attribute()) {
        note_names(attribute.g());
      }
    }
  }

  int opset_;
  std::set<std::string> names_;
  int64_t constants_ = 0;
};

}  // namespace

void respell_early_nodes(onnx::GraphProto& graph, int opset) {
  if (opset < first_settled_opset) {
    EarlyNodes(graph, opset).respell(graph);
  }
}

}  // namespace opsweep

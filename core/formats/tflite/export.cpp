#include "core/formats/tflite/export.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/formats/tflite/export_standard.h"
#include "core/ops/defaults.h"
#include "core/ops/nnapi/operation.h"

namespace opsweep::tflite {
namespace {

void require(bool condition, std::string_view what) {
  if (!condition) {
    throw InputError("TFLite has no {}", what);
  }
}

const Builtin& builtin_for(const NodeView& node) {
  const std::string& op = node.node().op;
  const auto is_it = [&](const Builtin& builtin) {
    if (op == "nnapi.DIV" && !is_float(node.input(0).real_dtype())) {
      return builtin.name == "FLOOR_DIV";
    }
    return builtin.op == (op == "nnapi.GROUPED_CONV_2D" ? "nnapi.CONV_2D" : op);
  };
  const auto found = std::ranges::find_if(builtins(), is_it);
  require(found != builtins().end(), "operator for " + public_name(op));
  return *found;
}

/// Where its operator of the same name does less than NNAPI's.
void check_meaning(const NodeView& node) {
  const std::string& op = node.node().op;
  const DType from = node.input(0).dtype;
  const DType to = node.output().dtype;
  require(op != "nnapi.CAST" || from != DType::int32 || (to != DType::uint8 && to != DType::int8),
          "CAST that saturates an integer");
  require(op != "nnapi.DEQUANTIZE" || to == DType::float32, "DEQUANTIZE to float16");
  require(op != "nnapi.PRELU" || node.shape(0) == node.output().shape,
          "PRELU that broadcasts its input");
  require(op != "nnapi.LOCAL_RESPONSE_NORMALIZATION" || node.rank(0) == 4,
          "LOCAL_RESPONSE_NORMALIZATION of a rank other than 4");
}

class Exporter {
 public:
  Exporter(const NodeView& source, Graph& into)
      : source_(source), graph_(into), node_(source.node()) {}

  std::string add() {
    builtin_for(source_);  // throws if there is none
    check_meaning(source_);
    const bool channels_first = source_.has("layout") && source_.text("layout") == "NCHW";
    if (channels_first) {
      node_.inputs[0] = add_step("nnapi.TRANSPOSE", {{"perm", Integers{0, 2, 3, 1}}});
      node_.attributes.erase("layout");
    }
    if (source_.find("padding") != nullptr) {
      pad_implicitly();
    }
    if (source_.find("scalars") != nullptr) {
      node_.attributes["scalars"] = 1;
    }
    const Shape shape = infer_outputs({graph_, node_})[0].shape;
    const std::string wanted = node_.outputs[0];
    if (channels_first || shape != source_.output().shape) {
      node_.outputs[0] = add_value(wanted, shape);
    }
    add_builtin(node_);
    if (channels_first) {
      add_builtin(
          {wanted, "nnapi.TRANSPOSE", node_.outputs, {wanted}, {{"perm", Integers{0, 3, 1, 2}}}});
    } else if (node_.outputs[0] != wanted) {
      add_builtin(
          {wanted, "nnapi.RESHAPE", node_.outputs, {wanted}, {{"shape", source_.output().shape}}});
    }
    return node_.outputs[0];
  }

 private:
  std::string add_value(const std::string& like, const Shape& shape) {
    std::string name = graph_.unused_name(like + "_");
    TensorType type = graph_.value(like).type;
    type.shape = shape;
    graph_.values[name].type = type;
    return name;
  }

  /// Moves the first input's values, before the operator reads them.
  std::string add_step(const std::string& op, Attributes attributes) {
    Node step{node_.name, op, {node_.inputs[0]}, {"result"}, std::move(attributes)};
    step.outputs = {add_value(step.inputs[0], infer_outputs({graph_, step})[0].shape)};
    add_builtin(step);
    return step.outputs[0];
  }

  void pad_implicitly() {
    if (source_.text("padding") != "explicit") {
      return;
    }
    const Integers pads = source_.integers("pads");
    node_.attributes.erase("pads");
    node_.attributes["padding"] = std::string("valid");
    if (source_.op().attribute("output_size", source_.opset()) != nullptr) {
      require(std::ranges::max(pads) == 0, "explicit padding for a transposed convolution");
      const Shape& result = source_.output().shape;
      const size_t height = source_.text("layout") == "NCHW" ? 2 : 1;
      node_.attributes["output_size"] = Integers{result[height], result[height + 1]};
    } else if (std::ranges::max(pads) > 0) {
      require(source_.has_input(1), "explicit padding for a pool");
      node_.inputs[0] = add_step(
          "nnapi.PAD", {{"paddings", Integers{0, 0, pads[0], pads[2], pads[1], pads[3], 0, 0}}});
    }
  }

  /// Spells out what TFLite wants stated, and drops what it works out for itself.
  static Attributes restated(const NodeView& node) {
    Attributes attributes = node.node().attributes;
    for (const char* implied : {"scalars", "to", "groups", "scales"}) {
      attributes.erase(implied);
    }
    const std::string& op = node.node().op;
    const Shape& result = node.output().shape;
    if (op == "nnapi.RESIZE_BILINEAR" || op == "nnapi.RESIZE_NEAREST_NEIGHBOR") {
      attributes["size"] = Integers{result[1], result[2]};
    } else if (op == "nnapi.TRANSPOSE_CONV_2D") {
      attributes["output_size"] = result;
    } else if (op == "nnapi.DEPTHWISE_CONV_2D") {
      attributes["multiplier"] = result[3] / node.shape(0)[3];
    } else if (op == "nnapi.ARGMAX" || op == "nnapi.ARGMIN") {
      attributes["output_type"] = type_code_of(DType::int32);
    } else if (op == "nnapi.BATCH_TO_SPACE_ND" || op == "nnapi.SPACE_TO_BATCH_ND") {
      attributes.try_emplace(op == "nnapi.BATCH_TO_SPACE_ND" ? "crops" : "paddings",
                             Integers(2 * node.integers("block").size()));
    } else if (op == "nnapi.TRANSPOSE" && !node.has("perm")) {
      Integers reversed(node.rank(0));
      std::iota(reversed.rbegin(), reversed.rend(), 0);
      attributes["perm"] = reversed;
    }
    return attributes;
  }

  Tensor constant_for(const std::string& attribute, const Attribute& value,
                      const TensorType& data) {
    if (attribute == "axis") {
      return Tensor::of_integers(DType::int32, {}, {std::get<int64_t>(value)});
    }
    if (attribute == "value") {
      Tensor fill({data.dtype, {}, data.quantisation});
      const float real = std::get<float>(value);
      fill.set_real(0, data.quantisation ? std::round(real / data.quantisation->scale()) +
                                               static_cast<float>(data.quantisation->zero_point)
                                         : real);
      return fill;
    }
    const auto& values = std::get<Integers>(value);
    const bool in_pairs = attribute == "paddings" || attribute == "crops";
    return Tensor::of_integers(
        DType::int32, in_pairs ? Shape{std::ssize(values) / 2, 2} : Shape{std::ssize(values)},
        values);
  }

  void add_builtin(const Node& node) {
    const NodeView view(graph_, node);
    const Builtin& builtin = builtin_for(view);
    Attributes left = restated(view);
    const auto take = [&](const std::string& name) -> std::optional<Attribute> {
      if (const auto entry = left.extract(name); !entry.empty()) {
        return entry.mapped();
      }
      const Attribute* initial = view.find(name);
      return initial != nullptr ? std::optional(*initial) : std::nullopt;
    };
    Node stored{node.name, builtin.name, node.inputs, node.outputs};
    if (builtin.name == "TRANSPOSE_CONV") {
      std::swap(stored.inputs[0], stored.inputs[1]);
    }
    for (size_t i = 0; i < builtin.inputs.size(); ++i) {
      if (const std::string& name = builtin.inputs[i]; !name.empty()) {
        const Tensor values = constant_for(name, take(name).value(), view.input(0));
        stored.inputs.insert(stored.inputs.begin() + static_cast<ptrdiff_t>(i),
                             graph_.add_constant(name, values));
      }
    }
    for (const Field& field : builtin.fields) {
      if (const std::optional<Attribute> value = take(field.attribute)) {
        stored.attributes.emplace(field.attribute, *value);
      }
    }
    for (const auto& [name, value] : left) {
      const bool is_last_axis = name == "axis" && view.axis() + 1 == view.shape(0).size();
      require(is_last_axis || is_default(view.op(), graph_.opset, name, value),
              fmt::format("{} with another {}", builtin.name, name));
    }
    graph_.nodes.push_back(std::move(stored));
  }

  const NodeView& source_;
  Graph& graph_;
  Node node_;
};

}  // namespace

void check_codes(const NodeView& node) {
  const std::string& op = node.node().op;
  if (op == "Where") {
    require(node.input(1).quantisation == node.output().quantisation &&
                node.input(2).quantisation == node.output().quantisation,
            "SELECT_V2 of unlike scales");
  }
  if (!node.has_input(0) || !node.input(0).quantisation) {
    return;
  }
  require(op != "nnapi.PRELU" || node.input(1).dtype != DType::int16, "PRELU with int16 slopes");
  const bool is_signed = node.input(0).dtype == DType::int8;
  if (node.op().weight_axis) {
    const TensorType& weights = node.input(1);
    const bool is_wide = node.input(0).dtype == DType::int16;
    require(weights.dtype == (is_wide ? DType::int8 : node.input(0).dtype),
            fmt::format("{} weights for {} data", name_of(weights.dtype),
                        name_of(node.input(0).dtype)));
    require(!is_signed || weights.quantisation.value().zero_point == 0,
            "int8 weights with a zero point");
  }
  if (op == "nnapi.MAXIMUM" || op == "nnapi.MINIMUM" || op == "opsweep.Pack" ||
      (op == "nnapi.CONCATENATION" && is_signed)) {
    for (size_t i = 0; i < node.input_count(); ++i) {
      require(node.input(i).quantisation == node.output().quantisation, op + " of unlike scales");
    }
  }
}

std::string export_node(const NodeView& node, Graph& into) {
  if (node.op().domain == domains::nnapi) {
    return Exporter(node, into).add();
  }
  into.nodes.push_back(standard_builtin(node, into));
  return node.node().outputs[0];
}

}  // namespace opsweep::tflite

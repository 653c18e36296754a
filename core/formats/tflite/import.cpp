#include "core/formats/tflite/import.h"

#include <algorithm>

#include "core/formats/onnx_types.h"
#include "core/ops/nnapi/operation.h"

namespace opsweep::tflite {
namespace {

bool holds(const Attribute& value, const auto& wanted) {
  const auto* held = std::get_if<std::remove_cvref_t<decltype(wanted)>>(&value);
  return held != nullptr && *held == wanted;
}

bool changes_nothing(const Attribute& value) {
  return holds(value, int64_t{0}) || holds(value, std::string("none")) ||
         holds(value, Integers{1, 1});
}

class Importer {
 public:
  Importer(const StoredOperator& stored, Graph& graph)
      : stored_(stored),
        name_(stored.builtin.name),
        graph_(graph),
        node_{stored.outputs.at(0), stored.builtin.op, {}, stored.outputs, stored.options} {}

  void import() {
    read_inputs();
    adapt_layers();
    adapt_recurrence();
    adapt_arithmetic();
    adapt_movement();
    const Operator& op = find_operator(node_.op);
    std::erase_if(node_.attributes, [&](const auto& entry) {
      return op.attribute(entry.first, graph_.opset) == nullptr && changes_nothing(entry.second);
    });
    if (op.attribute("scalars", graph_.opset) != nullptr) {
      node_.attributes["scalars"] = 1;
    }
    if (op.attribute("to", graph_.opset) != nullptr) {
      node_.attributes["to"] = std::string(name_of(declared().dtype));
    }
    add(node_);
  }

 private:
  const TensorType& declared(size_t i = 0) const { return graph_.value(stored_.outputs[i]).type; }

  const TensorType& input(size_t i) const {
    if (i >= node_.inputs.size() || node_.inputs[i].empty()) {
      throw InputError("{} lacks an input", name_);
    }
    return graph_.value(node_.inputs[i]).type;
  }

  Integers take_list(const std::string& attribute) {
    const auto entry = node_.attributes.extract(attribute);
    if (entry.empty()) {
      throw InputError("{} lacks its {}", name_, attribute);
    }
    return std::get<Integers>(entry.mapped());
  }

  Attribute constant_as(const std::string& attribute, const Tensor& data) const {
    if (attribute != "axis" && attribute != "value") {
      return data.integers();
    }
    if (data.size() != 1) {
      throw InputError("the {} of {} is not one value", attribute, name_);
    }
    const Quantisation codes = data.type().quantisation.value_or(Quantisation());
    return attribute == "axis"
               ? Attribute(data.integer(0))
               : static_cast<float>((data.real(0) - codes.zero_point) * codes.scale());
  }

  /// Where a model computes a result's size as it runs, the size that it declares stands in.
  void read_inputs() {
    const std::vector<std::string>& attributes = stored_.builtin.inputs;
    const Shape& result = declared().shape;
    for (size_t i = 0; i < std::max(stored_.inputs.size(), attributes.size()); ++i) {
      const std::string name = i < stored_.inputs.size() ? stored_.inputs[i] : "";
      const std::string attribute = i < attributes.size() ? attributes[i] : "";
      if (attribute.empty()) {
        node_.inputs.push_back(name);
      } else if (!name.empty() && graph_.value(name).data) {
        node_.attributes[attribute] = constant_as(attribute, *graph_.value(name).data);
      } else if (attribute == "shape" || attribute == "output_size") {
        node_.attributes[attribute] = result;
      } else if (attribute == "size" && result.size() == 4) {
        node_.attributes[attribute] = Integers{result[1], result[2]};
      } else if (!name.empty()) {
        throw InputError("{} computes its {} as it runs; opsweep needs a constant", name_,
                         attribute);
      }
    }
    while (!node_.inputs.empty() && node_.inputs.back().empty()) {
      node_.inputs.pop_back();
    }
  }

  void adapt_layers() {
    node_.attributes.erase("multiplier");
    node_.attributes.erase("output_type");
    if (name_ == "TRANSPOSE_CONV") {
      input(1);  // throws if it is absent
      std::swap(node_.inputs[0], node_.inputs[1]);
      const Integers shape = take_list("output_size");
      node_.attributes["output_size"] = shape.size() == 4 ? Integers{shape[1], shape[2]} : shape;
    } else if (name_ == "CONV_2D" && input(0).shape.size() == 4 && input(1).shape.size() == 4 &&
               input(1).shape[3] > 0 && input(0).shape[3] > input(1).shape[3]) {
      node_.op = "nnapi.GROUPED_CONV_2D";
      node_.attributes["groups"] = input(0).shape[3] / input(1).shape[3];
    }
    if (find_operator(node_.op).weight_axis && node_.inputs.size() > 2) {
      give_bias_scales();
    }
  }

  /// Kernels add a bias to the sums as it is, whatever scale the file gives it.
  void give_bias_scales() {
    Value bias = graph_.value(node_.inputs[2]);
    if (!bias.data || is_float(bias.type.dtype) || !input(0).quantisation ||
        !input(1).quantisation) {
      return;
    }
    Quantisation sums{input(1).quantisation->scales};
    if (sums.per_channel() && bias.type.shape != Shape{std::ssize(sums.scales)}) {
      throw InputError("the bias of {} does not match its weights' scales", name_);
    }
    for (float& scale : sums.scales) {
      scale *= input(0).quantisation->scale();
    }
    if (bias.type.quantisation != sums) {
      bias.type.quantisation = sums;
      node_.inputs[2] = graph_.add_constant(node_.name + "/bias", bias.data->viewed_as(bias.type));
    }
  }

  /// The last intermediate of a quantised LSTM is its hidden state, and the others are its gates.
  void adapt_recurrence() {
    const std::vector<Quantisation>& codes = stored_.intermediates;
    if (!name_.ends_with("LSTM") || !input(0).quantisation) {
      return;
    }
    if (codes.size() != 5) {
      throw InputError("{} has {} intermediate tensors; opsweep reads the quantised form with 5",
                       name_, codes.size());
    }
    node_.attributes["intermediate_scales"] =
        Reals{codes[0].scale(), codes[1].scale(), codes[2].scale(), codes[3].scale()};
    node_.attributes["hidden_scale"] = codes[4].scale();
    node_.attributes["hidden_zero_point"] = codes[4].zero_point;
  }

  void adapt_arithmetic() {
    if (name_ == "DIV" && !is_float(input(0).real_dtype())) {
      node_.op = "Div";
    } else if (name_ == "FLOOR_DIV" && is_float(input(0).real_dtype())) {
      node_.inputs = {add_step("nnapi.DIV", node_.inputs)};
      node_.op = "nnapi.FLOOR";
    } else if (name_ == "SQUARE" || name_ == "SQUARED_DIFFERENCE") {
      input(0);  // throws if it is absent
      node_.inputs.assign(2, name_ == "SQUARE" ? std::string(node_.inputs[0])
                                               : add_step("nnapi.SUB", node_.inputs));
    } else if (name_ == "GELU") {
      Attribute& approximate = node_.attributes["approximate"];
      approximate = std::string(changes_nothing(approximate) ? "none" : "tanh");
    } else if (name_ == "RELU_0_TO_1") {
      for (const double bound : {0, 1}) {
        node_.inputs.push_back(add_constant(Tensor::of_reals(input(0).real_dtype(), {}, {bound})));
      }
    }
  }

  void adapt_movement() {
    node_.attributes.erase("count");
    if (name_ == "SHAPE") {
      const Shape& shape = input(0).shape;
      const Tensor sizes = Tensor::of_integers(declared().dtype, {std::ssize(shape)}, shape);
      node_.attributes = {{"value", sizes}};
      node_.inputs.clear();
    } else if (name_ == "DENSIFY") {
      // The reader has made the tensor dense, and its scales may differ from channel to channel.
      graph_.value(node_.outputs[0]).type = input(0);
    } else if (name_ == "BROADCAST_TO") {
      node_.inputs.push_back(add_constant(Tensor::of_list(take_list("shape"))));
    } else if (name_ == "SLICE") {
      adapt_slice();
    } else if (name_ == "SPLIT") {
      node_.attributes["num_outputs"] = std::ssize(node_.outputs);
    } else if (name_ == "SPLIT_V") {
      adapt_split();
    } else if (name_ == "MIRROR_PAD") {
      node_.inputs.push_back(
          add_constant(Tensor::of_list(nnapi::standard_pads(take_list("paddings")))));
      node_.attributes["mode"] = std::string("reflect");
    }
  }

  /// It has sizes in place of ends, and −1 for all that is left.
  void adapt_slice() {
    const Integers begin = take_list("begin");
    Integers end = take_list("end");
    for (size_t i = 0; i < std::min(begin.size(), end.size()); ++i) {
      end[i] =
          end[i] < 0 ? max_elements : element_count(Shape{begin[i]}) + element_count(Shape{end[i]});
    }
    node_.attributes = {{"begin", begin}, {"end", end}, {"strides", Integers(begin.size(), 1)}};
  }

  /// A size of −1 takes what the others leave.
  void adapt_split() {
    Integers sizes = take_list("split");
    const NodeView view(graph_, node_);
    int64_t left = input(0).shape[view.axis()];
    for (const int64_t size : sizes) {
      left -= std::clamp<int64_t>(size, 0, std::max<int64_t>(left, 0));
    }
    std::ranges::replace(sizes, -1, left);
    node_.inputs.push_back(add_constant(Tensor::of_list(sizes)));
  }

  std::string add_constant(Tensor values) {
    return graph_.add_constant(node_.name + "/p", std::move(values));
  }

  /// Adds a node before this one, with a real result.
  std::string add_step(const std::string& op, const std::vector<std::string>& inputs) {
    const std::string name = graph_.unused_name(node_.name + "/step");
    define_outputs(graph_, graph_.nodes.emplace_back(Node{name, op, inputs, {name}}));
    return name;
  }

  void add(Node node) {
    const OutputTypes types = infer_outputs({graph_, node});
    // Indices are int32 in NNAPI, and may be int64 here.
    if ((name_ == "ARG_MAX" || name_ == "ARG_MIN") && declared().dtype == DType::int64) {
      node.name = node.outputs[0] = graph_.unused_name(node_.name + "/index");
      define_outputs(graph_, graph_.nodes.emplace_back(node));
      graph_.nodes.push_back(
          {node_.name, "Cast", {node.name}, {node_.name}, {{"to", onnx_type(DType::int64)}}});
      define_outputs(graph_, graph_.nodes.back());
      return;
    }
    for (size_t i = 0; i < types.size(); ++i) {
      TensorType& type = graph_.value(node.outputs[i]).type;
      const bool is_per_channel = type.quantisation && type.quantisation->per_channel();
      if (type.real_dtype() != types[i].dtype || (is_per_channel && name_ != "DENSIFY")) {
        const std::string cause =
            fmt::format("{} gives {}, but '{}' is declared as {}", name_, to_string(types[i]),
                        node.outputs[i], to_string(type));
        if (is_float(types[i].dtype) && !is_float(type.real_dtype()) && is_float(input(0).dtype)) {
          throw Contradiction("{}", cause);
        }
        throw InputError("{}", cause);
      }
      type.shape = types[i].shape;
    }
    graph_.nodes.push_back(std::move(node));
  }

  const StoredOperator& stored_;
  const std::string& name_;
  Graph& graph_;
  Node node_;
};

}  // namespace

void import_operator(const StoredOperator& stored, Graph& graph) {
  if (stored.outputs.empty()) {
    throw InputError("{} has no outputs", stored.builtin.name);
  }
  Importer(stored, graph).import();
}

}  // namespace opsweep::tflite

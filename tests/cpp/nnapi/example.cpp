#include "example.h"

#include <sstream>

#include <nlohmann/json.hpp>

#include "core/ops/nnapi/lstm.h"
#include "core/ops/nnapi/operation.h"

namespace opsweep {
namespace {

using nlohmann::json;

/// The operands of each operation. "*" is a tensor, and any other word an attribute, to which a
/// repeated word adds one more element. `pads` are implicit where the operands are too few.
std::string signature_of(const std::string& op) {
  static const std::vector<std::pair<std::string, std::string>> signatures{
      {"ADD DIV MUL SUB", "* * activation"},
      {"ARGMAX ARGMIN EXPAND_DIMS L2_NORMALIZATION", "* axis"},
      {"AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D",
       "* pads strides strides filter filter activation layout"},
      {"BATCH_TO_SPACE_ND", "* block layout"},
      {"CONV_2D", "* * * pads strides strides activation layout dilations dilations"},
      {"DEPTHWISE_CONV_2D", "* * * pads strides strides - activation layout dilations dilations"},
      {"DEPTH_TO_SPACE SPACE_TO_DEPTH", "* block_size layout"},
      {"ELU", "* alpha"},
      {"FILL", "shape *"},
      {"FULLY_CONNECTED", "* * * activation"},
      {"GATHER", "* axis *"},
      {"GROUPED_CONV_2D", "* * * pads strides strides groups activation layout"},
      {"INSTANCE_NORMALIZATION", "* gamma beta epsilon layout"},
      {"LOCAL_RESPONSE_NORMALIZATION", "* radius bias alpha beta axis"},
      {"LOG_SOFTMAX SOFTMAX", "* beta axis"},
      {"LSTM", "* * * * * * * * * * * * * * * * * * * * activation cell_clip projection_clip"},
      {"MEAN REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_SUM", "* axes keep_dims"},
      {"PAD PAD_V2", "* paddings value"},
      {"QUANTIZED_LSTM",
       "* * * * * * * * * * * * * * * * * * * * * * * * cell_clip projection_clip "
       "intermediate_scales "
       "intermediate_scales intermediate_scales intermediate_scales hidden_zero_point "
       "hidden_scale"},
      {"RESHAPE", "* shape"},
      {"RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR",
       "* size size layout align_corners half_pixel_centers"},
      {"SPACE_TO_BATCH_ND", "* block paddings layout"},
      {"SQUEEZE", "* axes"},
      {"STRIDED_SLICE", "* begin end strides begin_mask end_mask shrink_axis_mask"},
      {"TILE", "* multiples"},
      {"TRANSPOSE", "* perm"},
      {"TRANSPOSE_CONV_2D", "* * * pads strides strides activation layout"}};
  for (const auto& [names, signature] : signatures) {
    if ((" " + names + " ").find(" " + op + " ") != std::string::npos) {
      return signature;
    }
  }
  return "";
}

/// Explicit padding has four integers where implicit padding has one.
bool pads_explicitly(const json& inputs, const Names& words) {
  const auto is_integer = [](const json& operand) { return operand["type"] == "INT32"; };
  const auto layout = std::ranges::find(words, "layout");
  const auto first = std::ranges::find(words, "pads") - words.begin();
  const auto last = std::find_if_not(inputs.begin() + first, inputs.end(), is_integer);
  return last - inputs.begin() == layout - words.begin() + 3;
}

Names words_for(const std::string& op, const json& inputs) {
  std::istringstream text(signature_of(op));
  Names words(std::istream_iterator<std::string>(text), {});
  if (const auto pads = std::ranges::find(words, "pads"); pads != words.end()) {
    const Names spelt = pads_explicitly(inputs, words) ? Names(4, "pads")
                        : op == "TRANSPOSE_CONV_2D"    ? Names{"output_size", "padding"}
                                                       : Names{"padding"};
    words.insert(words.erase(pads), spelt.begin(), spelt.end());
  }
  words.resize(inputs.size(), "*");
  if (op == "CONCATENATION") {
    words.back() = "axis";
  }
  return words;
}

TensorType type_of(const json& operand) {
  const std::string name = operand["type"];
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  TensorType type{has("FLOAT32")            ? DType::float32
                  : has("FLOAT16")          ? DType::float16
                  : has("BOOL")             ? DType::boolean
                  : has("QUANT16")          ? DType::int16
                  : name.ends_with("ASYMM") ? DType::uint8
                  : has("QUANT8")           ? DType::int8
                                            : DType::int32,
                  operand["shape"]};
  if (operand.contains("scales")) {
    type.quantisation = {operand["scales"], 0, operand["channel_dim"]};
  } else if (has("QUANT")) {
    type.quantisation = {{operand["scale"].get<float>()}, operand["zero_point"]};
  }
  return type;
}

std::vector<double> values_of(const json& operand) {
  std::vector<double> values;
  for (const json& value : operand["data"]) {
    values.push_back(value.is_string()    ? std::stod(value.get<std::string>())
                     : value.is_boolean() ? static_cast<double>(value.get<bool>())
                                          : value.get<double>());
  }
  return values;
}

Tensor tensor_of(const json& operand, TensorType type) {
  Tensor tensor(std::move(type));
  tensor.set_reals(values_of(operand));
  return tensor;
}

Attribute attribute_of(const std::string& name, std::vector<double> v, bool is_list, bool is_real) {
  const auto code = static_cast<size_t>(v.empty() ? 0 : std::abs(v[0]));
  if (name == "activation") {
    return Names{"none", "relu", "relu1", "relu6", "tanh", "", "sigmoid"}.at(code);
  }
  if (name == "layout" || name == "padding") {
    return (name == "layout" ? Names{"NHWC", "NCHW"} : Names{"", "same", "valid"}).at(code);
  }
  // NNAPI has widths before heights, and pads from the left, right, top and bottom.
  if (!is_list && v.size() == 2) {
    v = {v[1], v[0]};
  } else if (name == "pads") {
    v = {v[2], v[0], v[3], v[1]};
  }
  if (is_list || v.size() > 1) {
    return is_real ? Attribute(Reals(v.begin(), v.end())) : Integers(v.begin(), v.end());
  }
  return is_real ? Attribute(static_cast<float>(v[0])) : static_cast<int64_t>(v[0]);
}

class ExampleReader {
 public:
  explicit ExampleReader(const json& example)
      : source_(example), op_(example["op"]), node_{"subject", "nnapi." + op_} {}

  Example read() && {
    read_operands();
    restate_attributes();
    for (size_t i = 0; i < node_.inputs.size(); ++i) {
      if (!node_.inputs[i].empty() &&
          find_operator(node_.op).operand(i).kind == OperandKind::bias) {
        scale_bias(i);
      }
    }
    // An LSTM's first output is scratch space.
    const json& outputs = source_["outputs"];
    const std::vector<json> results(outputs.begin() + (op_ == "LSTM" ? 1 : 0), outputs.end());
    for (size_t i = 0; i < results.size(); ++i) {
      node_.outputs.push_back(fmt::format("y{}", i));
    }
    define_outputs(graph_, node_);
    Example example;
    for (size_t i = 0; i < results.size(); ++i) {
      const TensorType wanted = stored_type(results[i]);
      if (TensorType& type = graph_.value(node_.outputs[i]).type; wanted.quantisation) {
        type = {wanted.dtype, type.shape, wanted.quantisation};
      }
      example.expected.push_back(results[i]["data"].is_null()
                                     ? std::nullopt
                                     : std::optional(tensor_of(results[i], wanted)));
    }
    graph_.outputs = node_.outputs;
    graph_.nodes = {node_};
    example.test = {source_["name"], graph_};
    for (const std::string& name : graph_.inputs) {
      example.test.inputs.push_back(graph_.value(name).data.value());
    }
    return example;
  }

 private:
  TensorType stored_type(const json& operand) const {
    TensorType type = type_of(operand);
    return op_ == "CAST" ? TensorType{type.dtype, type.shape} : type;
  }

  void add_tensor(const json& operand) {
    const size_t i = node_.inputs.size();
    node_.inputs.push_back(operand["data"].is_null() ? "" : fmt::format("x{}", i));
    if (!operand["data"].is_null()) {
      const Tensor data = tensor_of(operand, stored_type(operand));
      const OperandKind kind = find_operator(node_.op).operand(i).kind;
      const bool constant = kind == OperandKind::weights || kind == OperandKind::bias;
      graph_.values[node_.inputs[i]] = {data.type(), constant, data};
      if (!constant) {
        graph_.inputs.push_back(node_.inputs[i]);
      }
    }
  }

  void read_operands() {
    const json& inputs = source_["inputs"];
    const Names words = words_for(op_, inputs);
    std::vector<double> values;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (words[i] == "*") {
        add_tensor(inputs[i]);
      } else if (words[i] != "-" && !inputs[i]["data"].is_null()) {
        values.resize(i > 0 && words[i - 1] == words[i] ? values.size() : 0);
        std::ranges::copy(values_of(inputs[i]), std::back_inserter(values));
        if (i + 1 == words.size() || words[i + 1] != words[i]) {
          const TensorType type = type_of(inputs[i]);
          node_.attributes[words[i]] =
              attribute_of(words[i], values, !type.shape.empty(), is_float(type.dtype));
        }
      }
    }
  }

  void restate_attributes() {
    Attributes& attributes = node_.attributes;
    if (attributes.contains("size") && std::holds_alternative<Reals>(attributes["size"])) {
      attributes["scales"] = attributes.extract("size").mapped();
    }
    if (attributes.contains("output_size")) {
      const Integers shape = std::get<Integers>(attributes["output_size"]);
      const size_t height = std::get<std::string>(attributes["layout"]) == "NCHW" ? 2 : 1;
      attributes["output_size"] = Integers{shape[height], shape[height + 1]};
    }
    if (attributes.contains("value") && std::holds_alternative<int64_t>(attributes["value"])) {
      const Quantisation codes = codes_of(0);
      attributes["value"] =
          codes.scale() *
          static_cast<float>(std::get<int64_t>(attributes["value"]) - codes.zero_point);
    }
    if (op_ == "CAST" || op_ == "DEQUANTIZE") {
      attributes["to"] = std::string(name_of(type_of(source_["outputs"][0]).dtype));
    }
  }

  Quantisation codes_of(size_t input) {
    return graph_.value(node_.inputs[input]).type.quantisation.value();
  }

  /// A bias is in the units of the sum that it joins.
  void scale_bias(size_t i) {
    namespace lstm = nnapi::lstm;
    Value& bias = graph_.value(node_.inputs[i]);
    if (bias.type.dtype != DType::int32) {
      return;
    }
    size_t weights = 1;
    float data_scale = codes_of(0).scale();
    if (op_ == "QUANTIZED_LSTM" && i == lstm::projection_bias) {
      weights = lstm::projection_weights;
      data_scale = std::get<float>(node_.attributes["hidden_scale"]);
    } else if (op_ == "QUANTIZED_LSTM") {
      weights = lstm::norm_weights + i - lstm::biases;
      data_scale = 0x1p-10F;
    }
    bias.type.quantisation = {codes_of(weights).scales};
    for (float& scale : bias.type.quantisation->scales) {
      scale *= data_scale;
    }
    bias.data = bias.data->viewed_as(bias.type);
  }

  const json& source_;
  std::string op_;
  Node node_;
  Graph graph_{.opset = nnapi::opset};
};

}  // namespace

Example parse_example(const std::string& line) { return ExampleReader(json::parse(line)).read(); }

}  // namespace opsweep

#include <algorithm>
#include <cmath>
#include <optional>

#include "compiler/rewrites.h"
#include "core/links.h"
#include "core/ops/microsoft/contrib.h"

namespace opsweep {
namespace {

/// ONNX Runtime has a pair of its own, which gives older opsets the newer types of codes.
bool acts_as(const Node& node, const std::string& op) {
  return node.op == op || node.op == microsoft::key_of(op);
}

/// The codes of a QuantizeLinear or DequantizeLinear, if a tensor's type can state them.
std::optional<TensorType> coded_type(const NodeView& node) {
  const bool quantises = acts_as(node.node(), "QuantizeLinear");
  if (!node.has_data(1) || (node.has_input(2) && !node.has_data(2)) ||
      (node.has("block_size") && node.integer("block_size") != 0) ||
      (quantises ? node.input(0) : node.output()).real_dtype() != DType::float32 ||
      is_float((quantises ? node.output() : node.input(0)).dtype)) {
    return std::nullopt;
  }
  const std::vector<double> scales = node.data(1).reals();
  const std::vector<int64_t> zeros =
      node.has_input(2) ? node.data(2).integers() : std::vector<int64_t>{0};
  if (scales.empty() || std::ranges::min(zeros) != std::ranges::max(zeros) ||
      !std::ranges::all_of(scales, [](double s) { return s > 0 && std::isfinite(s); })) {
    return std::nullopt;
  }
  TensorType type = quantises ? node.output() : node.input(0);
  type.quantisation = {{scales.begin(), scales.end()},
                       static_cast<int32_t>(zeros[0]),
                       scales.size() > 1 ? static_cast<int>(node.axis()) : 0};
  return type;
}

/// The same for a DequantizeLinear of blocks. Quantisers give those any finite scales.
std::optional<TensorType> type_in_blocks(const NodeView& node) {
  if (!node.has("block_size") || node.integer("block_size") == 0 || !node.has_data(1) ||
      (node.has_input(2) && !node.has_data(2)) || bits_of(node.input(0).dtype) > 8) {
    return std::nullopt;
  }
  const std::vector<double> scales = node.data(1).reals();
  const std::vector<double> zeros = node.has_input(2) ? node.data(2).reals() : std::vector{0.0};
  TensorType type = node.input(0);
  const auto is_zero = [](double value) { return value == 0; };
  if (scales.empty() || !std::ranges::all_of(scales, [](double s) { return std::isfinite(s); }) ||
      (is_float(type.dtype) && !std::ranges::all_of(zeros, is_zero))) {
    return std::nullopt;
  }
  type.quantisation = {.scales = {scales.begin(), scales.end()},
                       .axis = static_cast<int>(node.axis()),
                       .block = node.integer("block_size"),
                       .real_type = node.output().dtype,
                       .scale_type = node.input(1).dtype};
  if (std::ranges::min(zeros) == std::ranges::max(zeros)) {
    type.quantisation->zero_point = static_cast<int32_t>(zeros[0]);
  } else {
    type.quantisation->zero_points.assign(zeros.begin(), zeros.end());
  }
  return type;
}

class Importer {
 public:
  explicit Importer(Graph& graph) : graph_(graph), links_(graph) {}

  Removals run() {
    for (const Node& node : graph_.nodes) {
      if (acts_as(node, "DequantizeLinear") && graph_.value(node.inputs[0]).constant) {
        import_constant({graph_, node});
      }
    }
    for (const std::string& name : graph_.inputs) {
      import_input(name);
    }
    for (const Node& node : graph_.nodes) {
      if (acts_as(node, "QuantizeLinear") && !removals_.contains(node.name) &&
          !graph_.value(node.inputs[0]).constant) {
        import_result(node.inputs[0]);
      }
    }
    erase_nodes(graph_, removals_, replaced_);
    return removals_;
  }

 private:
  /// The codes on which a tensor's readers agree, if all of them are `op`.
  std::optional<TensorType> agreed(const std::string& name, const std::string& op) const {
    std::optional<TensorType> shared;
    for (const Node* reader : links_.readers(name)) {
      const auto type = acts_as(*reader, op) ? coded_type({graph_, *reader}) : std::nullopt;
      if (!type || type->quantisation.value().per_channel() || shared.value_or(*type) != *type) {
        return std::nullopt;
      }
      shared = type;
    }
    return shared;
  }

  void bypass_readers(const std::string& name) {
    for (const Node* reader : links_.readers(name)) {
      removals_[reader->name] = "gives its tensor a scale";
      replaced_[reader->outputs[0]] = name;
    }
  }

  void import_constant(const NodeView& node) {
    const std::optional<TensorType> blocks = type_in_blocks(node);
    if (const auto type = blocks ? blocks : coded_type(node)) {
      Value& value = graph_.value(node.node().outputs[0]) = {*type, true};
      if (node.has_data(0)) {
        value.data = node.data(0).viewed_as(*type);
      }
    }
  }

  void import_input(const std::string& name) {
    if (const auto type = agreed(name, "DequantizeLinear")) {
      graph_.value(name).type = *type;
      bypass_readers(name);
    }
  }

  void import_result(const std::string& name) {
    const auto type = agreed(name, "QuantizeLinear");
    const auto comes_back = [&](const Node* quantise) {
      const std::string& codes = quantise->outputs[0];
      return links_.readers(codes).empty() || agreed(codes, "DequantizeLinear") == type;
    };
    if (!type || links_.is_output(name) || !std::ranges::all_of(links_.readers(name), comes_back)) {
      return;
    }
    // A tensor that an earlier pair has given other codes must still be requantised.
    std::string source = name;
    while (replaced_.contains(source)) {
      source = replaced_.at(source);
    }
    if (graph_.value(source).type.quantisation && graph_.value(source).type != *type) {
      return;
    }
    graph_.value(source).type = *type;
    bypass_readers(name);
    for (const Node* quantise : links_.readers(name)) {
      bypass_readers(quantise->outputs[0]);
    }
  }

  Graph& graph_;
  Links links_;
  Removals removals_;
  std::map<std::string, std::string> replaced_;
};

}  // namespace

Removals import_quantisation(Graph& graph) { return Importer(graph).run(); }

void match_signedness(Graph& graph, const std::vector<DType>& wanted) {
  const bool is_signed = std::ranges::count(wanted, DType::int8) > 0;
  if (is_signed == (std::ranges::count(wanted, DType::uint8) > 0)) {
    return;
  }
  for (auto& [name, value] : graph.values) {
    TensorType& type = value.type;
    if (type.dtype != (is_signed ? DType::uint8 : DType::int8) || !type.quantisation ||
        type.quantisation->per_channel()) {
      continue;
    }
    type.dtype = is_signed ? DType::int8 : DType::uint8;
    type.quantisation->zero_point += is_signed ? -128 : 128;
    if (value.data) {
      Tensor moved(type);
      std::ranges::transform(value.data->bytes(), moved.bytes().begin(),
                             [](std::byte code) { return code ^ std::byte{0x80}; });
      value.data = std::move(moved);
    }
  }
}

}  // namespace opsweep

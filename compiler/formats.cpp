#include "compiler/formats.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "compiler/folding.h"
#include "core/float_format.h"
#include "core/indexed_graph.h"
#include "core/links.h"
#include "reference_ops/evaluator.h"

namespace opsweep {
namespace {

/// Whether the file's own codes meet plain values in a node of narrow floats, which takes one type.
bool joins_floats(const NodeView& node, size_t i, const Format& format) {
  const std::optional<Quantisation>& codes = node.input(i).quantisation;
  if (!codes || codes->in_blocks() || format.is_coded() || format.values == DType::float32) {
    return false;
  }
  return std::ranges::any_of(node.node().inputs, [&](const std::string& name) {
    return !name.empty() && node.graph().value(name).type.dtype == DType::float32;
  });
}

TensorType stored_as(TensorType type, DType dtype) {
  type.dtype = dtype;
  if (!is_float(dtype)) {
    type.quantisation.emplace();
  } else {
    type.quantisation.reset();
  }
  return type;
}

bool holds_blocks(const NodeView& node, size_t i) {
  return node.has_input(i) && node.input(i).quantisation && node.input(i).quantisation->in_blocks();
}

/// These operators' definitions tie their float parameters to the type of the data or the result.
bool has_tied_parameters(const NodeView& node) {
  static const TensorNames names{"CausalConvWithState", "RMSNormalization", "RotaryEmbedding"};
  return names.contains(node.node().op);
}

/// Whether the node's results have the codes of its inputs.
bool passes_codes_on(const NodeView& node) {
  return node.op().effect != Effect::computes || is_clamp(node.node());
}

class Formatter {
 public:
  Formatter(const Graph& graph, const TensorNames& wide)
      : wide_(wide), result_{{graph.opset, {}, graph.values, graph.inputs, graph.outputs}} {
    result_.graph.nodes.reserve(graph.nodes.size());
    node_names_.reserve(graph.nodes.size());
    for (const Node& node : graph.nodes) {
      node_names_.insert(node.name);
    }
  }

  void add(const NodeView& node, const Format& format) {
    Node formatted = node.node();
    narrow_results(node, format);
    for (size_t i = 0; i < node.input_count(); ++i) {
      if (node.has_input(i) &&
          (node.input(i).dtype == DType::float32 || joins_floats(node, i, format))) {
        const TensorType wanted = stored_as(node.input(i), operand_dtype(node, i, format));
        formatted.inputs[i] = node.is_constant(i) ? constant_as(formatted.inputs[i], wanted)
                                                  : feature_map_as(formatted.inputs[i], wanted);
      } else if (holds_blocks(node, i) && node.input(i).real_dtype() == DType::float32 &&
                 !format.is_coded() && format.values != DType::float32) {
        formatted.inputs[i] = blocks_as(formatted.inputs[i], format.values);
      }
    }
    // A body is written for float32, whatever the nodes around it have become.
    Renaming in_float;
    for (const std::string& name : formatted.captures()) {
      if (result_.unsettled.contains(name)) {
        in_float[name] = feature_map_as(name, node.graph().value(name).type);
      }
    }
    rename_captures(formatted, in_float);
    for (size_t i = 0; i < node.output_count(); ++i) {
      const std::string& name = formatted.outputs[i];
      if (node.has_output(i) && node.output(i).dtype == DType::float32 &&
          format.values != DType::float32) {
        result_.graph.value(name).type = stored_as(node.output(i), dtype_of(name, format));
        result_.unsettled.insert(name);
      }
    }
    result_.graph.nodes.push_back(std::move(formatted));
  }

  FormattedGraph finish() {
    for (std::string& name : result_.graph.outputs) {
      if (result_.unsettled.contains(name)) {
        TensorType wanted = result_.graph.value(name).type;
        wanted.dtype = DType::float32;
        wanted.quantisation.reset();
        name = feature_map_as(name, wanted);
      }
    }
    return std::move(result_);
  }

 private:
  DType dtype_of(const std::string& name, const Format& format) const {
    const bool is_wide = !format.is_narrow && wide_.contains(name) && !narrowed_.contains(name);
    return format.is_coded() && is_wide ? DType::int16 : format.values;
  }

  /// More bits would add nothing to what a narrow node gives, nor to any copy of that.
  void narrow_results(const NodeView& node, const Format& format) {
    const std::vector<std::string>& inputs = node.node().inputs;
    const auto is_narrowed = [&](const std::string& name) { return narrowed_.contains(name); };
    const auto stays_wide = [&](auto& name) { return wide_.contains(name) && !is_narrowed(name); };
    if (format.is_narrow || (passes_codes_on(node) && std::ranges::any_of(inputs, is_narrowed) &&
                             std::ranges::none_of(inputs, stays_wide))) {
      narrowed_.insert(node.node().outputs.begin(), node.node().outputs.end());
    }
  }

  DType operand_dtype(const NodeView& node, size_t i, const Format& format) const {
    const Operand& operand = node.op().operand(i);
    if (!format.is_coded()) {
      const bool stands_apart =
          operand.own_types && operand.kind == OperandKind::parameter && !has_tied_parameters(node);
      return stands_apart ? DType::float32 : format.values;
    }
    // A constant exponent is built into a table, where 2 must stay exactly 2.
    if (operand.kind == OperandKind::parameter ||
        (node.node().op == "Pow" && i == 1 && node.is_constant(i))) {
      return DType::float32;
    }
    if (!node.is_constant(i)) {
      return dtype_of(node.node().inputs[i], format);
    }
    if (operand.kind == OperandKind::bias) {
      // Sums over several blocks have no one unit.
      return holds_blocks(node, 1) ? DType::float32 : DType::int32;
    }
    if (operand.kind == OperandKind::weights && format.weights) {
      return *format.weights;
    }
    const auto is_wide = [&](auto& name) { return dtype_of(name, format) == DType::int16; };
    return std::ranges::any_of(node.node().inputs, is_wide) ? DType::int16 : format.values;
  }

  std::string add_value(const std::string& original, Value value) {
    std::string name =
        result_.graph.unused_name(fmt::format("{}/{}", original, name_of(value.type.dtype)));
    result_.graph.values[name] = std::move(value);
    result_.unsettled.insert(name);
    return name;
  }

  /// Each reader gets a copy, since the scales of weights and biases depend on the reader.
  std::string constant_as(const std::string& name, const TensorType& wanted) {
    return wanted.dtype == DType::float32
               ? name
               : add_value(name, {wanted, true, result_.graph.value(name).data});
  }

  /// The same codes, which stand for values of another type. Float32 scales follow them.
  std::string blocks_as(const std::string& name, DType real_type) {
    Value value = result_.graph.value(name);
    Quantisation& blocks = value.type.quantisation.value();
    blocks.real_type = real_type;
    if (blocks.scale_type == DType::float32) {
      blocks.scale_type = real_type;
      for (float& scale : blocks.scales) {
        scale = static_cast<float>(round_to(real_type, scale));
      }
    }
    if (value.data) {
      value.data = value.data->viewed_as(value.type);
    }
    std::string copy = result_.graph.unused_name(fmt::format("{}/{}", name, name_of(real_type)));
    result_.graph.values[copy] = std::move(value);
    return copy;
  }

  std::string feature_map_as(const std::string& name, const TensorType& wanted) {
    if (result_.graph.value(name).type.dtype == wanted.dtype) {
      return name;
    }
    std::string& converted = converted_[{name, wanted.dtype}];
    if (converted.empty()) {
      converted = add_value(name, {wanted});
      std::string step = converted;
      while (!node_names_.insert(step).second) {
        step += '\'';
      }
      result_.conversions.insert(step);
      result_.graph.nodes.push_back({step, "Identity", {name}, {converted}});
    }
    return converted;
  }

  const TensorNames& wide_;
  TensorNames narrowed_;
  FormattedGraph result_;
  IndexedGraph index_{result_.graph};
  std::unordered_set<std::string> node_names_;
  std::map<std::pair<std::string, DType>, std::string> converted_;
};

}  // namespace

FormattedGraph apply_formats(const Graph& graph,
                             const std::function<Format(const Node&)>& format_of,
                             const TensorNames& wide) {
  const IndexedGraph index(graph);
  Formatter formatter(graph, wide);
  for (const Node& node : graph.nodes) {
    const NodeView view(graph, node);
    formatter.add(view, is_folded(view) || works_on_values(view) ? Format() : format_of(node));
  }
  return formatter.finish();
}

TensorNames with_tied_tensors(const Graph& graph, TensorNames names) {
  names.erase("");
  if (names.empty()) {
    return names;
  }
  const Links links(graph);
  std::vector<std::string> pending(names.begin(), names.end());
  std::unordered_set<const Node*> seen;
  const auto spread = [&](const Node* node, const std::string& from) {
    if (node == nullptr || seen.contains(node) || !passes_codes_on({graph, *node})) {
      return;
    }
    const NodeView view(graph, *node);
    std::vector<std::string> tied = node->outputs;
    for (size_t i = 0; i < view.input_count(); ++i) {
      if (view.is_feature_map(i)) {
        tied.push_back(node->inputs[i]);
      }
    }
    if (std::ranges::count(tied, from) > 0) {
      seen.insert(node);
      std::ranges::copy_if(tied, std::back_inserter(pending), [&](const std::string& name) {
        return !name.empty() && names.insert(name).second;
      });
    }
  };
  while (!pending.empty()) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    spread(links.producer(name), name);
    for (const Node* reader : links.readers(name)) {
      spread(reader, name);
    }
  }
  return names;
}

void convert_by_reshaping(Graph& graph, Node& conversion) {
  const Tensor shape = Tensor::of_list(graph.value(conversion.inputs[0]).type.shape);
  conversion.op = "Reshape";
  conversion.inputs.push_back(graph.add_constant(conversion.outputs[0] + "/shape", shape));
}

}  // namespace opsweep

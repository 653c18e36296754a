#include "core/formats/caffe_writer.h"

#include <algorithm>
#include <set>

#include "core/formats/caffe_weights.h"
#include "core/ops/caffe/layer.h"

namespace opsweep {
namespace {

/// Protobuf's text format takes 0 and 1 for a bool, so only nesting needs knowing.
const std::set<std::string> nms_settings{"nms_threshold", "top_k", "eta"};

Tensor as_floats(const Tensor& values) {
  std::vector<double> reals = values.reals();
  if (const auto& codes = values.type().quantisation) {
    const int64_t inner = codes->per_channel() ? row_major_strides(values.shape())[codes->axis] : 1;
    for (int64_t i = 0; i < values.size(); ++i) {
      reals[i] =
          (reals[i] - codes->zero_point) * codes->scale(i / inner % std::ssize(codes->scales));
    }
  }
  return Tensor::of_reals(DType::float32, values.shape(), reals);
}

std::string shape_text(const Shape& shape) {
  std::string text = "shape {";
  for (const int64_t size : shape) {
    text += fmt::format(" dim: {}", size);
  }
  return text + " }";
}

std::string setting_text(const std::string& name, const Attribute& attribute) {
  if (name == "shape") {
    return "    " + shape_text(std::get<Integers>(attribute)) + "\n";
  }
  return std::visit(
      [&]<class T>(const T& value) {
        std::string text;
        if constexpr (std::is_same_v<T, Integers> || std::is_same_v<T, Reals>) {
          for (const auto item : value) {
            text += fmt::format("    {}: {}\n", name, item);
          }
        } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
          text = fmt::format("    {}: {}\n", name, value);
        }
        return text;
      },
      attribute);
}

std::string settings_text(const Node& node, const caffe::Layer& spelling) {
  std::string own;
  std::string nested;
  for (const auto& [name, attribute] : node.attributes) {
    if (node.op == "caffe.DetectionOutput" && nms_settings.contains(name)) {
      nested += setting_text(name, attribute);
    } else {
      own += setting_text(name, attribute);
    }
  }
  if (!nested.empty()) {
    own += fmt::format("    nms_param {{\n{}    }}\n", nested);
  }
  return own.empty() ? "" : fmt::format("  {} {{\n{}  }}\n", spelling.settings, own);
}

std::string layer_text(std::string_view name, std::string_view type, const Names& bottoms,
                       const Names& tops, std::string_view settings) {
  std::string text = fmt::format("layer {{\n  name: {:?}\n  type: {:?}\n", name, type);
  for (const std::string& bottom : bottoms) {
    text += fmt::format("  bottom: {:?}\n", bottom);
  }
  for (const std::string& top : tops) {
    text += fmt::format("  top: {:?}\n", top);
  }
  return fmt::format("{}{}}}\n", text, settings);
}

}  // namespace

bool is_caffe_graph(const Graph& graph) {
  return std::ranges::all_of(
      graph.nodes, [](auto& node) { return find_operator(node.op).domain == domains::caffe; });
}

CaffeFiles write_caffe(const Graph& graph) {
  std::string text = "name: \"case\"\n";
  CaffeWeights weights;
  const auto add_source = [&](const std::string& name, const char* type, const char* settings) {
    text += layer_text(
        name, type, {}, {name},
        fmt::format("  {} {{ {} }}\n", settings, shape_text(graph.value(name).type.shape)));
  };
  const auto store = [&](const std::string& layer, const Value& value) {
    if (value.data) {
      weights[layer].push_back(as_floats(*value.data));
    }
  };
  for (const std::string& name : graph.inputs) {
    add_source(name, "Input", "input_param");
  }
  for (const Node& node : graph.nodes) {
    const std::string type = OperatorName::of(node.op).type;
    const caffe::Layer& spelling = *caffe::layers().find(type);
    Names bottoms;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i].empty()) {
        continue;
      }
      const Value& value = graph.value(node.inputs[i]);
      if (value.constant && spelling.blobs && i >= spelling.first_blob) {
        store(node.name, value);
        continue;
      }
      if (value.constant && !weights.contains(node.inputs[i])) {
        add_source(node.inputs[i], "Parameter", "parameter_param");
        store(node.inputs[i], value);
      }
      bottoms.push_back(node.inputs[i]);
    }
    text += layer_text(node.name, type, bottoms, type == "Silence" ? Names() : node.outputs,
                       settings_text(node, spelling));
  }
  return {text, write_caffe_weights(weights)};
}

}  // namespace opsweep

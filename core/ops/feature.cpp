#include "core/ops/feature.h"

#include <algorithm>

#include "core/ops/operator.h"
#include "core/packing.h"

namespace opsweep {
namespace {

using Reader = FeatureValue (*)(const TensorType&);

struct TensorFeature {
  std::string_view name;
  std::string_view meaning;
  Reader read;
  double least;
  bool is_type = false;
};

FeatureValue dimension(const TensorType& type, size_t axis) {
  return axis < type.shape.size() ? FeatureValue(type.shape[axis]) : FeatureValue();
}

/// Spatial dimensions follow the batch and the channels, and are counted from the last.
FeatureValue spatial(const TensorType& type, size_t position) {
  return type.shape.size() >= 2 + position ? from_end(type.shape, position) : FeatureValue();
}

FeatureValue scale_type_of(const TensorType& type) {
  return type.quantisation ? std::string(name_of(type.quantisation->scale_type)) : FeatureValue();
}

const std::vector<TensorFeature> tensor_features{
    {"rank", "number of dimensions", [](auto& t) -> FeatureValue { return t.shape.size(); }, 0},
    {"shape", "list of dimensions", [](auto& t) -> FeatureValue { return t.shape; }, 1},
    {"n", "outermost dimension", [](auto& t) { return dimension(t, 0); }, 1},
    {"c", "second dimension", [](auto& t) { return dimension(t, 1); }, 1},
    {"d", "third spatial dimension from the end", [](auto& t) { return spatial(t, 3); }, 1},
    {"h", "second spatial dimension from the end", [](auto& t) { return spatial(t, 2); }, 1},
    {"w", "last spatial dimension", [](auto& t) { return spatial(t, 1); }, 1},
    {"elements", "number of elements", [](auto& t) -> FeatureValue { return t.elements(); }, 1},
    {"bytes", "size in its stored type", [](auto& t) -> FeatureValue { return packed_bytes(t); },
     1},
    {"type", "stored type", [](auto& t) -> FeatureValue { return std::string(name_of(t.dtype)); },
     0, true},
    {"block", "elements that share a scale; 0 unless it is quantised in blocks",
     [](auto& t) -> FeatureValue { return t.quantisation ? t.quantisation->block : 0; }, 0},
    {"scale_type", "type of its scales, if it is quantised", scale_type_of, 0, true},
    {"zero_points", "whether each of its blocks has a zero point of its own",
     [](auto& t) -> FeatureValue { return t.quantisation && !t.quantisation->zero_points.empty(); },
     0},
};

using TensorFinder = std::function<const TensorType*(const NodeView&)>;

void add_tensor(std::vector<Feature>& features, const std::string& name, const TensorFinder& find) {
  for (const TensorFeature& feature : tensor_features) {
    features.push_back({fmt::format("{}.{}", name, feature.name),
                        std::string(feature.meaning),
                        [find, read = feature.read](const NodeView& node) {
                          const TensorType* type = find(node);
                          return type != nullptr ? read(*type) : FeatureValue();
                        },
                        feature.least,
                        {},
                        feature.is_type});
  }
}

void add_operand(std::vector<Feature>& features, const std::string& name, size_t i) {
  add_tensor(features, name,
             [i](const NodeView& node) { return node.has_input(i) ? &node.input(i) : nullptr; });
  features.push_back({name + ".present", "whether the node has this input",
                      [i](const NodeView& node) { return node.has_input(i); }});
  features.push_back(
      {name + ".constant", "whether it is known before execution", [i](const NodeView& node) {
         return node.has_input(i) ? FeatureValue(node.is_constant(i)) : FeatureValue();
       }});
}

FeatureValue attribute_value(const Attribute* attribute) {
  if (attribute == nullptr) {
    return {};
  }
  return std::visit(
      []<class T>(const T& value) -> FeatureValue {
        if constexpr (std::is_arithmetic_v<T>) {
          return static_cast<double>(value);
        } else if constexpr (std::is_constructible_v<FeatureValue, T>) {
          return value;
        } else {
          return {};
        }
      },
      *attribute);
}

void add_attribute(std::vector<Feature>& features, const AttributeSpec& spec) {
  const std::string& name = spec.name;
  // An attribute has one spec for each range of opsets.
  if (auto known = std::ranges::find(features, "attribute." + name, &Feature::name);
      known != features.end()) {
    known->words.insert(known->words.end(), spec.choices.begin(), spec.choices.end());
    return;
  }
  features.push_back(
      {.name = "attribute." + name,
       .meaning = "the attribute, or its default",
       .read = [name](const NodeView& node) { return attribute_value(node.find(name)); },
       .words = spec.choices});
  features.push_back({"has." + name, "whether the node spells the attribute out",
                      [name](const NodeView& node) { return node.has(name); }});
}

/// The largest (or, with sign −1, the least) value of a feature over the node's feature maps.
Feature over_maps(std::string name, std::string meaning, Reader read, double least, int sign = 1) {
  return {std::move(name), std::move(meaning),
          [read, sign](const NodeView& node) {
            FeatureValue best;
            const auto offer = [&](const TensorType& type) {
              const FeatureValue value = read(type);
              if (!value.missing() &&
                  (best.missing() || sign * *value.number() > sign * *best.number())) {
                best = value;
              }
            };
            for (size_t i = 0; i < node.input_count(); ++i) {
              if (node.is_feature_map(i)) {
                offer(node.input(i));
              }
            }
            for (size_t i = 0; i < node.output_count(); ++i) {
              if (node.has_output(i)) {
                offer(node.output(i));
              }
            }
            return best;
          },
          least};
}

FeatureValue largest_middle_dimension(const TensorType& type) {
  const Shape& shape = type.shape;
  return shape.size() < 4 ? FeatureValue() : *std::max_element(shape.begin() + 2, shape.end() - 1);
}

FeatureValue constant_inputs(const NodeView& node) {
  int count = 0;
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.op().operand(i).kind == OperandKind::data) {
      count += node.is_constant(i) ? 1 : 0;
    }
  }
  return count;
}

FeatureValue is_last(const NodeView& node) {
  return std::ranges::none_of(node.graph().consumers(node.node().outputs[0]), [&](const Node* n) {
    const NodeView reader(node.graph(), *n);
    return reader.has_output(0) && reader.output().quantisation.has_value();
  });
}

FeatureValue followed_by_residual_add(const NodeView& node) {
  const std::string& name = node.node().outputs[0];
  const auto consumers = node.graph().consumers(name);
  if (consumers.size() != 1 || consumers[0]->op != "Add" || node.graph().is_output(name)) {
    return false;
  }
  const NodeView add(node.graph(), *consumers[0]);
  return add.shape(0) == add.shape(1) && !add.is_constant(0) && !add.is_constant(1);
}

std::vector<Feature> general_features() {
  const Reader rank = [](auto& t) -> FeatureValue { return t.shape.size(); };
  return {
      {"opset", "the model's opset", [](auto& node) { return node.opset(); }, oldest_opset},
      {"inputs", "number of inputs", [](auto& node) { return node.input_count(); }, 0},
      {"outputs", "number of outputs", [](auto& node) { return node.output_count(); }, 1},
      {"constant_inputs", "number of data inputs that are constants", constant_inputs, 0},
      {"last", "no quantised node reads the output", is_last},
      {"followed_by_residual_add", "the only reader is an Add of two feature maps of one shape",
       followed_by_residual_add},
      over_maps("maps.min_rank", "least rank of the feature maps, in and out", rank, 0, -1),
      over_maps("maps.max_rank", "their largest rank", rank, 0),
      over_maps(
          "maps.n", "their largest outermost dimension", [](auto& t) { return dimension(t, 0); },
          1),
      over_maps(
          "maps.c", "their largest second dimension", [](auto& t) { return dimension(t, 1); }, 1),
      over_maps("maps.h", "their largest dimension after the second and before the last",
                largest_middle_dimension, 1),
      over_maps(
          "maps.w", "their largest last dimension, from rank 3 up",
          [](auto& t) { return spatial(t, 1); }, 1),
      over_maps(
          "maps.bytes", "their largest size in bytes",
          [](auto& t) -> FeatureValue { return t.bytes(); }, 1),
  };
}

}  // namespace

std::string to_string(const FeatureValue& value) {
  if (const double* number = value.number()) {
    return fmt::format("{}", *number);
  }
  if (const auto* list = std::get_if<std::vector<int64_t>>(&value)) {
    return fmt::format("[{}]", fmt::join(*list, ", "));
  }
  return value.missing() ? "absent" : std::get<std::string>(value);
}

FeatureValue from_end(const std::vector<int64_t>& list, size_t position) {
  return position <= list.size() ? FeatureValue(list[list.size() - position]) : FeatureValue();
}

Feature axis_feature() {
  return {"axis", "the axis, counted from the outermost", [](auto& n) { return n.axis(); }, 0};
}

std::vector<Feature> features_of(const Operator& op) {
  std::vector<Feature> features = op.features;
  for (size_t i = 0; i < op.operands.size(); ++i) {
    add_operand(features, op.operands[i].name, i);
  }
  if (!op.operands.empty() && op.operands[0].name != "input") {
    add_operand(features, "input", 0);
  }
  // A recurrent layer may leave out its first output.
  add_tensor(features, "output", [](const NodeView& node) -> const TensorType* {
    for (size_t i = 0; i < node.node().outputs.size(); ++i) {
      if (node.has_output(i)) {
        return &node.output(i);
      }
    }
    return nullptr;
  });
  for (const AttributeSpec& attribute : op.attributes) {
    add_attribute(features, attribute);
  }
  static const std::vector<Feature> general = general_features();
  features.insert(features.end(), general.begin(), general.end());
  return features;
}

}  // namespace opsweep

#include "conformance/targets/rules/content_features.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

using ContentKind = NamedContent::Kind;

/// A scale of 0 stands for one that is not chosen yet, as when a float model is checked.
const Quantisation* known_codes(const TensorType& type) {
  const bool is_known =
      type.quantisation && !type.quantisation->in_blocks() && type.quantisation->scales[0] != 0;
  return is_known ? &*type.quantisation : nullptr;
}

FeatureValue largest_scale(const NodeView& /*node*/, const Value& value) {
  const Quantisation* codes = known_codes(value.type);
  // That of a bias or of raw sums follows from the other operands'.
  if (codes == nullptr || size_of(value.type.dtype) > 2) {
    return {};
  }
  return double{std::ranges::max(codes->scales)};
}

FeatureValue zero_point_of(const NodeView& /*node*/, const Value& value) {
  const Quantisation* codes = known_codes(value.type);
  return codes != nullptr ? FeatureValue(codes->zero_point) : FeatureValue();
}

FeatureValue is_symmetric(const NodeView& /*node*/, const Value& value) {
  const Quantisation* codes = known_codes(value.type);
  return codes != nullptr ? FeatureValue(codes->zero_point == 0) : FeatureValue();
}

/// While a format is only being tried, a constant has its new type and its old values.
const Tensor* stored_values(const Value& value) {
  const bool in_blocks = value.type.quantisation && value.type.quantisation->in_blocks();
  const bool is_stored = value.constant && value.data && value.data->dtype() == value.type.dtype;
  return is_stored && !in_blocks && value.data->size() > 0 ? &*value.data : nullptr;
}

/// NaN is passed over.
std::pair<double, double> range_of_values(const Tensor& values) {
  double low = INFINITY;
  double high = -INFINITY;
  for (int64_t i = 0; i < values.size(); ++i) {
    low = std::fmin(low, values.real(i));
    high = std::fmax(high, values.real(i));
  }
  return {low, high};
}

FeatureValue least_value(const NodeView& /*node*/, const Value& value) {
  const Tensor* values = stored_values(value);
  return values != nullptr ? range_of_values(*values).first : FeatureValue();
}

FeatureValue largest_value(const NodeView& /*node*/, const Value& value) {
  const Tensor* values = stored_values(value);
  return values != nullptr ? range_of_values(*values).second : FeatureValue();
}

FeatureValue bits_needed(const NodeView& /*node*/, const Value& value) {
  const Tensor* values = stored_values(value);
  if (values == nullptr || is_float(values->dtype())) {
    return {};
  }
  const auto [low, high] = std::ranges::minmax(values->integers());
  return bits_for(low, high, values->dtype());
}

FeatureValue largest_channel_sum(const NodeView& node, const Value& value) {
  const Tensor* values = stored_values(value);
  if (values == nullptr) {
    return {};
  }
  return std::ranges::max(OutputChannels(node, values->shape()).sums(*values));
}

FeatureValue listed_values(const NodeView& /*node*/, const Value& value) {
  const Tensor* values = stored_values(value);
  if (values == nullptr || is_float(values->dtype()) || values->size() > most_listed_values) {
    return {};
  }
  return values->integers();
}

struct ContentFeature {
  std::string_view name;
  std::string_view meaning;
  ContentKind kind;
  FeatureValue (*read)(const NodeView&, const Value&);
  double least = -std::numeric_limits<double>::infinity();
};

const std::vector<ContentFeature> content_table{
    {"scale", "its scale; the largest, if each channel has one", ContentKind::scale, largest_scale,
     0},
    {"zero_point", "the code that stands for 0", ContentKind::zero_point, zero_point_of},
    {"symmetric", "whether its zero point is 0", ContentKind::zero_point, is_symmetric},
    {"min", "a constant's least stored value", ContentKind::min, least_value},
    {"max", "a constant's largest stored value", ContentKind::max, largest_value},
    {"bits", "the bits that a constant's integers need, with any sign bit", ContentKind::bits,
     bits_needed, 1},
    {"sum", "the largest sum of |weight - zero point| in one output channel", ContentKind::sum,
     largest_channel_sum, 0},
    {"values", "a constant's integers, as a list", ContentKind::values, listed_values},
};

/// A tensor as rules name it.
struct NamedTensor {
  std::string written;
  /// Null for the output.
  const Operand* operand = nullptr;

  std::string own_name() const { return operand != nullptr ? operand->name : written; }
};

std::vector<NamedTensor> named_tensors(const Operator& op) {
  std::vector<NamedTensor> tensors;
  for (const Operand& operand : op.operands) {
    tensors.push_back({operand.name, &operand});
  }
  if (!op.operands.empty() && op.operands[0].name != "input") {
    tensors.push_back({"input", op.operands.data()});
  }
  tensors.push_back({"output"});
  return tensors;
}

bool has_content(const Operator& op, const NamedTensor& tensor, ContentKind kind) {
  if (kind == ContentKind::scale || kind == ContentKind::zero_point) {
    return tensor.operand == nullptr || tensor.operand->kind != OperandKind::parameter;
  }
  if (tensor.operand == nullptr) {
    return false;
  }
  if (kind == ContentKind::sum) {
    return tensor.operand->kind == OperandKind::weights && op.weight_axis;
  }
  return kind != ContentKind::values || tensor.operand->kind == OperandKind::parameter;
}

template <class Read>
std::function<FeatureValue(const NodeView&)> reader_of(const std::string& tensor, Read read) {
  return [tensor, read](const NodeView& node) {
    const std::vector<std::string> names = tensors_called(node, tensor);
    return names.empty() ? FeatureValue() : read(node, node.graph().value(names[0]));
  };
}

constexpr std::string_view same_encodings = "same_encodings";

FeatureValue has_same_encodings(const NodeView& node) {
  std::vector<std::string> names = tensors_called(node, "output");
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.op().operand(i).kind == OperandKind::data) {
      names.push_back(node.node().inputs[i]);
    }
  }
  std::vector<std::pair<FeatureValue, FeatureValue>> encodings;
  for (const std::string& name : names) {
    const Value& value = node.graph().value(name);
    if (FeatureValue scale = largest_scale(node, value); !scale.missing()) {
      encodings.emplace_back(std::move(scale), zero_point_of(node, value));
    }
  }
  if (encodings.size() < 2) {
    return {};
  }
  return std::ranges::count(encodings, encodings[0]) == std::ssize(encodings);
}

}  // namespace

std::vector<Feature> content_features(const Operator& op) {
  std::vector<Feature> features{
      {std::string(same_encodings),
       "the data inputs and the outputs have one scale and one zero point", has_same_encodings}};
  for (const NamedTensor& tensor : named_tensors(op)) {
    features.push_back({tensor.written + ".quantised", "whether it holds codes with a scale",
                        reader_of(tensor.own_name(), [](auto&, const Value& value) {
                          return FeatureValue(value.type.quantisation.has_value());
                        })});
    for (const ContentFeature& content : content_table) {
      if (has_content(op, tensor, content.kind)) {
        features.push_back({fmt::format("{}.{}", tensor.written, content.name),
                            std::string(content.meaning),
                            reader_of(tensor.own_name(), content.read), content.least});
      }
    }
  }
  return features;
}

std::vector<NamedContent> contents_behind(const Operator& op, const std::string& feature) {
  std::vector<NamedContent> contents;
  for (const NamedTensor& tensor : named_tensors(op)) {
    if (feature == same_encodings &&
        (tensor.operand == nullptr || tensor.operand->kind == OperandKind::data)) {
      contents.push_back({ContentKind::scale, tensor.own_name()});
      contents.push_back({ContentKind::zero_point, tensor.own_name()});
    }
    if (!feature.starts_with(tensor.written + ".")) {
      continue;
    }
    const std::string property = feature.substr(tensor.written.size() + 1);
    const auto content = std::ranges::find(content_table, property, &ContentFeature::name);
    if (content != content_table.end() && has_content(op, tensor, content->kind)) {
      contents.push_back({content->kind, tensor.own_name()});
    } else if (property == "type") {
      contents.push_back({ContentKind::type, tensor.own_name()});
    }
  }
  return contents;
}

std::vector<std::string> tensors_called(const NodeView& node, const std::string& name) {
  std::vector<std::string> tensors;
  if (name == "output") {
    tensors = node.node().outputs;
  }
  const std::vector<Operand>& operands = node.op().operands;
  const bool is_own_name = std::ranges::count(operands, name, &Operand::name) > 0;
  for (size_t i = 0; i < node.input_count(); ++i) {
    const Operand& operand = node.op().operand(i);
    const bool has_role = (name == "input" && &operand == operands.data()) ||
                          (name == "weights" && operand.kind == OperandKind::weights) ||
                          (name == "bias" && operand.kind == OperandKind::bias);
    if (is_own_name ? operand.name == name : has_role) {
      tensors.push_back(node.node().inputs[i]);
    }
  }
  std::erase(tensors, "");
  return tensors;
}

int bits_for(int64_t low, int64_t high, DType dtype) {
  const auto width = [](int64_t value) {
    return static_cast<int>(std::bit_width(static_cast<uint64_t>(value < 0 ? ~value : value)));
  };
  const int magnitude = std::max(width(low), width(high));
  return is_unsigned(dtype) ? std::max(magnitude, 1) : magnitude + 1;
}

OutputChannels::OutputChannels(const NodeView& node, const Shape& weights) {
  int axis = node.op().weight_axis(node);
  // No one axis has the channels of a vector, or those of a transposed convolution in groups. The
  // latter has its groups along the first axis, and the channels of each along the second.
  if (axis < 0 && weights.size() > 1) {
    groups_ = node.integer("group");
    axis = 1;
  }
  if (axis >= 0) {
    per_group_ = weights.at(axis);
    stride_ = element_count(weights, axis + 1, weights.size());
  }
  group_size_ = element_count(weights) / groups_;
}

std::vector<double> OutputChannels::sums(const Tensor& weights) const {
  const Quantisation codes = weights.type().quantisation.value_or(Quantisation());
  const ChannelOf scale_of(weights.type());
  std::vector<double> totals(count());
  for (int64_t i = 0; i < weights.size(); ++i) {
    totals[of(i)] += std::fmax(std::abs(weights.real(i) - codes.zero(scale_of(i))), 0);
  }
  return totals;
}

}  // namespace opsweep

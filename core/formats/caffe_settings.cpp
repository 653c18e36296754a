#include "core/formats/caffe_settings.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "core/ops/caffe/layer.h"

namespace opsweep {
namespace {

/// Fields that matter only to training, or that choose among equal implementations.
const std::set<std::string> without_effect{"engine",
                                           "filler",
                                           "weight_filler",
                                           "bias_filler",
                                           "scale_filler",
                                           "force_nd_im2col",
                                           "dropout_ratio",
                                           "moving_average_fraction",
                                           "debug_info",
                                           "stable_prod_grad",
                                           "save_output_param",
                                           "visualize",
                                           "visualize_threshold",
                                           "save_file"};

/// Spellings that differ from the type by more than case and underscores.
const std::map<std::string, std::string> synonyms{{"leakyrelu", "ReLU"},
                                                  {"depthwiseconvolution", "Convolution"},
                                                  {"convolutiondepthwise", "Convolution"}};

std::string simplified(std::string_view type) {
  std::string letters;
  for (const unsigned char letter : type) {
    if (letter != '_') {
      letters += static_cast<char>(std::tolower(letter));
    }
  }
  return letters;
}

void read_field(const TextField& field, const AttributeSpec* spec, Attributes& attributes) {
  Attribute& value = attributes.try_emplace(field.name, spec->initial.value_or(0)).first->second;
  if (auto* list = std::get_if<Integers>(&value)) {
    std::ranges::copy(field.value.empty() ? caffe_shape(field) : Integers{field.integer()},
                      std::back_inserter(*list));
  } else if (auto* reals = std::get_if<Reals>(&value)) {
    reals->push_back(field.real());
  } else if (std::holds_alternative<float>(value)) {
    value = field.real();
  } else if (std::holds_alternative<std::string>(value)) {
    const auto word = std::ranges::find(spec->choices, simplified(field.value), simplified);
    value = word != spec->choices.end() ? *word : field.value;
  } else {
    value = field.integer();
  }
}

/// Nested settings, such as nms_param, count as the layer's own.
void read_settings(const TextField& settings, const Operator& op, Attributes& attributes,
                   std::vector<std::string>& strange_fields) {
  for (const TextField& field : settings.fields) {
    if (without_effect.contains(field.name)) {
      continue;
    }
    if (field.name.ends_with("_param")) {
      read_settings(field, op, attributes, strange_fields);
    } else if (const AttributeSpec* spec = op.attribute(field.name, caffe::opset)) {
      if (spec->choices.empty() ||
          std::ranges::count(spec->choices, simplified(field.value), simplified) > 0) {
        read_field(field, spec, attributes);
      } else {
        strange_fields.push_back(fmt::format("line {}: {} is '{}', not one of {}", field.line,
                                             field.name, field.value,
                                             fmt::join(spec->choices, ", ")));
      }
    } else {
      std::vector<std::string> names;
      std::ranges::transform(op.attributes, std::back_inserter(names), &AttributeSpec::name);
      strange_fields.push_back(fmt::format("line {}: {} is no setting of this layer{}", field.line,
                                           field.name, suggestion(field.name, names)));
    }
  }
}

}  // namespace

std::string caffe_layer_type(const TextField& layer) {
  const TextField* type = layer.find("type");
  if (type == nullptr) {
    layer.fail("has no type");
  }
  const std::string letters = simplified(type->value);
  for (const auto& [name, spelling] : caffe::layers().entries()) {
    if (simplified(name) == letters) {
      return name;
    }
  }
  const auto synonym = synonyms.find(letters);
  return synonym != synonyms.end() ? synonym->second : type->value;
}

Attributes caffe_attributes(const TextField& layer, const std::string& type,
                            std::vector<std::string>& strange_fields) {
  Attributes attributes;
  for (const TextField& field : layer.fields) {
    // Forks name the same settings differently: norm_param and normalize_param.
    if (field.name.ends_with("_param") && field.name != "transform_param" &&
        field.name != "loss_param") {
      read_settings(field, find_operator("caffe." + type), attributes, strange_fields);
    }
  }
  return attributes;
}

Shape caffe_shape(const TextField& shape) {
  Shape dimensions;
  for (const TextField& field : shape.fields) {
    if (field.name != "dim") {
      field.fail("stands where only dim may");
    }
    dimensions.push_back(field.integer());
  }
  return dimensions;
}

}  // namespace opsweep

#include "conformance/cases/contents/settling.h"

#include <algorithm>
#include <cmath>

#include "conformance/cases/contents/fixed_encodings.h"
#include "conformance/cases/contents/mentions.h"
#include "conformance/cases/contents/value_limits.h"
#include "conformance/cases/data_set.h"
#include "conformance/targets/rules/content_features.h"

namespace opsweep {
namespace {

using Content = NamedContent::Kind;

/// A scale's words that multiply the usual one. Those far from it serve only to reach a limit.
const std::map<std::string, double> scale_factors{
    {"half", 0.5}, {"double", 2}, {"tiny", 0x1p-12}, {"huge", 0x1p12}};
constexpr double farthest_ordinary_factor = 8;
/// Off the middle, so that a zero point that is ignored shows.
constexpr int64_t usual_zero_offset = -5;

void add_word(std::vector<std::string>& words, std::string word) {
  if (std::ranges::count(words, word) == 0) {
    words.push_back(std::move(word));
  }
}

Knob scale_knob(const Row& row, const NamedContent& content) {
  std::vector<std::string> words{"usual", "input", "half", "double", "binary", "tiny", "huge"};
  for (const double number : mentions_of(row, content).numbers) {
    if (number >= 0x1p-60) {
      const auto scale = static_cast<float>(number);
      for (const float near :
           {scale, std::nextafter(scale, 0.0F), std::nextafter(scale, INFINITY)}) {
        add_word(words, fmt::to_string(near));
      }
    }
  }
  return Knob::choice(knob_name(content), std::move(words));
}

Knob zero_point_knob(const Row& row, const NamedContent& content) {
  std::vector<std::string> words{"usual", "input", "above", "0"};
  for (const int64_t near : integers_near(mentions_of(row, content))) {
    add_word(words, std::to_string(near));
  }
  return Knob::choice(knob_name(content), std::move(words));
}

std::vector<FixedEncoding> demands_on(const Target& target, const Row& row) {
  std::vector<FixedEncoding> demands = target.encodings;
  demands.insert(demands.end(), row.encodings.begin(), row.encodings.end());
  return demands;
}

bool retypes(const FixedEncoding& demand, const Row& row, const NamedContent& content) {
  const std::vector<Operand>& operands = find_operator(row.op).operands;
  const auto operand = std::ranges::find(operands, content.tensor, &Operand::name);
  return demand.dtype && operand != operands.end() &&
         (demand.tensor == content.tensor ||
          (demand.tensor == "weights" && operand->kind == OperandKind::weights) ||
          (demand.tensor == "bias" && operand->kind == OperandKind::bias));
}

/// The constants whose type the target fixes and a rule names.
std::vector<NamedContent> retyped_contents(const Row& row, std::span<const FixedEncoding> demands) {
  std::vector<NamedContent> contents = named_contents(row, Content::type);
  std::erase_if(contents, [&](const NamedContent& content) {
    return std::ranges::none_of(demands, [&](auto& each) { return retypes(each, row, content); });
  });
  return contents;
}

/// Those that have a scale and a zero point to choose.
bool has_own_codes(const TensorType& type) {
  return type.quantisation && !type.quantisation->in_blocks() && size_of(type.dtype) <= 2;
}

}  // namespace

Knobs content_knobs(const Target& target, const Row& row) {
  Knobs knobs;
  for (const NamedContent& content : retyped_contents(row, demands_on(target, row))) {
    knobs.push_back(Knob::choice(knob_name(content), {"fixed", "own"}));
  }
  for (const NamedContent& content : named_contents(row, Content::scale)) {
    knobs.push_back(scale_knob(row, content));
  }
  for (const NamedContent& content : named_contents(row, Content::zero_point)) {
    knobs.push_back(zero_point_knob(row, content));
  }
  return knobs + value_knobs(row);
}

void Settling::settle() {
  const Row& row = draft_.row();
  apply_fixed_encodings();
  for (const Kind kind : {Kind::scale, Kind::zero_point}) {
    for (const NamedContent& content : named_contents(row, kind)) {
      settle_codes(content);
    }
  }
  std::set<std::string> constants;
  for (const NamedContent& content : row.contents) {
    if (content.kind >= Kind::min && constants.insert(content.tensor).second) {
      settle_values(content.tensor);
    }
  }
  // A case departs from a fixed encoding only to stand outside a rule.
  if (disobeys_) {
    draft_.mark_unusual();
    Draft::require(row.backend && !row.backend->accepts(draft_.facts()));
  }
}

void Settling::apply_fixed_encodings() {
  const Target& target = draft_.target();
  std::vector<FixedEncoding> demands = demands_on(target, draft_.row());
  if (demands.empty()) {
    return;
  }
  for (const NamedContent& content : retyped_contents(draft_.row(), demands)) {
    if (draft_.choice(knob_name(content)) == "own") {
      std::erase_if(demands, [&](auto& demand) { return retypes(demand, draft_.row(), content); });
      disobeys_ = true;
    }
  }
  for (const Node& node : draft_.graph_.nodes) {
    fix_encodings(target, &node == &node_.node() ? demands : target.encodings, draft_.graph_, node,
                  draft_.encodings_);
  }
}

void Settling::settle_codes(const NamedContent& content) {
  for (const std::string& tensor : tensors_called(node_, content.tensor)) {
    if (has_own_codes(draft_.graph().value(tensor).type)) {
      settle_code(content.kind, tensor, draft_.choice(knob_name(content)));
    }
  }
}

double Settling::settle_code(Kind kind, const std::string& tensor, const std::string& word) {
  if (const auto known = settled_.find({kind, tensor}); known != settled_.end()) {
    return known->second;
  }
  const double usual = usual_code(kind, tensor);
  double value = usual;
  if (word == "input") {
    Draft::require(node_.has_input(0) && has_own_codes(node_.input(0)) &&
                   tensor != node_.node().inputs[0]);
    value = settle_code(kind, node_.node().inputs[0], "usual");
  } else if (word == "above") {
    value = usual + 1;
  } else if (word == "binary") {
    value = std::ldexp(1.0, std::ilogb(usual));
  } else if (scale_factors.contains(word)) {
    value = usual * scale_factors.at(word);
  } else if (word != "usual") {
    value = std::stod(word);
  }
  Encoding& encoding = encoding_entry(draft_.target(), node_, tensor, draft_.encodings_);
  TensorType& type = draft_.graph_.value(tensor).type;
  Quantisation& codes = type.quantisation.value();
  const auto is_shared = [&](const FixedEncoding& demand) {
    return !demand.like.empty() &&
           std::ranges::count(tensors_called(node_, demand.tensor), tensor) > 0;
  };
  bool is_fixed = !encoding.like.empty() &&
                  std::ranges::any_of(demands_on(draft_.target(), draft_.row()), is_shared);
  if (kind == Kind::scale) {
    is_fixed = is_fixed || encoding.scale;
    encoding.scale = static_cast<float>(value);
    std::ranges::fill(codes.scales, *encoding.scale);
    value = *encoding.scale;
    if (scale_factors.contains(word) &&
        std::max(value / usual, usual / value) > farthest_ordinary_factor) {
      draft_.mark_unusual();
    }
  } else {
    is_fixed = is_fixed || encoding.zero_point;
    // Symmetric arithmetic has no kernels for another, and channels cannot share another.
    const bool may_shift = draft_.target().arithmetic.asymmetric && !encoding.per_channel;
    Draft::require(value == 0 ||
                   (may_shift && static_cast<double>(lowest_of(type.dtype)) <= value &&
                    value <= static_cast<double>(highest_of(type.dtype))));
    encoding.zero_point = codes.zero_point = static_cast<int32_t>(value);
  }
  disobeys_ = disobeys_ || (is_fixed && value != usual);
  return settled_[{kind, tensor}] = value;
}

double Settling::usual_code(Kind kind, const std::string& tensor) {
  const Encoding encoding = encoding_entry(draft_.target(), node_, tensor, draft_.encodings_);
  const bool is_scale = kind == Kind::scale;
  if (is_scale && encoding.scale) {
    return *encoding.scale;
  }
  if (!is_scale && encoding.zero_point) {
    return *encoding.zero_point;
  }
  if (!encoding.like.empty()) {
    return settle_code(kind, encoding.like, "usual");
  }
  if (encoding.given) {
    return is_scale ? double{encoding.given->scale()} : encoding.given->zero_point;
  }
  const DType dtype = draft_.graph().value(tensor).type.dtype;
  const bool is_output = std::ranges::count(node_.node().outputs, tensor) > 0;
  if (is_output && node_.op().effect != Effect::computes && node_.has_input(0) &&
      has_own_codes(node_.input(0)) && node_.input(0).dtype == dtype) {
    return settle_code(kind, node_.node().inputs[0], "usual");
  }
  if (is_scale) {
    return static_cast<float>(ordinary_scale(tensor));
  }
  const int64_t middle = (lowest_of(dtype) + highest_of(dtype) + 1) / 2;
  return encoding.symmetric ? 0 : static_cast<double>(middle + usual_zero_offset);
}

/// Codes that cover a source's domain, or a guess at a result's.
double Settling::ordinary_scale(const std::string& tensor) const {
  // Three deviations of a product of two values from the usual domain.
  constexpr double reach_of_a_product = 16;
  double reach = 2 * Domain().high;
  const auto source = std::ranges::find(draft_.sources(), tensor, &Source::name);
  if (source != draft_.sources().end()) {
    reach = std::max(std::abs(source->domain.low), std::abs(source->domain.high));
  } else if (node_.op().weight_axis && node_.op().terms) {
    reach = reach_of_a_product * std::sqrt(static_cast<double>(node_.op().terms(node_)));
  }
  const DType dtype = draft_.graph().value(tensor).type.dtype;
  return 2 * reach / static_cast<double>(highest_of(dtype) - lowest_of(dtype));
}

void Settling::settle_values(const std::string& operand) {
  const std::vector<std::string> tensors = tensors_called(node_, operand);
  const auto source = tensors.empty()
                          ? draft_.sources_.end()
                          : std::ranges::find(draft_.sources_, tensors[0], &Source::name);
  if (source == draft_.sources_.end()) {
    return;
  }
  Value& value = draft_.graph_.value(source->name);
  if (!value.constant || value.type.elements() == 0 ||
      (value.type.quantisation && value.type.quantisation->in_blocks())) {
    return;
  }
  if (source->fill || source->kind == OperandKind::parameter) {
    // Indices and the like cannot be altered, so they are drawn now, once for all seeds.
    constexpr int64_t most_drawn_early = 1 << 16;
    Draft::require(value.type.elements() <= most_drawn_early);
    Random random(1);
    value.data = source->fill ? source->fill(value.type, random)
                              : generate(DataSet::random, *source, value.type, node_, random);
    source->fill = [data = *value.data](const TensorType& type, Random&) {
      return Tensor::of_bytes(type, data.chars());
    };
    return;
  }
  const ValueLimits limits(draft_, operand, value.type);
  if (limits.needs_middle_zero()) {
    Encoding& encoding = encoding_entry(draft_.target(), node_, source->name, draft_.encodings_);
    if (!encoding.symmetric && !encoding.zero_point) {
      encoding.zero_point = limits.middle();
    }
    Draft::require(limits.holds(encoding.zero_point.value_or(0)));
  }
  for (const NamedContent& content : draft_.row().contents) {
    if (content.tensor == operand && content.kind >= Kind::min) {
      draft_.promised_[content.slot] = limits.promise(content.kind);
    }
  }
  source->amend = [limits](Tensor& values) { limits.impose(values); };
}

}  // namespace opsweep

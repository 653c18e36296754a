#include "conformance/cases/draft.h"

#include <algorithm>
#include <utility>

#include "conformance/cases/block_weights.h"
#include "conformance/cases/builders/own_function.h"
#include "conformance/cases/contents/settling.h"

namespace opsweep {
namespace {

constexpr int64_t most_scales = 1 << 20;

bool has_bias(const Operator& op) {
  return std::ranges::count(op.operands, OperandKind::bias, &Operand::kind) > 0;
}

}  // namespace

Registry<Builder>& builders() {
  static Registry<Builder> registry;
  return registry;
}

Knobs knobs_of(const Target& target, const Row& row) {
  const Operator& op = find_operator(row.op);
  std::vector<std::string> types;
  for (const CaseType& type : row.types) {
    types.push_back(type.name);
  }
  std::vector<std::string> opsets;
  for (const int opset : row.opsets) {
    opsets.push_back(std::to_string(opset));
  }
  std::vector<std::string> output_types{"same"};
  for (const DType dtype : target.quantised_types) {
    output_types.emplace_back(name_of(dtype));
  }
  if (has_bias(op)) {
    output_types.emplace_back("int32");
  }
  Knobs knobs{Knob::choice("type", types), Knob::choice("opset", opsets),
              Knob::choice("output_type", output_types), Knob::flag("spell_defaults")};
  for (const std::string& option : row.options()) {
    knobs.push_back(Knob::flag(option));
  }
  const Builder* builder = builders().find(row.builder);
  if (builder == nullptr) {
    throw InputError("{}: unknown builder '{}'{}", row.place, row.builder,
                     suggestion(row.builder, builders().names()));
  }
  knobs = std::move(knobs) + (row.signature ? signature_knobs(row) : builder->knobs(op));
  if (builder->has_block_weights) {
    knobs = std::move(knobs) + block_weight_knobs(target.blocks);
  }
  knobs = std::move(knobs) + content_knobs(target, row);
  for (Knob& knob : knobs) {
    if (knob.chooses_type) {  // Any other would only be copied.
      knob = knob.at_opset(std::ranges::max(row.opsets));
    }
  }
  std::erase_if(knobs, [&](auto& knob) { return knob.since > std::ranges::max(row.opsets); });
  std::ranges::stable_partition(knobs, std::not_fn(&Knob::is_unlisted));
  return knobs;
}

Draft::Draft(const Target& target, const Row& row, const Knobs& knobs, Params params)
    : target_(&target),
      row_(&row),
      knobs_(&knobs),
      op_(&find_operator(row.op)),
      params_(std::move(params)),
      read_(knobs.size()),
      type_(&row.types.at(number("type"))) {
  graph_.opset = row.opsets.at(number("opset"));
  require(op_->types_at(opset()).contains(real_dtype()));
  for (const std::string& option : row.options()) {
    if (flag(option)) {
      options_.insert(option);
    }
  }
}

void Draft::require(bool condition) {
  if (!condition) {
    throw InputError("these parameters give no valid case");
  }
}

size_t Draft::index_of(std::string_view knob) const {
  const size_t index = std::ranges::find(*knobs_, knob, &Knob::name) - knobs_->begin();
  if (index == knobs_->size()) {
    throw Error("the builder '{}' has no knob '{}'", row_->builder, knob);
  }
  return index;
}

size_t Draft::read(std::string_view knob) {
  const size_t index = index_of(knob);
  read_[index] = true;
  return index;
}

int64_t Draft::number(std::string_view knob) { return params_[read(knob)]; }

const std::string& Draft::choice(std::string_view knob) {
  const size_t index = read(knob);
  return (*knobs_)[index].word(params_[index]);
}

std::vector<std::string> Draft::own_items(std::string_view knob) {
  return is_own_word(params_[index_of(knob)]) ? items_of(choice(knob)) : std::vector<std::string>();
}

std::vector<int64_t> Draft::own_list(std::string_view knob) {
  std::vector<int64_t> numbers;
  for (const std::string& item : own_items(knob)) {
    numbers.push_back(std::stoll(item));
  }
  return numbers;
}

int64_t Draft::at_least(std::string_view knob, int64_t least) {
  const size_t index = read(knob);
  require(least <= (*knobs_)[index].most);
  return params_[index] = std::max(params_[index], least);
}

int64_t Draft::at_most(std::string_view knob, int64_t most) {
  const size_t index = read(knob);
  require(most >= (*knobs_)[index].least);
  return params_[index] = std::min(params_[index], most);
}

std::string Draft::add_source(const std::string& stem, Shape shape, bool constant) {
  std::string name = graph_.unused_name(stem);
  element_count(shape);  // throws for a size that overflows
  graph_.values[name] = {{type_->dtype, std::move(shape),
                          type_->quantised ? std::optional(Quantisation()) : std::nullopt},
                         constant};
  sources_.push_back({name});
  return name;
}

std::string Draft::input(Shape shape) {
  return graph_.inputs.emplace_back(add_source("x", std::move(shape), false));
}

std::string Draft::constant(Shape shape) { return add_source("w", std::move(shape), true); }

std::string Draft::add_own_source(TensorType type, bool constant) {
  std::string name = constant ? this->constant(type.shape) : input(type.shape);
  graph_.value(name).type = std::move(type);
  sources_.back().has_own_type = true;
  return name;
}

std::string Draft::input(Shape shape, DType dtype) {
  return add_own_source({dtype, std::move(shape)}, false);
}

std::string Draft::constant(Shape shape, DType dtype) {
  return add_own_source({dtype, std::move(shape)}, true);
}

std::string Draft::generated(TensorType type, bool constant, Fill fill) {
  std::string name = add_own_source(std::move(type), constant);
  sources_.back().fill = std::move(fill);
  return name;
}

void Draft::set_domain(const std::string& source, Domain domain) {
  sources_.at(std::ranges::find(sources_, source, &Source::name) - sources_.begin()).domain =
      domain;
}

void Draft::omit_output(size_t i) {
  std::vector<std::string>& outputs = graph_.nodes.at(subject_).outputs;
  graph_.values.erase(std::exchange(outputs.at(i), ""));
  while (!outputs.empty() && outputs.back().empty()) {
    outputs.pop_back();
  }
}

void Draft::encode(const std::string& name, Encoding encoding) {
  TensorType& type = graph_.value(name).type;
  type = {encoding.dtype, type.shape, encoding.given.value_or(Quantisation())};
  encodings_[name] = std::move(encoding);
}

void Draft::decode(const std::string& name, DType dtype) {
  TensorType& type = graph_.value(name).type;
  type = {dtype, type.shape};
}

std::string Draft::literal(Tensor values) { return graph_.add_constant("p", std::move(values)); }

std::string Draft::known_input(Tensor values) {
  const std::string name = literal(std::move(values));
  graph_.value(name).constant = false;
  return graph_.inputs.emplace_back(name);
}

void Draft::adopt_sources(const Node& node) {
  const Operator& op = find_operator(node.op);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const auto source = std::ranges::find(sources_, node.inputs[i], &Source::name);
    if (source == sources_.end()) {
      continue;
    }
    source->kind = op.operand(i).kind;
    source->domain = op.operand(i).domain;
    Value& value = graph_.value(source->name);
    const auto encoding = encodings_.find(source->name);
    if (encoding != encodings_.end() && encoding->second.per_channel) {
      // Rules may ask whether there are several scales, before any is chosen.
      const int axis = op.weight_axis({graph_, node});
      require(value.type.shape.at(axis) <= most_scales);
      value.type.quantisation = {std::vector(value.type.shape[axis], 1.0F), 0, axis};
    }
    if (source->has_own_type || encoding != encodings_.end()) {
      continue;
    }
    if (source->kind == OperandKind::weights && value.constant && node.op == row_->op &&
        builders().find(row_->builder)->has_block_weights &&
        hold_in_blocks(*this, {graph_, node}, value.type)) {
      continue;
    }
    if (source->kind == OperandKind::parameter) {
      value.type = {real_dtype(), value.type.shape};
    } else if (type_->quantised && source->kind == OperandKind::bias) {
      value.type.dtype = DType::int32;
    } else if (type_->quantised && source->kind == OperandKind::weights && value.constant) {
      value.type.dtype = target_->weight_type.value_or(type_->dtype);
    }
  }
}

std::string Draft::add_node(const std::string& op, std::vector<std::string> inputs,
                            Attributes attributes, size_t outputs, std::optional<DType> codes) {
  // Earlier versions are only read, and never written.
  require(find_operator(op).versions.front() <= opset());
  while (!inputs.empty() && inputs.back().empty()) {
    inputs.pop_back();
  }
  Node node{fmt::format("{}_{}", public_name(op), graph_.nodes.size()),
            op,
            std::move(inputs),
            {},
            std::move(attributes)};
  for (size_t i = 0; i < outputs; ++i) {
    node.outputs.push_back(graph_.unused_name("y"));
    graph_.values[node.outputs.back()] = {};
  }
  adopt_sources(node);
  define_outputs(graph_, node);
  for (const std::string& name : node.outputs) {
    TensorType& type = graph_.value(name).type;
    if (codes && type.dtype == DType::float32) {
      type.dtype = *codes;
      type.quantisation.emplace();
    }
  }
  return graph_.nodes.emplace_back(std::move(node)).outputs[0];
}

std::string Draft::subject(std::vector<std::string> inputs, Attributes attributes, size_t outputs) {
  std::optional<DType> codes;
  if (type_->quantised) {
    const bool requantises = op_->effect == Effect::computes;
    const std::optional<DType> other =
        requantises ? parse_dtype(choice("output_type")) : std::nullopt;
    require(other != type_->dtype);
    codes = other.value_or(type_->dtype);
  }
  subject_ = graph_.nodes.size();
  return add_node(row_->op, std::move(inputs), std::move(attributes), outputs, codes);
}

std::string Draft::neighbour(const std::string& op, std::vector<std::string> inputs,
                             Attributes attributes) {
  std::optional<DType> codes;
  if (!inputs.empty() && graph_.value(inputs[0]).type.quantisation) {
    const DType first = graph_.value(inputs[0]).type.dtype;
    codes = first == DType::int32 ? type_->dtype : first;
  }
  return add_node(op, std::move(inputs), std::move(attributes), 1, codes);
}

void Draft::finish() {
  for (const Node& node : graph_.nodes) {
    for (const std::string& name : node.outputs) {
      if (!name.empty() && graph_.consumers(name).empty()) {
        graph_.outputs.push_back(name);
      }
    }
  }
  Settling(*this).settle();
  for (size_t i = 0; i < params_.size(); ++i) {
    params_[i] = read_[i] ? params_[i] : (*knobs_)[i].initial;
  }
}

Facts Draft::facts() const {
  Facts facts = row_->facts(subject_view(), options_);
  for (const auto& [slot, value] : promised_) {
    facts[slot] = value;
  }
  return facts;
}

}  // namespace opsweep

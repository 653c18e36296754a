#include "core/ops/recurrent.h"

#include <algorithm>
#include <array>

#include "core/ops/operands.h"

namespace opsweep {
namespace {

struct ActivationKind {
  std::string_view name;
  /// The defaults of the parameters that it takes.
  std::optional<double> alpha;
  std::optional<double> beta;
};

constexpr std::array<ActivationKind, 11> activation_kinds{{{"Relu"},
                                                           {"Tanh"},
                                                           {"Sigmoid"},
                                                           {"Affine", 1, 0},
                                                           {"LeakyRelu", 0.01F},
                                                           {"ThresholdedRelu", 1},
                                                           {"ScaledTanh", 1, 1},
                                                           {"HardSigmoid", 0.2F, 0.5},
                                                           {"Elu", 1},
                                                           {"Softsign"},
                                                           {"Softplus"}}};

std::vector<std::string> default_activations(const Recurrence& sizes) {
  std::vector<std::string> names;
  for (int64_t direction = 0; direction < sizes.directions; ++direction) {
    if (sizes.gates > 1) {
      names.emplace_back("Sigmoid");
    }
    names.insert(names.end(), sizes.gates == 4 ? 2 : 1, "Tanh");
  }
  return names;
}

/// The lists of parameters hold values only for the activations that take them.
std::vector<RecurrentActivation> activations_of(const NodeView& node, const Recurrence& sizes) {
  std::vector<std::string> names = default_activations(sizes);
  if (node.has("activations")) {
    const std::vector<std::string>& given = node.texts("activations");
    // RNN's own default lists two, whatever its direction.
    node.require(given.size() == names.size() || (sizes.gates == 1 && given.size() == 2),
                 "needs {} activations, not {}", names.size(), given.size());
    std::copy_n(given.begin(), names.size(), names.begin());
  }
  const auto take = [&](const char* list, size_t& used, std::optional<double> initial) -> double {
    const bool given = initial && node.has(list) && used < node.reals(list).size();
    return given ? node.reals(list)[used++] : initial.value_or(0);
  };
  size_t alphas = 0;
  size_t betas = 0;
  std::vector<RecurrentActivation> activations;
  for (const std::string& name : names) {
    const auto* kind = std::ranges::find(activation_kinds, name, &ActivationKind::name);
    node.require(kind != activation_kinds.end(), "has the unknown activation '{}'", name);
    activations.push_back({name, take("activation_alpha", alphas, kind->alpha),
                           take("activation_beta", betas, kind->beta)});
  }
  return activations;
}

OutputTypes infer_recurrent(const NodeView& node) {
  const Recurrence s = recurrence_of(node);
  const Shape state = s.batch_first ? Shape{s.batch, s.directions, s.hidden}
                                    : Shape{s.directions, s.batch, s.hidden};
  require_shape(node, recurrent_input::w, {s.directions, s.gates * s.hidden, s.inputs});
  require_shape(node, recurrent_input::r, {s.directions, s.gates * s.hidden, s.hidden});
  require_shape(node, recurrent_input::bias, {s.directions, 2 * s.gates * s.hidden});
  require_shape(node, recurrent_input::sequence_lens, {s.batch});
  require_shape(node, recurrent_input::initial_h, state);
  require_shape(node, recurrent_input::initial_c, state);
  require_shape(node, recurrent_input::peepholes, {s.directions, 3 * s.hidden});
  node.require(!node.has("clip") || node.real("clip") > 0, "clip must be positive");
  Shape sequence = state;
  sequence.insert(sequence.begin() + (s.batch_first ? 1 : 0), s.steps);
  OutputTypes outputs = with_shape(node, sequence);
  outputs.resize(s.gates == 4 ? 3 : 2, with_shape(node, state)[0]);
  return outputs;
}

FeatureValue has_default_activations(const NodeView& node) {
  const Recurrence sizes = recurrence_of(node);
  return std::ranges::equal(sizes.activations, default_activations(sizes), {},
                            &RecurrentActivation::name);
}

FeatureValue runs_every_step(const NodeView& node) {
  constexpr size_t lengths = recurrent_input::sequence_lens;
  const int64_t steps = recurrence_of(node).steps;
  return !node.has_input(lengths) ||
         (node.has_data(lengths) && node.is_constant(lengths) &&
          std::ranges::count(node.data(lengths).integers(), steps) == node.shape(lengths)[0]);
}

std::vector<Feature> recurrent_features() {
  const auto size = [](const char* name, const char* meaning, int64_t Recurrence::* member) {
    return Feature{name, meaning, [=](auto& node) { return recurrence_of(node).*member; }, 1};
  };
  return {size("steps", "the length of the sequences", &Recurrence::steps),
          size("batch", "the number of sequences", &Recurrence::batch),
          size("input_size", "the values that enter at each step", &Recurrence::inputs),
          size("hidden_size", "the size of the state", &Recurrence::hidden),
          {"default_activations", "its activations are the defaults", has_default_activations},
          {"full_length", "every sequence is known to run to the last step", runs_every_step},
          {"gives_sequence", "the node has its output Y",
           [](auto& node) { return node.has_output(0); }}};
}

std::vector<Node> upgrade_recurrent(const NodeView& node, Graph& /*into*/) {
  Node upgraded = node.node();
  upgraded.attributes.erase("output_sequence");
  return {upgraded};
}

Operator recurrent_operator(int first_version, std::vector<AttributeSpec> attributes,
                            const std::vector<Operand>& more_operands = {}) {
  attributes.insert(attributes.end(),
                    {{"activation_alpha"},
                     {"activation_beta"},
                     {"activations"},
                     {"clip"},
                     {"direction", "forward", {"forward", "reverse", "bidirectional"}},
                     {"hidden_size"},
                     {.name = "output_sequence", .initial = 0, .until = 6},
                     {.name = "layout", .initial = 0, .since = 14}});
  std::vector<Operand> operands{
      {"input"},
      {.name = "w", .kind = OperandKind::weights, .domain = {-0.5, 0.5}},
      {.name = "r", .kind = OperandKind::weights, .domain = {-0.5, 0.5}},
      float_parameter("bias", {-0.5, 0.5}, Arity::optional),
      typed_parameter("sequence_lens", {DType::int32}, Arity::optional),
      {.name = "initial_h", .arity = Arity::optional, .domain = {-1, 1, true}}};
  operands.insert(operands.end(), more_operands.begin(), more_operands.end());
  return {.family = "recurrent",
          .versions = {first_version, 7, 14, 22},
          .operands = operands,
          .attributes = attributes,
          .types = floats_with_bfloat_from(22),
          .infer = infer_recurrent,
          .features = recurrent_features(),
          .terms = [](auto& node) { return node.input(1).shape.back() + node.shape(2)[1]; },
          .upgrade = upgrade_recurrent};
}

const bool registered = operators().add({
    {"RNN", recurrent_operator(1, {})},
    {"GRU", recurrent_operator(3, {{"linear_before_reset", 0}})},
    {"LSTM",
     recurrent_operator(1, {{"input_forget", 0}},
                        {{.name = "initial_c", .arity = Arity::optional, .domain = {-2, 2, true}},
                         float_parameter("peepholes", {-0.5, 0.5}, Arity::optional)})},
});

}  // namespace

Recurrence recurrence_of(const NodeView& node) {
  node.require(node.rank(0) == 3 && node.rank(1) == 3 && node.rank(2) == 3,
               "X, W and R must have rank 3");
  const std::string& op = node.node().op;
  const bool batch_first = flag_of(node, "layout");
  Recurrence sizes{.gates = op == "LSTM"  ? 4
                            : op == "GRU" ? 3
                                          : 1,
                   .steps = node.shape(0)[batch_first ? 1 : 0],
                   .batch = node.shape(0)[batch_first ? 0 : 1],
                   .inputs = node.shape(0)[2],
                   .hidden = node.shape(2)[2],
                   .directions = node.text("direction") == "bidirectional" ? 2 : 1,
                   .only_reverse = node.text("direction") == "reverse",
                   .batch_first = batch_first};
  node.require(!node.has("hidden_size") || node.integer("hidden_size") == sizes.hidden,
               "hidden_size differs from R's {}", sizes.hidden);
  sizes.activations = activations_of(node, sizes);
  return sizes;
}

}  // namespace opsweep

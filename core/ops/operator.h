#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/graph.h"
#include "core/operator_name.h"
#include "core/ops/feature.h"
#include "core/ops/node_view.h"
#include "core/registry.h"

namespace opsweep {

constexpr int oldest_opset = 1;
constexpr int newest_opset = 29;

/// What an operand is for, which decides how it is quantised and what data a case gives it.
enum class OperandKind {
  data,       // a feature map, or a constant in its place
  weights,    // if constant, quantised per output channel
  bias,       // quantised to int32 at the product of the data's and the weights' scales
  parameter,  // shapes, axes, indices, bounds: never quantised
};

enum class Arity { required, optional, variadic };

/// The values on which an operator is defined and does something of interest.
struct Domain {
  double low = -4;
  double high = 4;
  /// Outside it the result is undefined, so every data set stays inside.
  bool binding = false;
  /// An integer or a code never stands for zero.
  bool excludes_zero = false;
};

struct Operand {
  std::string name;
  OperandKind kind = OperandKind::data;
  Arity arity = Arity::required;
  int since = 1;
  Domain domain;
  /// Set where the operand has a type constraint of its own, apart from the operator's `types`.
  std::optional<TypeSet> own_types;
  bool is_sequence = false;
  /// The opsets from which it may be a sequence, or an optional, as well as a tensor.
  std::optional<int> sequences_since;
  std::optional<int> optionals_since;
};

struct AttributeSpec {
  std::string name;
  /// None if the attribute is required, or if its default depends on the node.
  std::optional<Attribute> initial;
  /// The words that a string attribute may be; empty for any.
  std::vector<std::string> choices;
  int since = 1;
  int until = newest_opset;
};

/// Types that the data operands may have from an opset on.
struct TypesSince {
  TypeSet types;
  int since = 1;
};

/// How an operator's outputs relate to its data inputs.
enum class Effect {
  computes,  // new values, which need a scale of their own
  selects,   // some of the input's values, chosen by size: MaxPool, Relu
  moves,     // the inputs' values, rearranged: passive in a quantised graph
  constant,  // values that are known before execution
};

using OutputTypes = std::vector<TensorType>;

struct OwnFunction;

/// The one declaration of an operator, for all its versions.
struct Operator {
  /// The builder of its cases, which operators with like operands share.
  std::string family;
  /// The opsets at which its definition changed, from the one that introduced it.
  std::vector<int> versions;
  std::vector<Operand> operands;
  std::vector<AttributeSpec> attributes;
  std::vector<TypesSince> types;
  /// The outputs' types, unquantised. It calls `node.require` to reject an invalid node.
  std::function<OutputTypes(const NodeView&)> infer;
  Effect effect = Effect::computes;
  std::vector<Feature> features;
  /// How many input terms go into one output element; one if unset.
  std::function<int64_t(const NodeView&)> terms;
  /// The axis of the weights operand that runs over output channels.
  std::function<int(const NodeView&)> weight_axis;
  /// Nodes that mean at a later opset what this one means at its own; unset if it is unchanged.
  /// It may add constants and values to `into`.
  std::function<std::vector<Node>(const NodeView&, Graph& into)> upgrade;
  /// Without its inputs' data, `infer` gives only the largest shapes that the outputs can have.
  bool data_dependent_shape = false;
  /// The outputs depend on the inputs' types alone, so its kernel needs no data.
  bool reads_only_shapes = false;
  /// It draws random numbers, so it is never folded.
  bool random = false;
  /// No reference computes it. Its cases show only whether a device takes it.
  bool declared_only = false;
  /// It runs bodies, or packs and unpacks sequences or optionals, so it has no quantised form.
  bool structural = false;
  /// `infer` says how exact each output's sizes are. Otherwise they are as the least exact input's.
  bool states_sizes = false;
  /// Empty for ONNX's own.
  std::string domain;
  /// Set for a user's own operator, which is a composite of the function's nodes.
  std::shared_ptr<const OwnFunction> function;
  /// Whether a node's feature maps have their channels last. Unset if they never have. If it is
  /// set, the weights always have.
  std::function<bool(const NodeView&)> channels_last;

  TypeSet types_at(int opset) const;
  /// The declaration behind input `index`, which for a variadic operand is the last.
  const Operand& operand(size_t index) const;
  const AttributeSpec* attribute(std::string_view name, int opset) const;
};

Registry<Operator>& operators();

/// Throws InputError, with a suggestion, for an operator that opsweep does not know.
const Operator& find_operator(std::string_view name);

/// Throws InputError unless the node's operands and attributes are as its declaration says.
void check_declaration(const NodeView& node);

/// The least exact sizes among the node's inputs.
Sizes sizes_of_inputs(const NodeView& node);

/// Checks a node against its declaration and returns its outputs' types, unquantised.
OutputTypes infer_outputs(const NodeView& node);

/// Defines the node's outputs in the graph, with the types that infer_outputs gives.
void define_outputs(Graph& graph, const Node& node);

/// An output of the first input's real type.
OutputTypes with_shape(const NodeView& node, Shape shape);
/// The shape function of an operator whose output is like its first input.
OutputTypes like_input(const NodeView& node);

}  // namespace opsweep

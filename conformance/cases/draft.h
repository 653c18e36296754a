#pragma once

#include <functional>
#include <map>

#include "conformance/cases/knob.h"
#include "conformance/targets/target.h"
#include "core/random.h"

namespace opsweep {

/// Makes a tensor's values where no data set would give valid ones, such as indices.
using Fill = std::function<Tensor(const TensorType&, Random&)>;

/// A tensor that gets its values from the case's data set.
struct Source {
  std::string name;
  OperandKind kind = OperandKind::data;
  Domain domain;
  /// The builder chose its type, whatever operand it becomes.
  bool has_own_type = false;
  /// If set, it stands in for the data set.
  Fill fill;
  /// If set, it alters the values once they are drawn, so that they are as the rules were told.
  std::function<void(Tensor&)> amend;
};

/// What an operator's definition demands of a quantised tensor's scales. By default it has one
/// scale, with a zero point if the target's arithmetic has those, chosen to suit its values.
struct Encoding {
  DType dtype = DType::uint8;
  std::optional<Quantisation> given;
  /// The name of an earlier tensor, whose quantisation it shares.
  std::string like;
  /// Weights with a scale for each output channel.
  bool per_channel = false;
  bool symmetric = false;
  /// What a target or a knob has fixed. The rest is still chosen to suit the values.
  std::optional<float> scale;
  std::optional<int32_t> zero_point;
};

using Encodings = std::map<std::string, Encoding>;

/// A case's graph while a builder assembles it: types and shapes, but no data and no scales.
///
/// Besides the builder's own knobs, every case has `type`, `opset` and `spell_defaults`, one flag
/// for each option that the row's rules name, and `output_type` where an operator requantises.
class Draft {
 public:
  Draft(const Target& target, const Row& row, const Knobs& knobs, Params params);

  /// Only the knobs that a builder reads count as parameters of the case.
  int64_t number(std::string_view knob);
  const std::string& choice(std::string_view knob);
  bool flag(std::string_view knob) { return number(knob) != 0; }
  /// The items of the knob's own word. Empty if it has a listed value, and then it is not read.
  std::vector<std::string> own_items(std::string_view knob);
  std::vector<int64_t> own_list(std::string_view knob);
  /// The knob's value, first moved to the bound if it is beyond it.
  int64_t at_least(std::string_view knob, int64_t least);
  int64_t at_most(std::string_view knob, int64_t most);

  const Target& target() const { return *target_; }
  const Row& row() const { return *row_; }
  const Operator& op() const { return *op_; }
  int opset() const { return graph_.opset; }
  const CaseType& type() const { return *type_; }
  /// The type of unquantised operands that go with the data, such as Clip's bounds.
  DType real_dtype() const { return type_->quantised ? DType::float32 : type_->dtype; }
  bool has_attribute(std::string_view name) const {
    return op_->attribute(name, opset()) != nullptr;
  }

  /// A feature map or a constant of the case's type. The operand that it becomes gives it its
  /// domain, and makes a constant weights or a bias. These return the tensor's name.
  std::string input(Shape shape);
  std::string constant(Shape shape);
  /// The same, unquantised and of a type of their own.
  std::string input(Shape shape, DType dtype);
  std::string constant(Shape shape, DType dtype);
  /// A tensor of exactly this type, which `fill` makes once the case gets its data.
  std::string generated(TensorType type, bool constant, Fill fill);
  /// A constant, or a graph input, with values that the builder chose.
  std::string literal(Tensor values);
  std::string known_input(Tensor values);

  /// Adds the node under test, or a neighbour of it, and returns the first output's name.
  std::string subject(std::vector<std::string> inputs, Attributes attributes = {},
                      size_t outputs = 1);
  std::string neighbour(const std::string& op, std::vector<std::string> inputs,
                        Attributes attributes = {});
  const Shape& shape_of(const std::string& name) const { return graph_.value(name).type.shape; }

  /// Replaces the domain that a source took from its operand.
  void set_domain(const std::string& source, Domain domain);
  /// Leaves out an optional output of the node under test.
  void omit_output(size_t i);
  /// Makes a source, or a result that no node reads yet, hold codes of this kind.
  void encode(const std::string& name, Encoding encoding);
  /// Makes a result that no node reads yet hold plain values.
  void decode(const std::string& name, DType dtype);

  /// Rejects these parameters unless the condition holds. So does any InputError.
  static void require(bool condition);
  /// Marks a case whose meaning runtimes disagree on. It is used only where a limit needs it.
  void mark_unusual() { unusual_ = true; }

  /// Makes the unread results the graph's outputs, settles the encodings and values that the target
  /// speaks of, and resets the unread knobs.
  void finish();
  /// Of the node under test, as they will be once the finished draft has its data.
  Facts facts() const;

  const Graph& graph() const { return graph_; }
  NodeView subject_view() const { return {graph_, graph_.nodes.at(subject_)}; }
  size_t subject_index() const { return subject_; }
  const Options& options() const { return options_; }
  const std::vector<Source>& sources() const { return sources_; }
  const Encodings& encodings() const { return encodings_; }
  const Params& params() const { return params_; }
  const std::vector<bool>& read_knobs() const { return read_; }
  bool unusual() const { return unusual_; }

 private:
  friend class Settling;

  size_t index_of(std::string_view knob) const;
  size_t read(std::string_view knob);
  std::string add_source(const std::string& stem, Shape shape, bool constant);
  std::string add_own_source(TensorType type, bool constant);
  void adopt_sources(const Node& node);
  std::string add_node(const std::string& op, std::vector<std::string> inputs,
                       Attributes attributes, size_t outputs, std::optional<DType> codes);

  const Target* target_;
  const Row* row_;
  const Knobs* knobs_;
  const Operator* op_;
  Params params_;
  std::vector<bool> read_;
  const CaseType* type_;
  Graph graph_;
  size_t subject_ = 0;
  Options options_;
  std::vector<Source> sources_;
  Encodings encodings_;
  bool unusual_ = false;
  /// The features of values that are yet to be drawn, by slot.
  std::map<size_t, FeatureValue> promised_;
};

/// Makes the valid cases of a family of operators. The initial values must give one.
struct Builder {
  std::function<Knobs(const Operator&)> knobs;
  std::function<void(Draft&)> build;
  /// Its subject is a matrix product, whose constant weights a target may hold in blocks.
  bool has_block_weights = false;
};

Registry<Builder>& builders();

/// The common knobs, then the builder's, of which the unlisted ones come last. Throws InputError
/// for a row that names an unknown builder.
Knobs knobs_of(const Target& target, const Row& row);

}  // namespace opsweep

// Valid cases of the operators that no reference computes, so that a refusal can be tested.
// Sequences and strings stay inside the graph: its inputs and outputs are numbers.

#include "conformance/cases/builders/attributes.h"
#include "core/formats/onnx_types.h"

namespace opsweep {
namespace {

Knobs no_knobs(const Operator& /*op*/) { return {}; }

const Shape matrix{2, 3};

/// A body that takes `inputs` and gives a copy of each of `results`.
Subgraph copying_body(const std::string& prefix,
                      const std::vector<std::pair<std::string, TensorType>>& inputs,
                      const std::vector<std::pair<std::string, TensorType>>& results) {
  Graph body;
  for (const auto& [name, type] : inputs) {
    body.inputs.push_back(name);
    body.values[name].type = type;
  }
  for (const auto& [name, type] : results) {
    const std::string copy = body.unused_name(prefix + "_" + name);
    body.nodes.push_back({copy, "Identity", {name}, {copy}});
    body.outputs.push_back(copy);
    body.values[copy].type = type;
  }
  return {std::make_shared<const Graph>(std::move(body))};
}

void build_if(Draft& draft) {
  const TensorType type{draft.real_dtype(), matrix};
  const std::string condition = draft.input({}, DType::boolean);
  draft.subject({condition},
                {{"then_branch", copying_body("then", {}, {{draft.input(matrix), type}})},
                 {"else_branch", copying_body("else", {}, {{draft.input(matrix), type}})}});
}

void build_loop(Draft& draft) {
  const std::pair going{std::string("going"), TensorType{DType::boolean}};
  const std::pair carried{std::string("carried"), TensorType{draft.real_dtype(), matrix}};
  draft.subject({draft.literal(Tensor::of_integers(DType::int64, {}, {3})),
                 draft.literal(Tensor::of_integers(DType::boolean, {}, {1})), draft.input(matrix)},
                {{"body", copying_body("next", {{"trip", {DType::int64}}, going, carried},
                                       {going, carried})}});
}

void build_scan(Draft& draft) {
  const std::pair state{std::string("state"), TensorType{draft.real_dtype(), {matrix[1]}}};
  const std::pair row{std::string("row"), state.second};
  const auto inputs = draft.opset() < 9
                          ? std::vector<std::string>{"", draft.input({1, matrix[1]}),
                                                     draft.input(padded_to_rank(matrix, 3))}
                          : std::vector{draft.input({matrix[1]}), draft.input(matrix)};
  draft.subject(
      inputs, {{"body", copying_body("next", {state, row}, {row, state})}, {"num_scan_inputs", 1}},
      2);
}

void build_sequence(Draft& draft) {
  std::vector<std::string> inputs;
  for (const Operand& operand : draft.op().operands) {
    if (operand.is_sequence) {
      inputs.push_back(
          draft.neighbour("SequenceConstruct", {draft.input(matrix), draft.input(matrix)}));
    } else if (operand.kind == OperandKind::data) {
      inputs.push_back(draft.input(matrix));
    } else {
      inputs.push_back(draft.literal(Tensor::of_integers(DType::int64, {}, {1})));
    }
  }
  Attributes attributes;
  if (draft.has_attribute("axis")) {
    attributes["axis"] = 1;
  }
  if (draft.has_attribute("dtype")) {
    attributes["dtype"] = onnx_type(draft.real_dtype());
  }
  const std::string result = draft.subject(inputs, attributes);
  if (draft.graph().value(result).type.sequence_length) {
    draft.neighbour("SequenceLength", {result});
  }
}

void build_string_normalizer(Draft& draft) {
  const std::string words =
      draft.neighbour("Cast", {draft.input({3}, DType::int32)}, {{"to", onnx_type(DType::string)}});
  draft.neighbour("Cast", {draft.subject({words})}, {{"to", onnx_type(DType::int32)}});
}

void build_tf_idf(Draft& draft) {
  draft.subject({draft.input(matrix)}, {{"mode", std::string("TF")},
                                        {"min_gram_length", 1},
                                        {"max_gram_length", 1},
                                        {"max_skip_count", 0},
                                        {"ngram_counts", Shape{0}},
                                        {"ngram_indexes", Shape{0, 1}},
                                        {"pool_int64s", Shape{2, 3}}});
}

void build_loss(Draft& draft) {
  const std::string scores = draft.input(matrix);
  draft.subject({scores, draft.known_input(Tensor::of_list({2, 0}))}, read_attributes(draft));
}

const bool registered = builders().add({
    {"if", {no_knobs, build_if}},
    {"loop", {no_knobs, build_loop}},
    {"scan", {no_knobs, build_scan}},
    {"sequence", {no_knobs, build_sequence}},
    {"string_normalizer", {no_knobs, build_string_normalizer}},
    {"tf_idf", {no_knobs, build_tf_idf}},
    {"loss", {[](auto& op) { return attribute_knobs(op); }, build_loss}},
});

}  // namespace
}  // namespace opsweep

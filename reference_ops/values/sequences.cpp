#include "core/ops/sequences.h"

#include "core/ops/operands.h"
#include "core/values.h"
#include "reference_ops/values/pieces.h"

namespace opsweep {
namespace {

const std::vector<Tensor>& items_in(const NodeView& node) { return *node.input_value(0).items; }

std::vector<Value> like_first(const NodeView& node, std::vector<Tensor> items) {
  return {sequence_value(node.input(0).dtype, std::move(items))};
}

std::vector<Value> sequence_empty(const NodeView& node, const NodeStep& /*step*/) {
  return {sequence_value(node.op().infer(node).at(0).dtype, {})};
}

std::vector<Value> sequence_construct(const NodeView& node, const NodeStep& /*step*/) {
  std::vector<Tensor> items;
  for (size_t i = 0; i < node.input_count(); ++i) {
    items.push_back(node.data(i));
  }
  return like_first(node, std::move(items));
}

std::vector<Value> sequence_insert(const NodeView& node, const NodeStep& /*step*/) {
  std::vector<Tensor> items;
  items.reserve(items_in(node).size() + 1);
  items.assign(items_in(node).begin(), items_in(node).end());
  items.insert(items.begin() + sequence_position(node, 2, true), node.data(1));
  return like_first(node, std::move(items));
}

std::vector<Value> sequence_erase(const NodeView& node, const NodeStep& /*step*/) {
  std::vector<Tensor> items = items_in(node);
  items.erase(items.begin() + sequence_position(node, 1));
  return like_first(node, std::move(items));
}

std::vector<Value> sequence_at(const NodeView& node, const NodeStep& /*step*/) {
  return {tensor_value(items_in(node)[sequence_position(node, 1)])};
}

std::vector<Value> sequence_length(const NodeView& node, const NodeStep& /*step*/) {
  return {tensor_value(Tensor::of_integers(DType::int64, {}, {std::ssize(items_in(node))}))};
}

std::vector<Value> concat_from_sequence(const NodeView& node, const NodeStep& step) {
  const size_t axis = sequence_join_axis(node);
  const Pieces pieces(node, step);
  return {tensor_value(flag_of(node, "new_axis") ? pieces.stack(items_in(node), axis)
                                                 : pieces.join(items_in(node), axis))};
}

std::vector<Value> split_to_sequence(const NodeView& node, const NodeStep& step) {
  const Pieces pieces(node, step);
  std::vector<Tensor> items;
  int64_t first = 0;
  for (const int64_t size : sequence_split_sizes(node)) {
    items.push_back(drops_split_axis(node) ? pieces.at(node.data(0), node.axis(), first)
                                           : pieces.cut(node.data(0), node.axis(), first, size));
    first += size;
  }
  return like_first(node, std::move(items));
}

const bool registered = value_kernels().add({
    {"ConcatFromSequence", concat_from_sequence},
    {"SequenceAt", sequence_at},
    {"SequenceConstruct", sequence_construct},
    {"SequenceEmpty", sequence_empty},
    {"SequenceErase", sequence_erase},
    {"SequenceInsert", sequence_insert},
    {"SequenceLength", sequence_length},
    {"SplitToSequence", split_to_sequence},
});

}  // namespace
}  // namespace opsweep

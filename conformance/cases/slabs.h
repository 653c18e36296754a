#pragma once

// A gigabyte of codes is four of floats and eight of bounds, so the float reference sees a very
// large case a few samples at a time.

#include <optional>

#include "core/graph.h"
#include "reference_ops/fixed/arithmetic.h"

namespace opsweep {

/// The most elements of one tensor that the float reference is given at once.
constexpr int64_t slab_elements = int64_t{1} << 25;

/// Whether a tensor that the graph reads or writes, and that is no constant, has more than that.
bool is_huge(const Graph& graph);

/// The most elements that one index of a huge tensor's outermost axis holds; 0 if none is huge.
int64_t largest_sample(const Graph& graph);

/// A graph cut along the outermost axis of its inputs and results.
class Slabs {
 public:
  /// Nothing unless the graph has a tensor above `most_elements`, and its first two samples give
  /// the same results apart as together. Its inputs must hold data.
  static std::optional<Slabs> of(const Graph& graph, int64_t most_elements = slab_elements);

  int64_t count() const { return ceil_div(samples_, step_); }
  int64_t first_sample(int64_t slab) const { return slab * step_; }
  /// A graph of its own, whose inputs hold their data.
  Graph graph(int64_t slab) const;
  /// A slab's part of one of the whole graph's results.
  Tensor part(const Tensor& whole, int64_t slab) const;
  void put(const Tensor& part, int64_t slab, Tensor& whole) const;

 private:
  Slabs(Graph graph, int64_t samples, int64_t step)
      : graph_(std::move(graph)), samples_(samples), step_(step) {}

  int64_t size(int64_t slab) const { return std::min(step_, samples_ - first_sample(slab)); }

  Graph graph_;
  int64_t samples_;
  int64_t step_;
};

/// The data that a graph's inputs hold.
std::vector<Tensor> input_data(const Graph& graph);

/// Whether the nodes only rearrange codes of one scale. Any arithmetic then gives what the float
/// reference would, without the floats.
bool only_moves_codes(const Graph& graph);

/// As evaluate_node_dequantised, in bounded memory.
void evaluate_node_on_host(Graph& graph, const Node& node, const Arithmetic& arithmetic);

}  // namespace opsweep

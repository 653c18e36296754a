#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/ops/operator.h"

namespace opsweep {

/// A kernel's outputs, already of the right types and filled with zeros.
using Outputs = std::span<Tensor>;

/// For each element of one float output, how far another correct implementation may be from it.
/// An infinite bound accepts any value; a NaN counts as zero.
using Tolerance = std::function<std::vector<double>(const NodeView&, const Tensor& expected)>;

/// The same for an operator whose outputs need different bounds.
using OutputTolerance =
    std::function<std::vector<double>(const NodeView&, size_t output, const Tensor& expected)>;

/// Says what is wrong with an output that has many right values, or nothing if it is one of them.
using Objection = std::function<std::optional<std::string>(const Tensor& actual)>;

/// An operator on unquantised tensors of any type.
struct FloatKernel {
  std::function<void(const NodeView&, Outputs)> run;
  /// Unset where every implementation must give the same values.
  Tolerance tolerance;
  /// If set, it is used in place of `tolerance`.
  OutputTolerance output_tolerance;
  /// Where it gives an Objection, that judges the output in place of a comparison of values.
  std::function<Objection(const NodeView&, size_t output)> objection;
  /// Where the tolerance is a worst case that may exceed the value: errors that a correct result
  /// stays within on average, if the data lie in no pattern. See likely_error.h.
  OutputTolerance likely_error;
  /// It keeps results in the tensors' type between steps, whatever type it computes in.
  bool stores_steps = false;
};

Registry<FloatKernel>& float_kernels();

/// Throws InputError for an operator that has no kernel.
const FloatKernel& float_kernel(const NodeView& node);

/// Whether the node is a composite with no kernel of its own.
bool is_made_of_parts(const NodeView& node);

/// Runs a node whose inputs hold data. Its outputs get their types and data.
void evaluate_node(Graph& graph, const Node& node);

/// A graph of this node alone, with its inputs dequantised and ready to evaluate.
Graph isolated(const NodeView& node);

/// Evaluates the one node of an isolated graph and returns an output.
Tensor evaluate_isolated(Graph& graph, size_t output = 0);

/// Evaluates a whole graph in real numbers: inputs and constants are dequantised, and nothing is
/// quantised again. Every value of the returned graph holds its data.
Graph evaluate_float(Graph graph, std::span<const Tensor> inputs);

/// Runs a node of a quantised graph as a host CPU would: dequantise, compute, quantise.
void evaluate_node_dequantised(Graph& graph, const Node& node);

}  // namespace opsweep

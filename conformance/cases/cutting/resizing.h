#pragma once

// Makes a built graph smaller without its builder. Inputs and constants keep the leading corner of
// their data, results keep their scales, and the shapes of the results follow.

#include <compare>

#include "core/graph.h"

namespace opsweep {

/// Something in a graph that holds sizes.
struct SizeHolder {
  enum class Kind {
    shape,      // of an input or a constant
    values,     // of a constant parameter, such as a Reshape's
    attribute,  // such as a Conv's groups
  };

  Kind kind;
  /// Of the value, or of the attribute's node.
  std::string name;
  std::string attribute;

  auto operator<=>(const SizeHolder&) const = default;
};

using GraphSizes = std::map<SizeHolder, std::vector<int64_t>>;

/// Every shape that can be lowered, and the integers that may have to follow one.
GraphSizes sizes_in(const Graph& graph);

/// Throws InputError if the graph is not valid with these sizes.
Graph resized(Graph graph, const GraphSizes& sizes);

/// `sizes`, with one axis of a shape lowered to `size`, and with as few others lowered in
/// proportion as keep the graph valid. Nothing if none are found. It touches no large data.
std::optional<GraphSizes> with_axis_lowered(const Graph& graph, const GraphSizes& sizes,
                                            const SizeHolder& holder, size_t axis, int64_t size);

/// The leading corner of a tensor, with the scales of the channels that remain.
Tensor cropped(const Tensor& tensor, const Shape& shape);

}  // namespace opsweep

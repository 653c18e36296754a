#pragma once

#include "core/graph.h"

namespace opsweep {

struct CaffeFiles {
  std::string prototxt;
  std::string caffemodel;
};

/// Whether every node is a Caffe layer.
bool is_caffe_graph(const Graph& graph);

/// Writes a graph of Caffe layers as a float model: Caffe has no quantised types, so constants hold
/// the values that their codes stand for.
CaffeFiles write_caffe(const Graph& graph);

}  // namespace opsweep

#pragma once

#include "conformance/cases/data_set.h"
#include "conformance/cases/graphs/graph_draft.h"

namespace opsweep {

/// A draft's encodings, without the guesses at scales that it made for the rules' sake.
Encodings demanded_encodings(const Draft& draft);

/// Draws the sources that a node is the first to read, runs it in real numbers, and gives its
/// results their scales and their data. The nodes before it must have been filled.
void fill_node(const Target& target, DataSet data, GraphDraft& draft, const Node& node,
               Random& random);

/// Whether the values are finite, and inside those ends of the domain that are there for a reason.
bool suits(const Tensor& values, const Domain& domain);

/// Whether nearly all the values are alike.
bool is_dull(const Tensor& values);

}  // namespace opsweep

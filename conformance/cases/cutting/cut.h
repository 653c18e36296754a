#pragma once

// A cut is a part of a built graph case. Shrinking makes cuts, and so does --from-model.

#include <set>

#include "conformance/cases/case.h"
#include "conformance/cases/cutting/resizing.h"

namespace opsweep {

struct Cut {
  /// The places of the nodes that remain, in ascending order.
  std::vector<size_t> nodes;
  /// Outputs, besides the results that no remaining node reads.
  std::set<std::string> exposed;
  /// Those that differ from the whole's.
  GraphSizes sizes;
};

/// A graph case with the reference's value of every tensor, from which cuts are made.
class TracedCase {
 public:
  TracedCase(Case whole, const Arithmetic& arithmetic);

  const Case& whole() const { return whole_; }
  /// The cut that leaves everything.
  Cut uncut() const;
  /// These nodes, and as outputs all their results that the rest of the graph uses.
  Cut around(std::vector<size_t> nodes) const;

  /// What a dropped node gave becomes an input that holds its value, or a constant if it came from
  /// constants alone. Throws InputError if that is no tensor, or if the sizes do not fit.
  Graph graph_of(const Cut& cut) const;
  /// The same as a case, with its nodes judged anew. It has no id.
  Case case_of(const Target& target, const Cut& cut) const;

  /// "nodes=conv1+relu1,outputs=sum,shape(x)=1x1x3x3". A long run of nodes is "first~last".
  std::string spell(const Cut& cut) const;
  /// The inverse. Throws InputError.
  Cut parse(const std::string& text) const;

 private:
  size_t place_of(const std::string& node) const;
  void add_source(const std::string& name, Graph& graph) const;
  void list_outputs(const Cut& cut, Graph& graph) const;

  Case whole_;
  /// Of every value, with its data.
  std::map<std::string, Value, std::less<>> values_;
  std::map<std::string, size_t> places_;
  /// How many times each value is read by a node or given as an output.
  std::map<std::string, int64_t> uses_;
};

/// Whether the node is an Identity that the quantiser added, to give a tensor another type.
bool is_conversion(const NodeView& node);

/// A name as an id holds it: what would be taken for a separator is written as in a URL.
std::string escaped_name(const std::string& name, std::string_view separators);

/// The names of the nodes in a cut's spelling. Of a long run it has only the two ends.
std::vector<std::string> nodes_named_in(const std::string& cut);

}  // namespace opsweep

// A graph gets its data node by node, so that each node's weights can be scaled to the values that
// reach it, and each bias to the scale of its input. Results therefore stay of the inputs' size at
// any depth. `contrast` data have only a few weights that are not zero: the worst case of a sum of
// errors is then little more than one error, and bounds stay tight through many products.

#include "conformance/cases/graphs/graph_data.h"

#include <algorithm>
#include <cmath>

#include "conformance/cases/block_weights.h"
#include "conformance/cases/graphs/graph_source.h"
#include "conformance/cases/scales.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

/// Of `contrast` weights, for each result.
constexpr double sparse_taps = 3;
/// Data that leave a domain by chance are drawn again this often, if the graph is cheap.
constexpr int most_draws = 5;
constexpr double largest_redrawn_cost = 1e5;

/// The root mean square of the first finite values.
double typical_size(const Tensor& tensor) {
  constexpr int64_t sample = 4096;
  const Tensor values = dequantise(tensor);
  double squares = 0;
  double count = 0;
  for (int64_t i = 0; i < std::min(values.size(), sample); ++i) {
    if (std::isfinite(values.real(i))) {
      squares += values.real(i) * values.real(i);
      ++count;
    }
  }
  return count > 0 ? std::sqrt(squares / count) : 1;
}

/// How many products go into each result; 0 unless the source is the weights of such sums.
double fan_in(const Source& source, const NodeView& reader) {
  const Operator& op = reader.op();
  const bool is_real = reader.graph().value(source.name).type.quantisation ||
                       is_float(reader.graph().value(source.name).type.dtype);
  return source.kind == OperandKind::weights && op.weight_axis && op.terms && is_real &&
                 !source.domain.binding
             ? static_cast<double>(std::max<int64_t>(op.terms(reader), 1))
             : 0;
}

/// A domain of weights says what range the sums should have. A bias takes half of its own.
Domain domain_in_graph(DataSet data, const Source& source, const NodeView& reader) {
  Domain domain = source.domain;
  double factor = source.kind == OperandKind::bias && !domain.binding ? 0.5 : 1;
  if (double taps = fan_in(source, reader); taps > 0) {
    taps = data == DataSet::contrast ? std::min(taps, sparse_taps) : taps;
    const double input = reader.has_data(0) ? typical_size(reader.data(0)) : 1;
    // Terms of both signs mostly cancel.
    factor = 1 / ((domain.low < 0 ? std::sqrt(taps) : taps) * std::clamp(input, 0x1p-4, 0x1p6));
  }
  domain.low *= factor;
  domain.high *= factor;
  return domain;
}

void keep_few_taps(Tensor& weights, double taps, Random& random) {
  const Quantisation codes = weights.type().quantisation.value_or(Quantisation());
  for (int64_t i = 0; i < weights.size(); ++i) {
    if (!random.chance(sparse_taps / taps)) {
      weights.set_integer(i, codes.zero_point);
    }
  }
}

/// For a source whose type has its scales.
Tensor drawn_values(DataSet data, const Source& source, const TensorType& type,
                    const NodeView& reader, Random& random) {
  Source ranged = source;
  ranged.domain = domain_in_graph(data, source, reader);
  Tensor values =
      source.fill ? source.fill(type, random) : generate(data, ranged, type, reader, random);
  if (const double taps = fan_in(source, reader);
      taps > 0 && data == DataSet::contrast && !source.fill) {
    keep_few_taps(values, taps, random);
  }
  if (source.amend) {
    source.amend(values);
  }
  return values;
}

void fill_source(const Target& target, DataSet data, GraphDraft& draft, const Source& source,
                 const NodeView& reader, Random& random) {
  Value& value = draft.graph.value(source.name);
  std::optional<Quantisation>& codes = value.type.quantisation;
  if (const auto given = draft.given.find(source.name); given != draft.given.end()) {
    if (codes && given->second.type() != value.type) {
      codes = scales_holding(given->second, source, target, draft.encodings, draft.graph);
    }
    value.data =
        given->second.type() == value.type ? given->second : converted(given->second, value.type);
    return;
  }
  Source ranged = source;
  ranged.domain = domain_in_graph(data, source, reader);
  if (codes && codes->in_blocks() && !source.fill) {
    value.data = draw_block_weights(data, ranged.domain, value.type, random);
    return;
  }
  if (codes && !source.fill) {
    codes = choose_scales(data, ranged, target, draft.encodings, draft.graph, random);
  }
  value.data = drawn_values(data, source, value.type, reader, random);
}

void store_result(const Value& real, Value& result) {
  const bool converts = result.type.quantisation || is_float(result.type.dtype);
  if (converts && real.data && is_float(real.data->dtype())) {
    result.type = {result.type.dtype, real.data->shape(), result.type.quantisation};
    result.data = converted(*real.data, result.type);
  } else {
    result = real;
  }
}

/// How many results of an evaluated graph are unfit for their readers, or as outputs.
int count_flaws(const Graph& run) {
  int flaws = 0;
  for (const Node& node : run.nodes) {
    const NodeView view(run, node);
    for (size_t i = 0; i < view.input_count(); ++i) {
      if (view.has_data(i) && view.is_feature_map(i) && run.producer(node.inputs[i]) != nullptr &&
          !suits(view.data(i), view.op().operand(i).domain)) {
        ++flaws;
      }
    }
  }
  for (const std::string& name : run.outputs) {
    const std::optional<Tensor>& values = run.value(name).data;
    if (values && (is_dull(*values) || !suits(*values, {}))) {
      ++flaws;
    }
  }
  return flaws;
}

/// The graph with data in every value.
Graph filled(const Target& target, DataSet data, GraphDraft draft, Random& random) {
  for (const Node& node : draft.graph.nodes) {
    fill_node(target, data, draft, node, random);
  }
  for (const Source& unread : draft.sources) {
    if (!draft.graph.value(unread.name).data) {
      fill_source(target, data, draft, unread, {draft.graph, draft.graph.nodes.at(0)}, random);
    }
  }
  return std::move(draft.graph);
}

int draws_for(DataSet data, const Graph& graph) {
  const bool is_ordinary = data == DataSet::random || data == DataSet::contrast;
  return is_ordinary && cost_of_graph(graph) <= largest_redrawn_cost ? most_draws : 1;
}

Graph best_filling(const Target& target, DataSet data, const GraphDraft& draft, Random& random) {
  Graph best = filled(target, data, draft, random);
  const int draws = draws_for(data, draft.graph);
  int fewest = draws > 1 ? count_flaws(best) : 0;
  for (int draw = 1; draw < draws && fewest > 0; ++draw) {
    Graph other = filled(target, data, draft, random);
    if (const int flaws = count_flaws(other); flaws < fewest) {
      fewest = flaws;
      best = std::move(other);
    }
  }
  return best;
}

std::vector<Tensor> redrawn_inputs(const GraphDraft& draft, const Case& built, Random& random) {
  const Graph& graph = built.graph;
  std::vector<Tensor> inputs = built.inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string& name = graph.inputs[i];
    const auto source = std::ranges::find(draft.sources, name, &Source::name);
    const std::vector<const Node*> readers = graph.consumers(name);
    if (source != draft.sources.end() && !draft.given.contains(name) && !readers.empty()) {
      inputs[i] = drawn_values(built.data, *source, inputs[i].type(), {graph, *readers[0]}, random);
    }
  }
  return inputs;
}

}  // namespace

Encodings demanded_encodings(const Draft& draft) {
  Encodings encodings = draft.encodings();
  for (auto& [name, encoding] : encodings) {
    encoding.scale.reset();
    // Limits on a constant's values may count on its zero point.
    if (!draft.graph().values.contains(name) || !draft.graph().value(name).constant) {
      encoding.zero_point.reset();
    }
  }
  return encodings;
}

void fill_node(const Target& target, DataSet data, GraphDraft& draft, const Node& node,
               Random& random) {
  Graph& graph = draft.graph;
  const NodeView view(graph, node);
  const std::vector<std::string> reads = node.reads();
  for (const Source& source : draft.sources) {
    if (std::ranges::count(reads, source.name) > 0 && !graph.value(source.name).data) {
      fill_source(target, data, draft, source, view, random);
    }
  }
  Graph real = isolated(view);
  evaluate_node(real, node);
  calibrate_node(data, target.arithmetic, draft.encodings, graph, node,
                 [&](const std::string& name) { return real.value(name).data.value(); });
  for (const std::string& name : node.outputs) {
    if (!name.empty()) {
      store_result(real.value(name), graph.value(name));
    }
  }
}

bool suits(const Tensor& values, const Domain& domain) {
  // An end this far from zero only says which values are of interest.
  constexpr double loose = 2;
  const double low = domain.binding || domain.low > -loose ? domain.low : -HUGE_VAL;
  const double high = domain.binding || domain.high < loose ? domain.high : HUGE_VAL;
  return std::ranges::all_of(dequantise(values).reals(), [&](double value) {
    return std::isfinite(value) && low <= value && value <= high &&
           (value != 0 || !domain.excludes_zero);
  });
}

bool is_dull(const Tensor& values) {
  constexpr int64_t elements_for_a_change = 16;
  int64_t changes = 0;
  for (int64_t i = 1; i < values.size(); ++i) {
    changes += values.real(i) != values.real(i - 1) ? 1 : 0;
  }
  return values.size() > 1 && changes * elements_for_a_change < values.size();
}

Case finish_graph(const Target& target, GraphDraft draft, DataSet data, Random& random) {
  const Graph run = best_filling(target, data, draft, random);
  Case test{.graph = std::move(draft.graph), .options = std::move(draft.options), .data = data};
  for (auto& [name, value] : test.graph.values) {
    value.type.quantisation = run.value(name).type.quantisation;
  }
  for (const Source& source : draft.sources) {
    test.graph.value(source.name) = run.value(source.name);
  }
  for (const std::string& name : test.graph.inputs) {
    test.inputs.push_back(test.graph.value(name).data.value());
  }
  judge_nodes(target, test);
  return test;
}

std::vector<Tensor> other_graph_inputs(const Target& target, const CaseSpec& spec,
                                       const Case& built, Random& random) {
  const GraphDraft draft = source_of(*spec.graph).draft(target, *spec.graph, 0);
  std::vector<Tensor> inputs = redrawn_inputs(draft, built, random);
  for (int draw = 1; draw < draws_for(built.data, built.graph) &&
                     count_flaws(evaluate_float(built.graph, inputs)) > 0;
       ++draw) {
    inputs = redrawn_inputs(draft, built, random);
  }
  return inputs;
}

}  // namespace opsweep

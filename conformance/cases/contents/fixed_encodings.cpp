#include "conformance/cases/contents/fixed_encodings.h"

#include <algorithm>
#include <cmath>

#include "conformance/targets/rules/content_features.h"

namespace opsweep {
namespace {

std::vector<std::string> quantised_among(std::vector<std::string> names, const Graph& graph) {
  std::erase_if(names, [&](const std::string& name) {
    if (name.empty()) {
      return true;
    }
    const std::optional<Quantisation>& codes = graph.value(name).type.quantisation;
    return !codes || codes->in_blocks();
  });
  return names;
}

/// Whether a case chooses the first tensor's scale before the second's: sources go before results.
bool is_encoded_before(const Graph& graph, const std::string& first, const std::string& second) {
  const Node* early = graph.producer(first);
  const Node* late = graph.producer(second);
  return first != second && (early == nullptr || (late != nullptr && early < late));
}

void share_encoding(const NodeView& node, const std::string& tensor, const std::string& like,
                    Encoding& encoding) {
  const Graph& graph = node.graph();
  const std::vector<std::string> models = quantised_among(tensors_called(node, like), graph);
  // What the node that writes a tensor demands of it goes before the wishes of its readers.
  const Node* writer = graph.producer(tensor);
  const bool is_taken = writer != nullptr && writer != &node.node() &&
                        (encoding.given || encoding.scale || !encoding.like.empty());
  if (!models.empty() && !is_taken && is_encoded_before(graph, models[0], tensor) &&
      graph.value(models[0]).type.dtype == encoding.dtype) {
    encoding = {.dtype = encoding.dtype, .like = models[0]};
  }
}

/// How much coarser codes with a new zero point must be to reach as far. Past 2 they saturate.
double widening(int64_t from, int64_t to, DType codes) {
  double factor = 0;
  for (const int64_t end : {lowest_of(codes), highest_of(codes)}) {
    if (end != to) {
      factor = std::max(factor, static_cast<double>(end - from) / static_cast<double>(end - to));
    }
  }
  return std::clamp(factor, 1.0, 2.0);
}

}  // namespace

Encoding usual_encoding(const Target& target, DType dtype, bool is_weights) {
  const bool symmetric = !target.arithmetic.asymmetric ||
                         (is_weights && target.weight_type && size_of(*target.weight_type) == 1 &&
                          !is_unsigned(*target.weight_type));
  return {.dtype = dtype, .per_channel = is_weights && symmetric, .symmetric = symmetric};
}

Encoding& encoding_entry(const Target& target, const NodeView& node, const std::string& tensor,
                         Encodings& encodings) {
  const Value& value = node.graph().value(tensor);
  const bool is_weights = value.constant && node.op().weight_axis &&
                          std::ranges::count(tensors_called(node, "weights"), tensor) > 0;
  return encodings.try_emplace(tensor, usual_encoding(target, value.type.dtype, is_weights))
      .first->second;
}

void fix_encodings(const Target& target, std::span<const FixedEncoding> demands, Graph& graph,
                   const Node& node, Encodings& encodings) {
  if (demands.empty()) {
    return;
  }
  const NodeView view(graph, node);
  std::vector<std::string> all = node.inputs;
  all.insert(all.end(), node.outputs.begin(), node.outputs.end());
  all = quantised_among(std::move(all), graph);
  for (const FixedEncoding& demand : demands) {
    const bool is_general = demand.tensor.empty();
    for (const std::string& name :
         is_general ? all : quantised_among(tensors_called(view, demand.tensor), graph)) {
      Value& value = graph.value(name);
      const DType held =
          value.constant ? demand.dtype.value_or(value.type.dtype) : value.type.dtype;
      // A demand that retypes a constant goes by the type of the data, and any other by its own.
      const DType keyed = demand.dtype ? graph.value(all[0]).type.dtype : held;
      if (keyed != demand.codes || held != demand.dtype.value_or(held)) {
        continue;
      }
      Encoding& encoding = encoding_entry(target, view, name, encodings);
      if (held != value.type.dtype) {
        // What was fixed for its old type says nothing of the new one.
        value.type.dtype = held;
        encoding = {
            .dtype = held, .per_channel = encoding.per_channel, .symmetric = encoding.symmetric};
      }
      if (!demand.like.empty()) {
        share_encoding(view, name, demand.like, encoding);
      }
      encoding.scale = demand.scale ? demand.scale : encoding.scale;
      encoding.zero_point = demand.zero_point ? demand.zero_point : encoding.zero_point;
      encoding.symmetric = encoding.symmetric || demand.zero_point == 0;
    }
  }
}

void fix_encodings(const Target& target, Graph& graph, Encodings& encodings) {
  const bool rows_demand =
      std::ranges::any_of(target.rows, [](const Row& row) { return !row.encodings.empty(); });
  for (const Node& node : graph.nodes) {
    fix_encodings(target, target.encodings, graph, node, encodings);
    if (const Row* row = rows_demand ? target.row_for({graph, node}) : nullptr) {
      fix_encodings(target, row->encodings, graph, node, encodings);
    }
  }
}

Quantisation obeying(const Encoding& encoding, Quantisation chosen, DType codes) {
  if (encoding.zero_point && *encoding.zero_point != chosen.zero_point) {
    const double factor = widening(chosen.zero_point, *encoding.zero_point, codes);
    if (!encoding.given && encoding.like.empty() && factor > 1) {
      for (float& scale : chosen.scales) {
        // Some data sets count on a power of two.
        int exponent = 0;
        scale *= std::frexp(scale, &exponent) == 0.5F ? 2 : static_cast<float>(factor);
      }
    }
    chosen.zero_point = *encoding.zero_point;
  }
  if (encoding.scale) {
    const float largest = std::ranges::max(chosen.scales);
    for (float& scale : chosen.scales) {
      scale = scale / largest * *encoding.scale;
    }
  }
  return chosen;
}

}  // namespace opsweep

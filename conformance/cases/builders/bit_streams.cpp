#include "core/ops/bit_streams.h"

#include "conformance/cases/builders/fills.h"
#include "conformance/cases/builders/parameters.h"
#include "conformance/cases/builders/shapes.h"
#include "core/formats/onnx_types.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

Knobs bit_stream_knobs() {
  return shape_knobs(4, 1) + axis_knobs(3) +
         Knobs{Knob::flag("grouped"), Knob::number("bits", 3, 1, 8, {1, 2, 4, 5, 7, 8}),
               Knob::number("radix", 3, 2, 256, {2, 5, 6, 256}),
               Knob::number("group_size", 5, 1, 62, {1, 2, 7})};
}

/// The codes and their layout, as a graph of one Pack that has no data yet.
Graph read_packing(Draft& draft, DType words) {
  const Shape shape = read_shape(draft);
  Attributes attributes{{"axis", read_axis(draft, shape.size()).attribute},
                        {"output_type", onnx_type(words)}};
  if (draft.flag("grouped")) {
    attributes["radix"] = draft.number("radix");
    attributes["group_size"] = draft.number("group_size");
  } else {
    attributes["bits"] = draft.number("bits");
  }
  Graph graph{.opset = draft.opset(),
              .nodes = {{"pack", "Pack", {"codes"}, {"words"}, attributes}},
              .outputs = {"words"}};
  graph.values["codes"].type = {DType::uint8, shape};
  define_outputs(graph, graph.nodes[0]);
  return graph;
}

Fill codes_to_pack(const Graph& packing) {
  const auto radix =
      static_cast<int64_t>(bit_stream_of({packing, packing.nodes[0]}, DType::uint8).radix);
  return elementwise_fill(
      [radix](int64_t, Random& random) { return random.integer(0, radix - 1); });
}

void build_bit_pack(Draft& draft) {
  const Graph packing = read_packing(draft, parse_dtype(draft.choice("words")).value());
  draft.subject({draft.generated(packing.value("codes").type, false, codes_to_pack(packing))},
                without_defaults(draft, packing.nodes[0].attributes));
}

/// Not every word is a group of digits, so the words are made from codes.
void build_bit_unpack(Draft& draft) {
  const Graph packing = read_packing(draft, draft.real_dtype());
  const auto fill = [packing](const TensorType&, Random& random) {
    Graph graph = packing;
    graph.value("codes").data = codes_to_pack(packing)(packing.value("codes").type, random);
    return evaluate_isolated(graph);
  };
  const NodeView pack(packing, packing.nodes[0]);
  Attributes attributes = pack.node().attributes;
  attributes.erase("output_type");
  draft.subject(
      {draft.generated(pack.output(), false, fill),
       add_parameter(draft, Tensor::of_integers(DType::int64, {}, {pack.shape(0)[pack.axis()]}))},
      without_defaults(draft, attributes));
}

const bool registered = builders().add({
    {"bit_pack",
     {[](auto&) { return bit_stream_knobs() + Knobs{Knob::choice("words", {"uint8", "uint32"})}; },
      build_bit_pack}},
    {"bit_unpack",
     {[](auto&) { return bit_stream_knobs() + Knobs{parameter_knob()}; }, build_bit_unpack}},
});

}  // namespace
}  // namespace opsweep

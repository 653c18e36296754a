#include "reference_ops/fixed/bpu/table.h"

#include <algorithm>
#include <cmath>

namespace opsweep {
namespace {

/// The operator's own float kernel fills the table.
void look_up(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const Table::Function function = [&](const Tensor& knots) {
    Graph graph = isolated(node);
    graph.value(node.node().inputs[0]) = {.type = knots.type(), .data = knots};
    return evaluate_isolated(graph);
  };
  const Tensor& input = node.data(0);
  const Table table(Table::covering(input.type(), node.output().scale(), arithmetic), function,
                    arithmetic.rounding);
  for (int64_t i = 0; i < input.size(); ++i) {
    out[0].set_integer(i, saturate(table(input.integer(i)), out[0].dtype()));
  }
}

const bool registered = fixed_kernels().add({
    {"bpu/Sigmoid", look_up},
    {"bpu/Tanh", look_up},
});

}  // namespace

Table::Layout Table::covering(const TensorType& input, double output_scale,
                              const Arithmetic& arithmetic) {
  const int bits = 8 * size_of(input.dtype);
  const int segment_bits = bits == 8 ? 0 : bits - arithmetic.table_bits;
  return {lowest_of(input.dtype), segment_bits, int64_t{1} << (bits - segment_bits), input.scale(),
          output_scale};
}

Table::Table(const Layout& layout, const Function& function, Rounding rounding)
    : layout_(layout), rounding_(rounding), fraction_bits_(layout.segment_bits == 0 ? 0 : 8) {
  Tensor arguments({DType::float32, {layout.segments + 1}});
  for (int64_t i = 0; i < arguments.size(); ++i) {
    const int64_t code = layout.first_code + (i << layout.segment_bits);
    arguments.set_real(i, static_cast<double>(code) * layout.input_scale);
  }
  for (const double value : function(arguments).reals()) {
    const double steps = std::nearbyint(std::ldexp(value / layout.output_scale, fraction_bits_));
    knots_.push_back(std::isnan(steps) ? 0
                                       : static_cast<int64_t>(std::clamp(steps, -0x1p30, 0x1p30)));
  }
}

int64_t Table::operator()(int64_t code) const {
  const int64_t width = int64_t{1} << layout_.segment_bits;
  const int64_t segment = (code - layout_.first_code) / width;
  const int64_t along = (code - layout_.first_code) % width;
  const int64_t blend = knots_.at(segment) * (width - along) + knots_.at(segment + 1) * along;
  return static_cast<int64_t>(
      shift_rounded(blend, layout_.segment_bits + fraction_bits_, rounding_));
}

}  // namespace opsweep

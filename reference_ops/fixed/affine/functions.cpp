#include <algorithm>
#include <cmath>

#include "reference_ops/fixed/affine/codes.h"
#include "reference_ops/fixed/set_up_log.h"

namespace opsweep::affine {
namespace {

constexpr int fraction_bits = 8;

/// The function at every 2^`segment_bits`th code, in output steps with a fraction.
std::vector<int64_t> knots_of(const NodeView& node, int segment_bits) {
  const TensorType& input = node.input(0);
  const int64_t segments = int64_t{1} << (8 * size_of(input.dtype) - segment_bits);
  Tensor arguments({DType::float32, {segments + 1}});
  for (int64_t i = 0; i <= segments; ++i) {
    const int64_t code = lowest_of(input.dtype) + (i << segment_bits);
    arguments.set_real(i,
                       static_cast<double>(code - input.quantisation->zero_point) * input.scale());
  }
  Graph graph = isolated(node);
  graph.value(node.node().inputs[0]) = {.type = arguments.type(), .data = arguments};
  std::vector<int64_t> knots;
  for (const double value : evaluate_isolated(graph).reals()) {
    const double steps = std::ldexp(value / node.output().scale(), fraction_bits);
    knots.push_back(std::isnan(steps) ? 0 : std::llrint(std::clamp(steps, -0x1p30, 0x1p30)));
  }
  SetUpLog::note("knots", knots);
  SetUpLog::note("knot_layouts", {{lowest_of(input.dtype), segments, segment_bits, fraction_bits}});
  return knots;
}

void interpolate(const NodeView& node, const Arithmetic& arithmetic, int segment_bits,
                 Tensor& output) {
  const std::vector<int64_t> knots = knots_of(node, segment_bits);
  const int64_t width = int64_t{1} << segment_bits;
  const Tensor& input = node.data(0);
  for (int64_t i = 0; i < input.size(); ++i) {
    const int64_t position = input.integer(i) - lowest_of(input.dtype());
    const int64_t along = arithmetic.interpolation == Interpolation::linear ? position % width : 0;
    const int64_t line =
        knots[position / width] * (width - along) + knots[position / width + 1] * along;
    output.set_integer(
        i, code_at(shift_rounded(line, segment_bits + fraction_bits, arithmetic.rounding),
                   output.type()));
  }
}

void any_other(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const bool is_function =
      node.op().family == "unary" && holds_codes(node.input(0)) && holds_codes(node.output());
  const int segment_bits =
      is_function ? 8 * size_of(node.input(0).dtype) - arithmetic.table_bits : 0;
  if (segment_bits > 0) {
    interpolate(node, arithmetic, segment_bits, out[0]);
  } else {
    compute_in_reals(node, arithmetic, out);
  }
}

const bool registered = define_kernels({{"**", any_other}});

}  // namespace
}  // namespace opsweep::affine

#include "reference_ops/fixed/bpu/table.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "reference_ops/fixed/bpu/requantiser.h"
#include "reference_ops/fixed/set_up_log.h"

namespace opsweep {
namespace {

const bool registered = [] {
  for (const char* op :
       {"Abs",      "Acos",     "Acosh",      "Asin", "Asinh",   "Atan",        "Atanh",
        "Cos",      "Cosh",     "Elu",        "Erf",  "Exp",     "HardSigmoid", "LeakyRelu",
        "Log",      "Pow",      "Reciprocal", "Selu", "Sigmoid", "Sin",         "Sinh",
        "Softplus", "Softsign", "Sqrt",       "Tan",  "Tanh",    "opsweep.Silu"}) {
    fixed_kernels().add({{std::string("bpu/") + op, look_up}});
  }
  return true;
}();

}  // namespace

void look_up(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  for (size_t i = 1; i < node.input_count(); ++i) {
    if (node.input(i).elements() != 1) {
      return compute_in_float(node, out);
    }
  }
  const KnotTable::Function function = [&](const Tensor& knots) {
    Graph graph = isolated(node);
    graph.value(node.node().inputs[0]) = {.type = knots.type(), .data = knots};
    return evaluate_isolated(graph);
  };
  const Tensor& input = node.data(0);
  const KnotTable table(KnotTable::covering(input.type(), node.output().scale(), arithmetic),
                        function, arithmetic.rounding);
  for (int64_t i = 0; i < input.size(); ++i) {
    out[0].set_integer(i, saturate(table(input.integer(i)), out[0].dtype()));
  }
}

KnotTable::Layout KnotTable::covering(const TensorType& input, double output_scale,
                                      const Arithmetic& arithmetic) {
  const int bits = 8 * size_of(input.dtype);
  const int segment_bits = bits == 8 ? 0 : bits - arithmetic.table_bits;
  return {lowest_of(input.dtype), segment_bits, int64_t{1} << (bits - segment_bits),
          input.scale(),          output_scale, arithmetic.interpolation};
}

KnotTable::KnotTable(const Layout& layout, const Function& function, Rounding rounding)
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
  SetUpLog::note("knots", knots_);
  SetUpLog::note("knot_layouts",
                 {{layout.first_code, layout.segments, layout.segment_bits, fraction_bits_}});
}

int64_t KnotTable::operator()(int64_t code) const {
  const int64_t width = int64_t{1} << layout_.segment_bits;
  const int64_t offset =
      std::clamp<int64_t>(code - layout_.first_code, 0, layout_.segments * width - 1);
  const int64_t segment = offset / width;
  const int64_t along = layout_.interpolation == Interpolation::linear ? offset % width : 0;
  const int64_t blend = knots_.at(segment) * (width - along) + knots_.at(segment + 1) * along;
  return static_cast<int64_t>(
      shift_rounded(blend, layout_.segment_bits + fraction_bits_, rounding_));
}

int64_t reciprocal(int64_t value, int bits, Rounding rounding) {
  if (value <= 0) {
    return value == 0 ? INT64_MAX : -reciprocal(-value, bits, rounding);
  }
  constexpr int64_t segments = 1024;
  const auto knot = [](int64_t i) {
    return divide_rounded(Int128{1} << 40, segments + i, Rounding::half_even);
  };
  const int top = static_cast<int>(std::bit_width(static_cast<uint64_t>(value))) - 1;
  const auto leading = static_cast<int64_t>((Int128{value} << 20) >> top) - (int64_t{1} << 20);
  const int64_t segment = leading / segments;
  const int64_t along = leading % segments;
  const Int128 blend = knot(segment) * (segments - along) + knot(segment + 1) * along;
  return static_cast<int64_t>(shift_rounded(blend << (bits - 40), top, rounding));
}

}  // namespace opsweep

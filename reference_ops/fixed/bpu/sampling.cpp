#include <algorithm>
#include <cmath>

#include "reference_ops/fixed/bpu/requantiser.h"

namespace opsweep {
namespace {

constexpr int pixel_fraction_bits = 20;
constexpr int64_t whole_pixel = int64_t{1} << pixel_fraction_bits;

/// From a grid's code to the pixels that it reads along one axis, with weights that sum to 2^20.
class Locator {
 public:
  Locator(const NodeView& node, const Arithmetic& arithmetic, size_t axis)
      : pixels_(node.shape(0)[axis]),
        reach_(Multiplier::of(
            node.input(1).scale() / 2 *
                static_cast<double>(pixels_ - (node.integer("align_corners") != 0 ? 1 : 0)),
            arithmetic)),
        rounding_(arithmetic.rounding),
        nearest_(node.text("mode") == "nearest"),
        border_(node.text("padding_mode") == "border") {}

  std::vector<std::pair<int64_t, int64_t>> operator()(int64_t code) const {
    const Int128 end = Int128{pixels_ - 1} * whole_pixel;
    Int128 at = end / 2 + reach_.apply(Int128{code} * whole_pixel, rounding_);
    at = border_ ? std::clamp<Int128>(at, 0, end) : at;
    const auto pixel = static_cast<int64_t>(
        shift_rounded(at, pixel_fraction_bits, nearest_ ? Rounding::half_even : Rounding::floor));
    const int64_t beyond = nearest_ ? 0 : static_cast<int64_t>(at) - pixel * whole_pixel;
    std::vector<std::pair<int64_t, int64_t>> taps{{pixel, whole_pixel - beyond},
                                                  {pixel + 1, beyond}};
    std::erase_if(taps, [&](const auto& tap) { return tap.first < 0 || tap.first >= pixels_; });
    return taps;
  }

 private:
  int64_t pixels_;
  Multiplier reach_;
  Rounding rounding_;
  bool nearest_;
  bool border_;
};

void grid_sample(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  if (node.rank(0) != 4 || !node.input(1).quantisation || node.text("mode").ends_with("cubic") ||
      node.text("padding_mode") == "reflection") {
    return compute_in_float(node, out);
  }
  const Tensor& input = node.data(0);
  const Tensor& grid = node.data(1);
  const Shape& shape = input.shape();
  const Locator rows(node, arithmetic, 2);
  const Locator columns(node, arithmetic, 3);
  const Requantiser requantise(std::ldexp(input.type().scale(), -2 * pixel_fraction_bits),
                               node.output(), arithmetic);
  const int64_t points = element_count(out[0].shape(), 2, 4);
  for (int64_t point = 0; point < shape[0] * points; ++point) {
    const auto across = columns(grid.integer(2 * point));
    const auto down = rows(grid.integer(2 * point + 1));
    for (int64_t channel = 0; channel < shape[1]; ++channel) {
      const int64_t plane = point / points * shape[1] + channel;
      int64_t sum = 0;
      for (const auto& [y, weight_y] : down) {
        for (const auto& [x, weight_x] : across) {
          sum += input.integer((plane * shape[2] + y) * shape[3] + x) * weight_y * weight_x;
        }
      }
      out[0].set_integer(plane * points + point % points, requantise(sum));
    }
  }
}

const bool registered = fixed_kernels().add({{"bpu/GridSample", grid_sample}});

}  // namespace
}  // namespace opsweep

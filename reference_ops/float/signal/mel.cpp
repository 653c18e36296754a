// The standard's text leaves the triangles' corners open, so these are those of its reference and
// its test: n + 2 corners from the lower edge, 1/(n + 2) of the range apart on the mel scale, each
// moved down to a whole bin.

#include <algorithm>
#include <cmath>

#include "reference_ops/float/bounded.h"
#include "reference_ops/float/portable_math.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

/// A corner's bin, and the range of those that roundings may make of it.
struct MelCorner {
  int64_t bin;
  int64_t least;
  int64_t most;
};

int64_t whole_bin(double place) {
  return static_cast<int64_t>(std::fmin(std::fmax(place, 0), static_cast<double>(max_elements)));
}

/// The scale's factor cancels on the way back to hertz, but for its two roundings.
Bounded mel_of(const Tensor& hertz) {
  const Bounded logarithm = through([](double x) { return portable_log(std::max(x, 1.0)); },
                                    1 + Bounded(hertz.real(0), hertz.dtype()) / 700, 4);
  return logarithm.rounded(2, logarithm.value);
}

std::vector<MelCorner> mel_corners(const NodeView& node) {
  const double rate = node.data(2).real(0);
  const double lower = node.data(3).real(0);
  const double upper = node.data(4).real(0);
  node.require(rate > 0, "sample_rate is {}, below 1", rate);
  node.require(0 <= lower && lower <= upper && std::isfinite(upper),
               "the edges {} and {} are not a range of frequencies", lower, upper);
  const int64_t count = node.output().shape[1] + 2;
  const Bounded low = mel_of(node.data(3));
  const Bounded step = (mel_of(node.data(4)) - low) / static_cast<double>(count);
  const double bins_per_hertz = (node.data(1).real(0) + 1) / rate;
  std::vector<MelCorner> corners;
  for (int64_t i = 0; i < count; ++i) {
    const Bounded hertz = 700 * (through(portable_exp, low + static_cast<double>(i) * step, 4) - 1);
    const Bounded place = (hertz * bins_per_hertz).rounded(1, hertz.value * bins_per_hertz);
    corners.push_back({whole_bin(place.value), whole_bin(place.value - place.error),
                       whole_bin(place.value + place.error)});
  }
  return corners;
}

double triangle_at(int64_t bin, int64_t left, int64_t peak, int64_t right) {
  if (bin == peak) {
    return 1;
  }
  const int64_t foot = bin < peak ? left : right;
  return left < bin && bin < right
             ? static_cast<double>(bin - foot) / static_cast<double>(peak - foot)
             : 0;
}

void mel_matrix(const NodeView& node, Outputs out) {
  const std::vector<MelCorner> corners = mel_corners(node);
  const int64_t bands = out[0].shape()[1];
  for (int64_t i = 0; i < out[0].size(); ++i) {
    const MelCorner* band = &corners[i % bands];
    out[0].set_real(i, triangle_at(i / bands, band[0].bin, band[1].bin, band[2].bin));
  }
}

/// A division's bound. Under a triangle with a corner in doubt, any weight from 0 to 1 passes.
std::vector<double> mel_tolerance(const NodeView& node, size_t /*output*/, const Tensor& expected) {
  const std::vector<MelCorner> corners = mel_corners(node);
  const int64_t bands = expected.shape()[1];
  std::vector<double> bounds = is_float(expected.dtype()) ? within_ulps(3)(node, expected)
                                                          : std::vector<double>(expected.size());
  const auto is_in_doubt = [](const MelCorner& corner) { return corner.least != corner.most; };
  for (int64_t i = 0; i < expected.size(); ++i) {
    const std::span band = std::span(corners).subspan(i % bands, 3);
    const int64_t bin = i / bands;
    if (band[0].least <= bin && bin <= band[2].most && std::ranges::any_of(band, is_in_doubt)) {
      bounds[i] = std::max(expected.real(i), 1 - expected.real(i));
    }
  }
  return bounds;
}

const bool registered = float_kernels().add(
    {{"MelWeightMatrix", {.run = mel_matrix, .output_tolerance = mel_tolerance}}});

}  // namespace
}  // namespace opsweep

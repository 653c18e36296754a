#include <map>

#include "reference_ops/float/depthwise.h"
#include "reference_ops/float/summation.h"
#include "reference_ops/float/tolerance.h"
#include "reference_ops/patches.h"

namespace opsweep {
namespace {

/// The bias is the last term of each sum, so that the whole is rounded once. An accumulator always
/// adds one, if only +0.
int64_t bias_terms(const NodeView& node, const Summation& summation) {
  return node.has_input(2) || summation.accumulator ? 1 : 0;
}

double bias_of(const NodeView& node, int64_t filter) {
  return node.has_input(2) ? node.data(2).real(filter) : 0;
}

void conv(const NodeView& node, const Summation& summation, Outputs out) {
  if (!summation.accumulator && node.input(0).dtype == DType::float32 &&
      node.input(1).dtype == DType::float32 && out[0].dtype() == DType::float32) {
    if (const auto plane = ShiftedPlane::of_depthwise(node)) {
      convolve_depthwise(node, *plane, out[0]);
      return;
    }
  }
  const int64_t spare = bias_terms(node, summation);
  const int64_t terms = node.op().terms(node);
  const int64_t width = terms + spare;
  const Tensor& weights = node.data(1);
  std::vector<double> filters;
  filters.reserve(weights.shape()[0] * width);
  for (int64_t filter = 0, first = 0; filter < weights.shape()[0]; ++filter, first += terms) {
    if (weights.dtype() == DType::float32) {
      filters.insert(filters.end(), weights.data<float>() + first,
                     weights.data<float>() + first + terms);
    } else {
      for (int64_t i = first; i < first + terms; ++i) {
        filters.push_back(weights.real(i));
      }
    }
    filters.insert(filters.end(), spare, bias_of(node, filter));
  }
  const auto multiply = [&](const Patches<double>& patches) {
    const std::vector<double> results = summation.products(
        {filters.data() + patches.first_filter * width, patches.filters, width}, patches.rows);
    const int64_t count = patches.rows.count;
    for (int64_t filter = 0; filter < patches.filters; ++filter) {
      write_reals(std::span(results).subspan(filter * count, count), out[0],
                  patches.output_index(filter));
    }
  };
  if (const Tensor& input = node.data(0); input.dtype() == DType::float32) {
    for_each_patches(node, spare, input.data<float>(), 0.0, multiply);
  } else {
    for_each_patches(node, spare, input.reals().data(), 0.0, multiply);
  }
}

/// The outputs along one axis of a transposed convolution at which the same taps meet an input.
struct Phase {
  std::vector<int64_t> taps;
  std::vector<int64_t> outputs;
};

std::vector<Phase> phases_along(const WindowAxis& axis) {
  std::map<std::vector<int64_t>, std::vector<int64_t>> outputs_by_taps;
  for (int64_t output = 0; output < axis.output; ++output) {
    std::vector<int64_t> taps;
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      const int64_t distance = output - axis.source(0, tap);
      if (distance >= 0 && distance % axis.stride == 0 && distance / axis.stride < axis.input) {
        taps.push_back(tap);
      }
    }
    outputs_by_taps[taps].push_back(output);
  }
  std::vector<Phase> phases;
  phases.reserve(outputs_by_taps.size());
  for (auto& [taps, outputs] : outputs_by_taps) {
    phases.push_back({taps, std::move(outputs)});
  }
  return phases;
}

/// A phase of every axis, as offsets in one plane of the weights, the output and the input.
struct Spread {
  std::vector<int64_t> taps{0};
  std::vector<int64_t> outputs{0};
  /// Tap t of output o meets the input at origins[o] + shifts[t].
  std::vector<int64_t> origins{0};
  std::vector<int64_t> shifts{0};

  void extend(const WindowAxis& axis, const Phase& phase) {
    const auto combine = [](std::vector<int64_t>& offsets, int64_t size,
                            const std::vector<int64_t>& items, auto position) {
      std::vector<int64_t> combined;
      for (const int64_t outer : offsets) {
        for (const int64_t item : items) {
          combined.push_back(outer * size + position(item));
        }
      }
      offsets = std::move(combined);
    };
    const int64_t first = phase.taps.empty() ? 0 : phase.taps[0];
    combine(taps, axis.kernel, phase.taps, std::identity());
    combine(outputs, axis.output, phase.outputs, std::identity());
    combine(origins, axis.input, phase.outputs,
            [&](int64_t output) { return (output - axis.source(0, first)) / axis.stride; });
    combine(shifts, axis.input, phase.taps,
            [&](int64_t tap) { return (first - tap) * axis.dilation / axis.stride; });
  }
};

/// Computes the outputs of one spread, as products of matrices of bounded size.
void multiply_spread(const NodeView& node, const Summation& summation, const Spread& spread,
                     Tensor& output) {
  const Tensor& input = node.data(0);
  const Tensor& weights = node.data(1);
  const auto plane = [](const Tensor& t) { return element_count(t.shape(), 2, t.shape().size()); };
  const int64_t input_plane = plane(input);
  const int64_t kernel_plane = plane(weights);
  const int64_t output_plane = plane(output);
  const int64_t groups = node.integer("group");
  const int64_t channels = weights.shape()[0] / groups;
  const int64_t filters = weights.shape()[1];
  const int64_t spare = bias_terms(node, summation);
  const int64_t width = channels * std::ssize(spread.taps) + spare;
  const int64_t at_once = std::max<int64_t>((1 << 18) / std::max<int64_t>({width, filters, 1}), 32);
  for (int64_t slab = 0; slab < input.shape()[0] * groups; ++slab) {
    const int64_t group = slab % groups;
    std::vector<double> columns;
    for (int64_t filter = 0; filter < filters; ++filter) {
      for (int64_t channel = group * channels; channel < (group + 1) * channels; ++channel) {
        for (const int64_t tap : spread.taps) {
          columns.push_back(weights.real((channel * filters + filter) * kernel_plane + tap));
        }
      }
      columns.insert(columns.end(), spare, bias_of(node, group * filters + filter));
    }
    for (int64_t first = 0; first < std::ssize(spread.outputs); first += at_once) {
      const int64_t count = std::min(at_once, std::ssize(spread.outputs) - first);
      std::vector<double> rows;
      for (const int64_t origin : std::span(spread.origins).subspan(first, count)) {
        for (int64_t channel = slab * channels; channel < (slab + 1) * channels; ++channel) {
          for (const int64_t shift : spread.shifts) {
            rows.push_back(input.real(channel * input_plane + origin + shift));
          }
        }
        rows.insert(rows.end(), spare, 1);
      }
      const std::vector<double> results =
          summation.products({rows.data(), count, width}, {columns.data(), filters, width});
      for (int64_t i = 0; i < std::ssize(results); ++i) {
        output.set_real(
            (slab * filters + i % filters) * output_plane + spread.outputs[first + i / filters],
            results[i]);
      }
    }
  }
}

/// A tap that meets no input is no term, so no work goes into the zeros between the inputs.
void conv_transpose(const NodeView& node, const Summation& summation, Outputs out) {
  const Window window = transposed_window_of(node);
  std::vector<std::vector<Phase>> phases;
  Shape counts;
  for (const WindowAxis& axis : window) {
    counts.push_back(std::ssize(phases.emplace_back(phases_along(axis))));
  }
  std::vector<int64_t> chosen(window.size());
  do {
    Spread spread;
    for (size_t axis = 0; axis < window.size(); ++axis) {
      spread.extend(window[axis], phases[axis][chosen[axis]]);
    }
    multiply_spread(node, summation, spread, out[0]);
  } while (advance(chosen, counts));
}

const bool convolution_sums_in_order =
    summing_kernels().add({{"Conv", conv}, {"ConvTranspose", conv_transpose}});

const bool registered = float_kernels().add({
    {"Conv", correctly_summed(conv, sum_tolerance)},
    {"ConvTranspose", correctly_summed(conv_transpose, sum_tolerance)},
});

}  // namespace
}  // namespace opsweep

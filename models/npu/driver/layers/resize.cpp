#include <cmath>

#include "core/ops/operands.h"
#include "models/npu/driver/encoding.h"
#include "models/npu/driver/lowering.h"
#include "models/npu/driver/passes.h"
#include "sim/driver/resampling.h"

namespace opsweep::npu {
namespace {

using Sources = std::vector<sim::ResizeSource>;
constexpr int weight_bits = 20;

/// Outputs a period apart whose sources are evenly spaced, so that one transfer moves them.
struct Run {
  int64_t first_output;
  int64_t period;
  int64_t first_source;
  int64_t step;
  int64_t count;
};

std::vector<Run> runs_of(const std::vector<int64_t>& picks, int64_t period) {
  std::vector<Run> runs;
  for (int64_t phase = 0; phase < period; ++phase) {
    for (int64_t i = phase; i < std::ssize(picks); i += period) {
      Run* run = i == phase ? nullptr : &runs.back();
      if (run != nullptr && run->count == 1) {
        run->step = picks[i] - run->first_source;
      }
      if (run != nullptr && picks[i] == run->first_source + run->count * run->step) {
        ++run->count;
      } else {
        runs.push_back({i, period, picks[i], 1, 1});
      }
    }
  }
  return runs;
}

Data picked(Job& job, const Data& data, size_t axis, const std::vector<int64_t>& picks) {
  constexpr int64_t longest_period = 16;
  std::vector<Run> runs = runs_of(picks, 1);
  for (int64_t period = 2; period <= longest_period && period < std::ssize(runs); ++period) {
    if (std::vector<Run> other = runs_of(picks, period); other.size() < runs.size()) {
      runs = std::move(other);
    }
  }
  Shape shape = data.shape();
  shape[axis] = std::ssize(picks);
  Data result = job.temporary(data.format, shape, data.view.memory_order());
  for (const Run& run : runs) {
    copy(job, data.sliced(axis, run.first_source, run.count, run.step),
         result.sliced(axis, run.first_output, run.count, run.period));
  }
  return result;
}

/// An output outside the input takes any element for now.
std::vector<int64_t> picks_of(const Sources& sources, int64_t sim::ResizeSource::* which) {
  std::vector<int64_t> picks;
  for (const sim::ResizeSource& source : sources) {
    picks.push_back(std::max<int64_t>(source.*which, 0));
  }
  return picks;
}

/// Exactly, so the steps gain `weight_bits` of fraction.
Data blended_codes(Job& job, const Data& data, size_t axis, const Sources& sources) {
  const Data first = picked(job, data, axis, picks_of(sources, &sim::ResizeSource::first));
  const Data second = picked(job, data, axis, picks_of(sources, &sim::ResizeSource::second));
  std::vector<int64_t> shares;
  for (const sim::ResizeSource& source : sources) {
    shares.push_back(std::llrint(std::ldexp(source.second_weight, weight_bits)));
  }
  Data result = job.temporary(wide_integers, first.shape(), first.view.memory_order());
  map(job, {first, second, along_axis(job.integers(shares), axis, data.view.rank())}, result,
      [](Microcode& code) {
        const Lane share = code.value(2);
        code.write(code.steps(0) * ((1 << weight_bits) - share) + code.steps(1) * share);
      });
  return result;
}

/// One term of a filter: for each output, an input and its weight.
struct FilterTap {
  std::vector<int64_t> picks;
  std::vector<double> weights;
};

double response(const NodeView& node, bool cubic, double distance) {
  if (!cubic || distance >= 2) {
    return std::max(1 - distance, 0.0);
  }
  const double a = node.real("cubic_coeff_a");
  return distance <= 1 ? (distance - 1) * (((a + 2) * distance - 1) * distance - 1)
                       : a * (distance - 1) * (distance - 2) * (distance - 2);
}

std::vector<FilterTap> filter_of(const NodeView& node, const Resizing& resizing,
                                 const ResizeAxis& axis) {
  const bool cubic = resizing.mode == "cubic";
  const bool excludes = flag_of(node, "exclude_outside");
  const double narrowing = flag_of(node, "antialias") ? std::min(axis.scale(), 1.0) : 1;
  const auto half = static_cast<int64_t>(std::ceil((cubic ? 2 : 1) / narrowing));
  std::vector<FilterTap> taps(2 * half);
  for (const std::optional<double>& coordinate : sim::source_coordinates(resizing, axis)) {
    const double at = coordinate.value_or(0);
    int64_t position = static_cast<int64_t>(std::floor(at)) - half;
    double total = 0;
    for (FilterTap& tap : taps) {
      const int64_t pick =
          tap.picks.emplace_back(std::clamp<int64_t>(++position, 0, axis.input - 1));
      const double distance = std::abs(static_cast<double>(position) - at) * narrowing;
      total += tap.weights.emplace_back(
          excludes && pick != position ? 0 : response(node, cubic, distance));
    }
    for (FilterTap& tap : taps) {
      tap.weights.back() /= (excludes || narrowing < 1) && total != 0 ? total : 1;
    }
  }
  return taps;
}

Data filtered(Job& job, const Data& data, size_t axis, const std::vector<FilterTap>& taps) {
  Data sums = job.reals({-0.0});
  for (const FilterTap& tap : taps) {
    const Data terms = picked(job, data, axis, tap.picks);
    const Data next = job.temporary(wide_reals, terms.shape(), terms.view.memory_order());
    map(job, {terms, along_axis(job.reals(tap.weights), axis, data.view.rank()), sums}, next,
        [](Microcode& code) {
          const Lane weight = code.value(1);
          code.write(code.value(2) + choose(equal(weight, 0), -0.0, code.value(0) * weight));
        });
    sums = next;
  }
  return sums;
}

void extrapolate(Job& job, const Resizing& resizing, const Data& output) {
  for (size_t axis = 0; axis < resizing.axes.size(); ++axis) {
    const auto places = sim::source_coordinates(resizing, resizing.axes[axis]);
    for (auto first = places.begin(); first != places.end();) {
      first = std::find(first, places.end(), std::nullopt);
      const auto last = std::find_if(first, places.end(), [](auto& at) { return at.has_value(); });
      fill(job, output.sliced(axis, first - places.begin(), last - first), resizing.extrapolation);
      first = last;
    }
  }
}

void lower_resize(const NodeView& node, Job& job) {
  const Resizing resizing = resizing_of(node);
  const bool blends = resizing.mode != "nearest";
  const bool on_codes = resizing.mode == "linear" && runs_on_codes(node) && node.rank(0) == 4 &&
                        resizing.axes[0].unchanged() && resizing.axes[1].unchanged() &&
                        !flag_of(node, "antialias");
  Data data = job.operand(node, 0);
  for (size_t axis = data.view.rank(); axis-- > 0;) {
    const ResizeAxis& along = resizing.axes[axis];
    const bool moves = !along.unchanged() || resizing.coordinates == "tf_half_pixel_for_nn";
    if (on_codes && axis >= 2) {
      data = blended_codes(job, data, axis, sim::sources_along(resizing, along));
    } else if (moves && !blends) {
      data = picked(job, data, axis,
                    picks_of(sim::sources_along(resizing, along), &sim::ResizeSource::first));
    } else if (moves && !on_codes) {
      data = filtered(job, data, axis, filter_of(node, resizing, along));
    }
  }
  const Data output = job.result(node);
  if (on_codes) {
    const double factor =
        std::ldexp(node.input(0).scale(), -2 * weight_bits) / node.output().scale();
    map(job, {data}, output,
        [&](Microcode& code) { code.write_steps(code.rescaled_once(code.value(0), factor)); });
  } else if (blends) {
    map(job, {data}, output, [](Microcode& code) { code.write(code.value(0)); });
  } else {
    copy(job, data, output);
  }
  extrapolate(job, resizing, output);
}

const bool registered = lowerings().add({
    {"Resize", {lower_resize}},
    {"Upsample", {lower_resize}},
});

}  // namespace
}  // namespace opsweep::npu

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

Data picked(Job& job, const Data& data, size_t axis, const Sources& sources,
            int64_t sim::ResizeSource::* which) {
  constexpr int64_t longest_period = 16;
  std::vector<int64_t> picks;
  std::ranges::transform(sources, std::back_inserter(picks), which);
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

/// Codes are blended exactly, and gain `weight_bits` of fraction.
Data blended(Job& job, const Data& data, size_t axis, const Sources& sources, bool on_codes) {
  const Data first = picked(job, data, axis, sources, &sim::ResizeSource::first);
  const Data second = picked(job, data, axis, sources, &sim::ResizeSource::second);
  std::vector<double> weights;
  std::ranges::transform(sources, std::back_inserter(weights), &sim::ResizeSource::second_weight);
  Data result = job.temporary(on_codes ? wide_integers : wide_reals, first.shape(),
                              first.view.memory_order());
  map(job, {first, second, along_axis(job.reals(weights), axis, data.view.rank())}, result,
      [&](Microcode& code) {
        const Lane weight = code.value(2);
        if (on_codes) {
          const Lane share = as_integer(weight * (1 << weight_bits), Rounding::half_even);
          code.write(code.steps(0) * ((1 << weight_bits) - share) + code.steps(1) * share);
        } else {
          const Lane near = code.value(0);
          code.write(choose(equal(weight, 0), near, near * (1 - weight) + code.value(1) * weight));
        }
      });
  return result;
}

void lower_resize(const NodeView& node, Job& job) {
  const Resizing resizing = resizing_of(node);
  const bool blends = resizing.mode == "linear";
  const bool on_codes = blends && runs_on_codes(node) && node.rank(0) == 4 &&
                        resizing.axes[0].unchanged() && resizing.axes[1].unchanged();
  Data data = job.operand(node, 0);
  for (size_t axis = data.view.rank(); axis-- > 0;) {
    const bool moves =
        !resizing.axes[axis].unchanged() || resizing.coordinates == "tf_half_pixel_for_nn";
    if (on_codes ? axis >= 2 : moves) {
      const Sources sources = sim::sources_along(resizing, resizing.axes[axis]);
      data = blends ? blended(job, data, axis, sources, on_codes)
                    : picked(job, data, axis, sources, &sim::ResizeSource::first);
    }
  }
  if (!blends) {
    copy(job, data, job.result(node));
    return;
  }
  map(job, {data}, job.result(node), [&](Microcode& code) {
    if (on_codes) {
      const double unit = std::ldexp(node.input(0).scale(), -2 * weight_bits);
      code.write_steps(code.rescaled_once(code.value(0), unit / node.output().scale()));
    } else {
      code.write(code.value(0));
    }
  });
}

const char* resize_needs(const NodeView& node) {
  const Resizing resizing = resizing_of(node);
  if (resizing.coordinates == "tf_crop_and_resize") {
    return "to do no cropping";
  }
  const bool reweighs = flag_of(node, "antialias") || flag_of(node, "exclude_outside");
  return resizing.mode == "cubic" || (resizing.mode == "linear" && reweighs)
             ? "a plain blend of at most two inputs an axis"
             : nullptr;
}

const bool registered = lowerings().add({
    {"Resize", {lower_resize, resize_needs}},
    {"Upsample", {lower_resize, resize_needs}},
});

}  // namespace
}  // namespace opsweep::npu

#include "core/ops/operands.h"
#include "models/npu/driver/lowering.h"
#include "models/npu/driver/passes.h"

namespace opsweep::npu {
namespace {

/// One of the pixels around a sampling point, along one axis.
struct Tap {
  Lane pixel;
  Lane weight;
  Lane inside;
};

Tap tap_at(const NodeView& node, Lane place, int64_t size, int64_t offset) {
  const Lane at =
      flag_of(node, "align_corners") ? (place + 1) / 2 * (size - 1) : ((place + 1) * size - 1) / 2;
  const bool nearest = node.text("mode") == "nearest";
  const Lane pixel = apply(nearest ? Function::round : Function::floor, at) + offset;
  return {pixel, nearest ? Lane(1.0) : 1 - absolute(pixel - at), (pixel > -1) & (pixel < size)};
}

/// For each corner, the vector unit finds the pixels, the scalar core gathers them, and the vector
/// unit adds them in.
void lower_grid_sample(const NodeView& node, Job& job) {
  const Shape& shape = node.shape(0);
  const int64_t points = element_count(node.shape(1), 1, 3);
  const Data planes =
      reshaped(job, job.operand(node, 0), {shape[0], shape[1], shape[2] * shape[3]});
  const Data grids = reshaped(job, job.operand(node, 1), {shape[0], points, 2});
  const Data output = reshaped(job, dense_result(node, job), {shape[0], shape[1], points});
  const int64_t corners = node.text("mode") == "nearest" ? 1 : 4;
  for (int64_t image = 0; image < shape[0]; ++image) {
    const auto own = [&](const Data& all) { return all.seen_as(all.view.without_axis(0, image)); };
    const Data across = grids.seen_as(own(grids).view.without_axis(1, 0));
    const Data down = grids.seen_as(own(grids).view.without_axis(1, 1));
    Data sums = job.reals({0});
    for (int64_t corner = 0; corner < corners; ++corner) {
      const auto taps = [&](Microcode& code) {
        return std::array{tap_at(node, code.value(0), shape[3], corner % 2),
                          tap_at(node, code.value(1), shape[2], corner / 2)};
      };
      const Data places = job.temporary(wide_integers, {points});
      map(job, {across, down}, places, [&](Microcode& code) {
        const auto [x, y] = taps(code);
        code.write(choose(x.inside & y.inside, y.pixel * shape[3] + x.pixel, 0));
      });
      const Data pixels = job.temporary(planes.format, {shape[1], points});
      call(job, {Routine::gather, {{own(planes), own(planes).shape()}, {places}}, {{pixels}}});
      const Data next =
          corner + 1 == corners ? own(output) : job.temporary(wide_reals, pixels.shape());
      map(job, {across, down, pixels, sums}, next, [&](Microcode& code) {
        const auto [x, y] = taps(code);
        const Lane term = code.value(2) * y.weight * x.weight;
        code.write(code.value(3) + choose(x.inside & y.inside, term, 0));
      });
      sums = next;
    }
  }
}

const char* grid_sample_needs(const NodeView& node) {
  const bool plain = node.rank(0) == 4 && node.text("padding_mode") == "zeros" &&
                     !node.text("mode").ends_with("cubic");
  return plain ? nullptr : "a plane, zero padding and no cubic blend";
}

const bool registered =
    lowerings().add({{"GridSample", {lower_grid_sample, grid_sample_needs, true}}});

}  // namespace
}  // namespace opsweep::npu

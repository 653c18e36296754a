#include <algorithm>

#include "core/ops/reduction.h"
#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {
namespace {

void admit_reduction(const Admission& admission, bool takes_planes) {
  const NodeView& node = admission.node();
  admission.codes();
  admission.within("rank", node.rank(0), 2, 5);
  admission.feature_maps(1, 5);
  const std::vector<size_t> axes = reduced_axes(node);
  const size_t rank = node.rank(0);
  const bool is_plane = rank >= 4 && axes == std::vector{rank - 2, rank - 1};
  admission.require(axes.size() == 1 || (takes_planes && is_plane), "one stated axis to reduce");
}

void admit_kept_axes(const Admission& admission) {
  admission.require(admission.config().admits_more || admission.node().integer("keepdims") != 0,
                    "the reduced axes kept");
}

void admit_max(const Admission& admission) {
  const NodeView& node = admission.node();
  admit_reduction(admission, false);
  admit_kept_axes(admission);
  admission.at_most("reduced length", node.shape(0)[reduced_axes(node)[0]], capacity::channels);
}

void admit_mean(const Admission& admission) {
  admit_reduction(admission, true);
  admit_kept_axes(admission);
}

auto reducing(Reduction reduction, bool averages = false) {
  return [=](const NodeView& node, Job& job) {
    const View input = job.input(node, 0);
    View output = job.output(node);
    if (output.rank() < input.rank()) {
      for (const size_t axis : reduced_axes(node)) {
        output = output.with_axis(axis);
      }
    }
    const int64_t terms = node.input(0).elements() / node.output().elements();
    reduce(job,
           {.divisor = static_cast<uint32_t>(averages ? terms : 1),
            .scale = encode_rescale(node.input(0), node.output()),
            .reduction = reduction},
           input, output);
  };
}

void admit_global_average(const Admission& admission) {
  admission.codes();
  admission.feature_maps();
}

void admit_global_max(const Admission& admission) {
  const Shape& shape = admission.node().shape(0);
  admission.codes({DType::int8}, {DType::int8});
  admission.feature_maps();
  admission.at_most("window size", std::max(shape[2], shape[3]), capacity::window);
}

const bool registered = lowerings().add({
    {"ReduceMax", {admit_max, reducing(Reduction::maximum)}},
    {"ReduceMean", {admit_mean, reducing(Reduction::sum, true)}},
    {"ReduceSum",
     {[](auto& admission) { admit_reduction(admission, false); }, reducing(Reduction::sum)}},
    {"GlobalAveragePool", {admit_global_average, reducing(Reduction::sum, true)}},
    {"GlobalMaxPool", {admit_global_max, reducing(Reduction::maximum)}},
});

}  // namespace
}  // namespace opsweep::bpu

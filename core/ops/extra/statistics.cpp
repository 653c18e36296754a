#include "core/ops/extra/extra.h"

namespace opsweep {
namespace {

Names expand_moments(const NodeView& node, Parts& parts) {
  const auto mean_of = [&](const std::string& name, int64_t keep) {
    return parts.add_with_list("ReduceMean", name, "axes", node.integers("axes"),
                               {{"keepdims", keep}});
  };
  const std::string centred = parts.add("Sub", {parts.input(0), mean_of(parts.input(0), 1)});
  return {mean_of(parts.input(0), node.integer("keep_dims")),
          mean_of(parts.add("Mul", {centred, centred}), node.integer("keep_dims"))};
}

/// FlowNet's correlation: for each displacement, rows first, the mean product of a patch of `a` and
/// the displaced patch of `b`.
Names expand_correlation(const NodeView& node, Parts& parts) {
  node.require(node.rank(0) == 4 && node.shape(1) == node.shape(0),
               "needs two like inputs of rank 4");
  const int64_t reach = node.integer("max_displacement");
  const int64_t step = node.integer("stride_2");
  const int64_t pad = node.integer("pad");
  node.require(step > 0 && 0 <= reach && reach / step <= 32 && pad >= 0,
               "needs a positive stride_2 and at most 32 displacements each way");
  const auto padded = [&](size_t i) {
    return pad == 0
               ? parts.input(i)
               : parts.add("Pad", {parts.input(i), parts.list({0, 0, pad, pad, 0, 0, pad, pad})});
  };
  const auto displaced = [&](const std::string& name, int64_t down, int64_t right) {
    const Shape shape = parts.shape(name);
    node.require(std::min(shape[2], shape[3]) > 2 * reach, "its displacements leave the input");
    return parts.add("Slice", {name, parts.list({reach + down, reach + right}),
                               parts.list({shape[2] - reach + down, shape[3] - reach + right}),
                               parts.list({2, 3})});
  };
  const std::string centre = displaced(padded(0), 0, 0);
  const std::string other = padded(1);
  Names planes;
  for (int64_t down = -(reach / step) * step; down <= reach; down += step) {
    for (int64_t right = -(reach / step) * step; right <= reach; right += step) {
      const std::string products = parts.add("Mul", {centre, displaced(other, down, right)});
      planes.push_back(add_reduction(parts, "ReduceMean", products, 1, 2));
    }
  }
  return {parts.add("AveragePool", {parts.add("Concat", planes, {{"axis", 1}})},
                    {{"kernel_shape", Integers(2, node.integer("kernel_size"))},
                     {"strides", Integers(2, node.integer("stride_1"))}})};
}

const bool registered =
    define_extra("Moments", {.attributes = {{"axes", Integers()}, {"keep_dims", 0}}},
                 expand_moments) &&
    define_extra("Correlation",
                 {.operands = {{"a"}, {"b"}},
                  .attributes = {{"max_displacement", 1},
                                 {"kernel_size", 1},
                                 {"pad", 0},
                                 {"stride_1", 1},
                                 {"stride_2", 1}}},
                 expand_correlation);

}  // namespace
}  // namespace opsweep

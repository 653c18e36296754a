#pragma once

#include "models/npu/driver/encoding.h"
#include "sim/driver/job.h"

namespace opsweep::npu {

using sim::AxisOrder;
using sim::Buffer;
using sim::Span;
using sim::Tile;
using sim::View;

/// An array in DRAM, and what its elements mean.
struct Data {
  View view;
  Format format;

  const Shape& shape() const { return view.shape; }
  /// Other elements of the same array.
  Data seen_as(View other) const { return {std::move(other), format}; }
  Data sliced(size_t axis, int64_t start, int64_t count, int64_t step = 1) const {
    return seen_as(view.sliced(axis, start, count, step));
  }
};

/// What the vector unit's lanes hold, for results that a later pass goes on with.
constexpr Format wide_reals{DType::float64};
constexpr Format wide_integers{DType::int64};

class Job : public sim::Job {
 public:
  Job(const Graph& graph, std::span<const Node* const> nodes, const Config& config,
      const sim::Tiling& tiling);

  const Config& config() const { return config_; }
  const Numerics& numerics() const { return config_.numerics; }

  /// An input as it is stored. A constant takes the given order of axes.
  Data stored(const NodeView& node, size_t index, const std::optional<AxisOrder>& order = {});
  /// An input with one scale at most: one with a scale for each channel is dequantised first.
  Data operand(const NodeView& node, size_t index, const std::optional<AxisOrder>& order = {});
  /// An output, by default with its axes in the order of the first input's.
  Data result(const NodeView& node, size_t index = 0, std::optional<AxisOrder> order = {});
  /// Makes `data` an output: as a view, if only this job reads it, and otherwise as a copy.
  void deliver(const NodeView& node, size_t index, const Data& data);

  Data temporary(const Format& format, const Shape& shape,
                 const std::optional<AxisOrder>& order = {});
  /// Tables that the host writes before the job.
  Data reals(const std::vector<double>& values) { return {table(values), wide_reals}; }
  Data integers(const std::vector<int64_t>& values) { return {table(values), wide_integers}; }
  /// 0, 1, 2 and so on.
  Data counting(int64_t count);

 private:
  const Config& config_;
  /// The values that the job's nodes read and nothing else does.
  std::set<std::string_view> private_values_;
};

}  // namespace opsweep::npu

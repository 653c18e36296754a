#pragma once

// Each function here tiles one pass of one unit over whole arrays in DRAM. Lowerings are built
// from them.

#include "models/bpu/driver/lowering.h"

namespace opsweep::bpu {

/// Copies between two views of one shape, rescaling on the way.
void copy(Job& job, const View& from, const View& to, Scale scale = {});

/// The view itself if its last axis is contiguous, or else a row-major copy.
View with_contiguous_rows(Job& job, const View& view);

/// The view itself if the DMA can read it in runs as it walks the axes in this order, or else a
/// copy that lies in that order. Gathering it an element at a time would cost a burst for each.
View with_runs_in(Job& job, const View& view, const AxisOrder& order);

/// The view itself if it is dense and row-major, or else such a copy.
View as_row_major(Job& job, const View& view);

/// `command` gives the arithmetic. The operands broadcast to the output.
void combine(Job& job, ElementwiseCommand command, const View& a, const std::optional<View>& b,
             const View& output);

/// Writes one code everywhere.
void fill(Job& job, int32_t code, const View& output);

/// Reduces along the axes where `output`, of the same rank, has size 1. `command` gives the
/// reduction, scale and divisor.
void reduce(Job& job, ReduceCommand command, const View& input, const View& output);

/// `command` gives the table's layout.
void look_up(Job& job, LutCommand command, const std::vector<int32_t>& knots, const View& input,
             const View& output);

struct Convolution {
  /// [images, rows, columns, groups, channels]
  View input;
  /// [groups, filters, kernel rows, kernel columns, channels]
  View weights;
  /// [groups, filters] of ChannelParameters.
  View parameters;
  /// [images, rows, columns, groups, filters], as are the next two.
  View output;
  /// 64-bit sums to start from.
  std::optional<View> initial;
  std::optional<View> residual;
  /// Without dilation.
  WindowAxis rows;
  WindowAxis columns;
  /// Gives the fused stages: result_width, residual_blend, low and high.
  ConvCommand command;
  /// If there are knots, each tile passes through the table unit on its way to `output`.
  LutCommand table;
  std::vector<int32_t> knots;
  /// The width of the engine's own result, where a table follows.
  int table_input_width = 0;
};

void convolve(Job& job, const Convolution& convolution);

}  // namespace opsweep::bpu

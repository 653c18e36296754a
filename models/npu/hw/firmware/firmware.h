#pragma once

#include <vector>

#include "models/npu/commands.h"

// The scalar core's routines. They see each operand with four axes, and outputs start as zeros.

namespace opsweep::npu::firmware {

/// An operand in the core's own memory.
class Array {
 public:
  Array(const ScalarOperand& operand, Rounding rounding);

  int64_t size(size_t axis) const { return operand_.shape.at(axis); }
  int64_t elements() const { return operand_.elements(); }
  bool holds_reals() const { return is_float(operand_.format.type); }
  std::vector<std::byte>& bytes() { return bytes_; }

  /// As it is stored. A real is truncated.
  int64_t integer(int64_t index) const;
  /// These dequantise and quantise codes.
  double real(int64_t index) const;
  void set(int64_t index, double value);
  /// Copies elements from an array of the same format.
  void copy(int64_t index, const Array& from, int64_t from_index, int64_t count = 1);

 private:
  ScalarOperand operand_;
  Rounding rounding_;
  int width_;
  std::vector<std::byte> bytes_;
};

using Arrays = std::vector<Array>;

/// Data [outer, length, inner] → the indices of the best, and their values, [outer, k, inner].
void rank(const RankSettings& settings, Arrays& arrays);
/// Data [outer, length, inner], indices → [outer, indices, inner]. An index may count from the end.
void gather(Arrays& arrays);
/// Data, the sizes of its leading axes, indices [slices, axes], updates [slices, length] → data.
/// A reduction takes reals, and rounds after each update.
void scatter(const ScatterSettings& settings, Arrays& arrays);
/// Indices [outer, inner], the values for off and on → [outer, depth, inner].
void one_hot(const OneHotSettings& settings, Arrays& arrays);

/// Deltas [images, priors, 1 or classes, 4], scores [images, priors, classes], priors and then
/// their variances → rows of image, class, score and box.
void detection_output(const DetectionSettings& settings, Arrays& arrays);
/// Scores [2, anchors, rows, columns], deltas [anchors, 4, rows, columns], the image's height,
/// width and scale, anchors [anchors, 4] → regions [kept, 5], their scores.
void proposal(const ProposalSettings& settings, Arrays& arrays);
/// Deltas [regions, classes, 4], regions, the image's height, width and scale → boxes like the
/// deltas.
void bbox_transform(const BboxSettings& settings, Arrays& arrays);
/// Heatmaps [boxes, keypoints, size, size], boxes → x, y and score as [boxes, 3, keypoints].
void heatmap_keypoint(Arrays& arrays);

}  // namespace opsweep::npu::firmware

#pragma once

#include "core/ops/node_view.h"

namespace opsweep::caffe {

/// The aspect ratios of a PriorBox's boxes: 1, then each other one once, and its inverse if
/// flipped.
std::vector<double> prior_ratios(const NodeView& node);

/// A Proposal's anchor settings, with the defaults of Faster R-CNN.
std::vector<float> anchor_ratios(const NodeView& node);
std::vector<float> anchor_scales(const NodeView& node);

}  // namespace opsweep::caffe

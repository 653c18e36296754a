#pragma once

#include "conformance/cases/case_space.h"

namespace opsweep {

/// The knobs of a row while they are being set to say one layer of a network. A setting that the
/// row's builder does not have throws InputError: the row cannot say that layer.
class Fit {
 public:
  /// Knobs that are not set keep their values in `start`.
  Fit(const CaseSpace& space, Params start);

  const Operator& op() const { return find_operator(space_->row().op); }
  bool has(std::string_view knob) const;

  void set(std::string_view knob, const std::string& word);
  void set(std::string_view knob, int64_t number);
  void set_real(std::string_view knob, double number);
  void set_list(std::string_view knob, const std::vector<int64_t>& numbers);
  /// A flag for a mere spelling, which the builder or the opset may lack.
  void prefer(std::string_view knob, bool value);

  /// Sets a size that may be cut down first where the layer is too large, such as an image's
  /// height.
  void set_spare(std::string_view knob, int64_t size);
  /// Sets a size that is cut down only when the spare ones are not enough, such as the channels.
  void set_telling(std::string_view knob, int64_t size);
  /// `rank` and the dimensions. All but `telling_axis` are spare; by default that is the channels
  /// of an image and the last axis of anything smaller.
  void set_shape(const Shape& shape, std::optional<size_t> telling_axis = {});
  /// `axis`, and `negative_axis` if it is spelled from the end.
  void set_axis(int64_t axis, int64_t rank);
  /// Sets each knob that is named after one of the layer's attributes, but for `axis` and `axes`.
  void copy_attributes(const NodeView& layer);

  const Params& params() const { return params_; }
  /// The settings that tell the layer from others, whatever its sizes and spelling.
  Params kind() const;
  /// Whether the builder took every setting as it was given. It may enlarge a size.
  bool is_said_by(const Probe& probe) const;
  const std::vector<size_t>& spare_knobs() const { return spare_; }
  const std::vector<size_t>& telling_knobs() const { return telling_; }

 private:
  size_t index_of(std::string_view knob) const;

  const CaseSpace* space_;
  Params params_;
  std::vector<size_t> given_;
  std::vector<size_t> spare_;
  std::vector<size_t> telling_;
};

/// How a builder says the layers of networks.
struct Phrasing {
  std::function<void(const NodeView& layer, Fit&)> fit;
  /// The ONNX operators whose layers it says; by default the row's own.
  std::vector<std::string> sources;
};

/// By operator, or else by its family.
Registry<Phrasing>& phrasings();

/// The first input's shape, the axis if there is one, and the attributes by name. This says the
/// layers of a family that has no phrasing of its own.
void fit_plainly(const NodeView& layer, Fit& fit);

/// The inverse of `masked`: a bit for each axis that is 1 in `shape` and not in `full`.
int64_t broadcast_mask(const Shape& shape, const Shape& full);
/// A bit for each of the axes, where bit 0 is the last axis.
int64_t mask_from_last(const std::vector<size_t>& axes, size_t rank);
/// The same, where bit 0 is the first.
int64_t mask_from_first(const std::vector<size_t>& axes);

}  // namespace opsweep

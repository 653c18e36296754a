#pragma once

#include <vector>

#include "core/tensor.h"

namespace opsweep {

/// For each element of a result, the least and the greatest value that a correct device may hold.
/// An element from −∞ to +∞ is open: it may be anything, NaN too. One that must be NaN has NaN at
/// both ends.
struct Span {
  std::vector<double> low;
  std::vector<double> high;

  /// `bounds` is empty, or as a Tolerance gives them.
  static Span around(const Tensor& values, const std::vector<double>& bounds = {});
  static Span all_open(int64_t size);

  int64_t size() const { return std::ssize(low); }
  bool is_open(int64_t i) const;
  void open(int64_t i);
  /// Widens the span to hold these values too.
  void cover(int64_t i, double least, double greatest);
  void cover(const Span& other);
  /// Moves both ends out by each bound.
  void widen(const std::vector<double>& bounds);
  /// How far each element reaches from its expected value.
  std::vector<double> reach_from(const Tensor& expected) const;
};

/// A span as two tensors of the value's real type, which the nodes that read it can be run on.
struct Range {
  Tensor low;
  Tensor high;

  /// Each end goes to the nearest value of the type.
  static Range nearest(const Span& span, const TensorType& type);
  /// Each end goes outwards, so the range also holds what was never rounded to this type.
  static Range enclosing(const Span& span, const TensorType& type);

  Span span() const { return {low.reals(), high.reals()}; }
  bool is_only(const Tensor& values) const;
  /// The values in the range that are nearest to `point`.
  Tensor towards(double point) const;
  /// The ends that are further from zero.
  Tensor outermost() const;
};

}  // namespace opsweep

#pragma once

#include <functional>
#include <optional>

#include "core/tensor.h"

namespace opsweep {

/// How far elements lie from the expected ones, in each unit of a user's tolerance. Each figure is
/// the largest of its own, and infinite where only one of two elements is finite.
struct Deviation {
  /// Of codes: a quantised tensor's, or plain integers of at most 16 bits.
  std::optional<double> steps;
  /// Of floats: how many values of the type lie between the two, and one.
  std::optional<double> ulps;
  /// In real numbers, and the same over the expected element's magnitude.
  double absolute = 0;
  double relative = 0;

  bool is_zero() const { return absolute == 0; }
};

/// The larger of each figure.
std::optional<Deviation> wider(const std::optional<Deviation>& one,
                               const std::optional<Deviation>& other);

/// Whether the tensor's errors are counted in steps. Wider integers are indices, sizes or sums.
bool is_counted_in_steps(const TensorType& type);

/// How far one element lies from the expected one.
struct Distance {
  /// Steps of an integer, or ULPs of a float.
  double units = 0;
  double absolute = 0;
  /// Of the expected element, as a real number.
  double magnitude = 0;
};

/// Calls `visit` for each element whose bits differ, unless both are NaN.
void for_each_distance(const Tensor& expected, const Tensor& actual,
                       const std::function<void(int64_t index, const Distance&)>& visit);

/// Over the elements that `counts`. Nothing for booleans.
std::optional<Deviation> deviation_of(const Tensor& expected, const Tensor& actual,
                                      const std::function<bool(int64_t index)>& counts);

}  // namespace opsweep

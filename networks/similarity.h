#pragma once

#include "core/tensor.h"

namespace opsweep {

/// How near some values are to those that were expected.
struct Similarity {
  double products = 0;
  double expected_squares = 0;
  double actual_squares = 0;

  /// An infinity that both have is left out.
  void add(double expected, double actual);
  Similarity& operator+=(const Similarity& other);
  /// Unset if a value is not finite.
  std::optional<double> cosine() const;
  /// The length of the difference, over that of the expected values. The cosine is blind to scale.
  double relative_error() const;
};

/// Of real values or codes. Tensors of different shapes have no cosine.
Similarity similarity_of(const Tensor& expected, const Tensor& actual);
/// Of a run of the elements of two tensors of real values.
Similarity similarity_in(const Tensor& expected, const Tensor& actual, int64_t first,
                         int64_t count);

/// Whether an output holds indices or truth values, whose sizes mean nothing.
bool holds_labels(const Tensor& output);
/// Labels count as their one-hot codes, so that the cosine is the share of them that agree.
Similarity similarity_of_outputs(const Tensor& expected, const Tensor& actual);

bool is_finite(const Tensor& values);
bool holds_nan(const Tensor& values);

}  // namespace opsweep

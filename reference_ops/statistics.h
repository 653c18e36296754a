#pragma once

// Passes over whole float32 tensors. No vector path changes their results.

#include <span>

namespace opsweep {

/// NaN if any value is.
float largest_magnitude(std::span<const float> values);

struct Extremes {
  float low = 0;
  float high = 0;
};

/// Of zero and the finite values.
Extremes finite_extremes(std::span<const float> values);

/// Σa·b, Σa·a and Σb·b.
struct Moments {
  double products = 0;
  double first_squares = 0;
  double second_squares = 0;
};

Moments moments_of(std::span<const float> a, std::span<const float> b);

}  // namespace opsweep

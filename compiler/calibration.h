#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/graph.h"

namespace opsweep {

struct Calibration {
  enum class Method { max, percentile, kl };

  Method method = Method::max;
  /// The share of magnitudes that the percentile method keeps.
  double percentile = 0.99995;
};

/// Takes "max", "kl", "percentile" or "percentile:0.9999", and throws InputError for the rest.
Calibration parse_calibration(const std::string& text);
std::string to_string(const Calibration& calibration);

struct Interval {
  double low;
  double high;
};

/// Collects one tensor's finite values over the samples, and chooses the range of its codes.
class Observer {
 public:
  explicit Observer(Calibration calibration) : calibration_(calibration) {}

  /// Takes float32 values.
  void add(const Tensor& values);
  Interval range(DType codes) const;

 private:
  void widen(double magnitude);
  size_t percentile_bins() const;
  size_t least_divergent_bins() const;

  Calibration calibration_;
  Interval seen_{0, 0};
  int64_t zeros_ = 0;
  /// Of the other magnitudes, in bins of equal width from zero.
  std::vector<int64_t> counts_;
  double bin_width_ = 0;
};

}  // namespace opsweep

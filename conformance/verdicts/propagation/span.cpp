#include "conformance/verdicts/propagation/span.h"

#include <algorithm>
#include <cmath>

#include "core/float_format.h"

namespace opsweep {
namespace {

/// The greatest value of a float type that is not above `value`.
double rounded_down(DType type, double value) {
  const double nearest = round_to(type, value);
  if (!(nearest > value)) {
    return nearest;
  }
  const FloatFormat format = format_of(type);
  return std::isinf(nearest) ? format.largest() : round_to(type, nearest - format.ulp(value));
}

Tensor tensor_of(std::vector<double> values, const TensorType& type) {
  for (size_t i = 0; type.dtype == DType::boolean && i < values.size(); ++i) {
    values[i] = std::clamp(values[i], 0.0, 1.0);
  }
  return Tensor::of_reals(type.dtype, type.shape, values);
}

}  // namespace

Span Span::around(const Tensor& values, const std::vector<double>& bounds) {
  Span span{values.reals()};
  span.high = span.low;
  span.widen(bounds);
  return span;
}

Span Span::all_open(int64_t size) {
  return {std::vector(size, -HUGE_VAL), std::vector(size, HUGE_VAL)};
}

bool Span::is_open(int64_t i) const { return low[i] == -HUGE_VAL && high[i] == HUGE_VAL; }

void Span::open(int64_t i) {
  low[i] = -HUGE_VAL;
  high[i] = HUGE_VAL;
}

void Span::cover(int64_t i, double least, double greatest) {
  if (std::isnan(least) != std::isnan(low[i]) || std::isnan(greatest) != std::isnan(high[i])) {
    open(i);
  } else {
    low[i] = std::min(low[i], least);
    high[i] = std::max(high[i], greatest);
  }
}

void Span::cover(const Span& other) {
  for (int64_t i = 0; i < size(); ++i) {
    cover(i, other.low[i], other.high[i]);
  }
}

void Span::widen(const std::vector<double>& bounds) {
  for (int64_t i = 0; i < std::ssize(bounds); ++i) {
    if (bounds[i] == HUGE_VAL) {
      open(i);
    } else if (bounds[i] > 0) {
      low[i] -= bounds[i];
      high[i] += bounds[i];
    }
  }
}

std::vector<double> Span::reach_from(const Tensor& expected) const {
  std::vector<double> reach(low.size());
  for (int64_t i = 0; i < size(); ++i) {
    const double value = expected.real(i);
    if (is_open(i)) {
      reach[i] = HUGE_VAL;
    } else if (!std::isnan(value) && (low[i] != value || high[i] != value)) {
      reach[i] = std::isinf(value) ? HUGE_VAL : std::max(high[i] - value, value - low[i]);
    }
  }
  return reach;
}

Range Range::nearest(const Span& span, const TensorType& type) {
  return {tensor_of(span.low, type), tensor_of(span.high, type)};
}

Range Range::enclosing(const Span& span, const TensorType& type) {
  Span rounded = span;
  for (int64_t i = 0; is_float(type.dtype) && i < span.size(); ++i) {
    rounded.low[i] = rounded_down(type.dtype, span.low[i]);
    rounded.high[i] = -rounded_down(type.dtype, -span.high[i]);
  }
  return nearest(rounded, type);
}

bool Range::is_only(const Tensor& values) const {
  for (int64_t i = 0; i < values.size(); ++i) {
    const double value = values.real(i);
    if (std::isnan(value) ? !std::isnan(low.real(i))
                          : low.real(i) != value || high.real(i) != value) {
      return false;
    }
  }
  return true;
}

Tensor Range::towards(double point) const {
  Tensor values(low.type());
  for (int64_t i = 0; i < values.size(); ++i) {
    values.set_real(i, std::min(high.real(i), std::max(low.real(i), point)));
  }
  return values;
}

Tensor Range::outermost() const {
  Tensor values(low.type());
  for (int64_t i = 0; i < values.size(); ++i) {
    values.copy_element(i, -low.real(i) > high.real(i) ? low : high, i);
  }
  return values;
}

}  // namespace opsweep

#pragma once

#include <cmath>
#include <optional>
#include <string>

#include "conformance/verdicts/deviation.h"
#include "conformance/verdicts/envelope.h"
#include "conformance/verdicts/leeway.h"
#include "conformance/verdicts/spoiling.h"

namespace opsweep {

/// `placement`: the device computes no values, so only where it put the case was compared.
enum class Comparison { exact, bound, placement };

struct WrongElement {
  std::vector<int64_t> index;
  double expected = 0;
  double actual = 0;
  double bound = 0;
};

/// How badly a case is wrong: the worst of each figure over its outputs. The initial values are
/// those of a wrong shape, type or number of outputs.
struct ErrorSize {
  /// The largest error over the largest finite expected magnitude, or over 1 if that is zero.
  /// Infinite where only one of two elements is a number.
  double size = INFINITY;
  /// Of the elements that are wrong; of an output that is wrong as a whole, those that differ.
  double share = 1;
};

/// How one output is wrong. Quantised values are given as codes.
struct Mismatch {
  size_t output = 0;
  std::string message;
  /// 0 if the output is wrong only as a whole: in its shape, type or balance of errors.
  int64_t elements = 0;
  std::vector<int64_t> worst_index;
  double expected = 0;
  double actual = 0;
  double bound = 0;
  /// The output's shape, and which of its elements are wrong. Both are empty if none is.
  Shape shape;
  std::vector<bool> wrong;
  /// Up to eight of them, the worst first.
  std::vector<WrongElement> worst;
  /// What the errors have in common. The comparison sets it only if no single element is wrong;
  /// describe_pattern gives it for the others.
  std::string pattern;
  ErrorSize error;
};

struct ComparisonResult {
  Comparison kind = Comparison::exact;
  std::optional<Mismatch> mismatch;
  std::vector<Tensor> expected;
  /// Filled only by the comparisons of self_check.h, and only if there is no mismatch.
  std::vector<BlindSpot> blind_spots;
  /// Of the elements that are beyond their own bounds, tolerance or not; if none is, of all.
  std::optional<Deviation> deviation;
  /// An output would be wrong but for the user's tolerance.
  bool tolerated = false;
};

/// Bit for bit, except that any NaN equals any other.
ComparisonResult compare_exactly(std::vector<Tensor> expected, const std::vector<Tensor>& actual,
                                 const Leeway& leeway = {});

ComparisonResult compare_within(const std::vector<Envelope>& envelopes,
                                const std::vector<Tensor>& actual, const Leeway& leeway = {});

}  // namespace opsweep

#include "conformance/verdicts/compare.h"

#include <cmath>
#include <map>
#include <numeric>

#include "conformance/verdicts/aggregate.h"
#include "core/float_format.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

std::string spelt(const Tensor& tensor, int64_t index) {
  return tensor.dtype() == DType::int64    ? fmt::to_string(tensor.integer(index))
         : tensor.dtype() == DType::uint64 ? fmt::to_string(tensor.data<uint64_t>()[index])
                                           : fmt::to_string(tensor.real(index));
}

/// Marks the wrong elements of one output and keeps the worst.
class Tally {
 public:
  explicit Tally(const Tensor& actual) : actual_(actual) {}

  void wrong(int64_t index, double expected, double bound) {
    constexpr size_t most_kept = 8;
    ++found_.elements;
    found_.wrong.resize(actual_.size());
    found_.wrong[index] = true;
    const double error = std::abs(actual_.real(index) - expected);
    const double excess = std::isnan(error) ? INFINITY : error - bound;
    if (worst_.size() == most_kept && excess <= worst_.rbegin()->first) {
      return;
    }
    worst_.emplace(excess, WrongElement{unravel(index, actual_.shape()), expected,
                                        actual_.real(index), bound});
    if (worst_.size() > most_kept) {
      worst_.erase(std::prev(worst_.end()));
    }
  }

  /// `exact` has the expected elements, where binary64 might not hold them.
  std::optional<Mismatch> finish(const Tensor* exact = nullptr) {
    if (found_.elements == 0) {
      return std::nullopt;
    }
    for (const auto& [excess, element] : worst_) {
      found_.worst.push_back(element);
    }
    const WrongElement& worst = found_.worst.front();
    found_.shape = actual_.shape();
    found_.worst_index = worst.index;
    found_.expected = worst.expected;
    found_.actual = worst.actual;
    found_.bound = worst.bound;
    const std::vector<int64_t> strides = row_major_strides(actual_.shape());
    const int64_t at =
        std::inner_product(strides.begin(), strides.end(), worst.index.begin(), int64_t{0});
    found_.message = fmt::format(
        "{} of {} elements are wrong; the worst, at [{}], is {} for {} (bound {})", found_.elements,
        actual_.size(), fmt::join(worst.index, ", "), spelt(actual_, at),
        exact != nullptr ? spelt(*exact, at) : fmt::to_string(worst.expected), worst.bound);
    return found_;
  }

 private:
  const Tensor& actual_;
  Mismatch found_;
  /// By how far each is beyond its bound.
  std::multimap<double, WrongElement, std::greater<>> worst_;
};

bool same_bits(const Tensor& a, const Tensor& b, int64_t index) {
  const size_t width = size_of(a.dtype());
  return a.chars().substr(index * width, width) == b.chars().substr(index * width, width) ||
         (std::isnan(a.real(index)) && std::isnan(b.real(index)));
}

std::optional<Mismatch> compare_bits(const Tensor& expected, const Tensor& actual) {
  Tally tally(actual);
  if (expected.chars() != actual.chars()) {
    for (int64_t i = 0; i < expected.size(); ++i) {
      if (!same_bits(expected, actual, i)) {
        tally.wrong(i, expected.real(i), 0);
      }
    }
  }
  return tally.finish(&expected);
}

double bound_at(const Envelope& envelope, int64_t index) {
  return envelope.bounds.empty() || !(envelope.bounds[index] > 0) ? 0 : envelope.bounds[index];
}

/// In a narrow type the bound on a long sum can exceed the sum itself. Roundings may cancel one
/// such sum to zero, but not several at once.
bool is_blank(const Tensor& expected, const Tensor& actual) {
  constexpr int64_t least_evidence = 4;
  const double clear = 16 * format_of(expected.dtype()).ulp(1);
  int64_t lost = 0;
  for (int64_t i = 0; i < actual.size(); ++i) {
    if (actual.real(i) != 0) {
      return false;
    }
    lost += std::abs(expected.real(i)) > clear ? 1 : 0;
  }
  return lost >= least_evidence;
}

std::optional<Mismatch> compare_reals(const Envelope& envelope, const Tensor& actual) {
  const double largest = is_float(actual.dtype()) ? format_of(actual.dtype()).largest() : 0;
  Tally tally(actual);
  for (int64_t i = 0; i < actual.size(); ++i) {
    const double expected = envelope.expected.real(i);
    const double value = actual.real(i);
    const double bound = bound_at(envelope, i);
    const bool may_overflow =
        std::isinf(value) && std::copysign(1, value) * expected + bound > largest;
    if (!(value == expected || std::abs(value - expected) <= bound || std::isinf(bound) ||
          may_overflow || (std::isnan(value) && std::isnan(expected)))) {
      tally.wrong(i, expected, bound);
    }
  }
  std::optional<Mismatch> mismatch = tally.finish();
  if (!mismatch && envelope.holds_sums && is_blank(envelope.expected, actual)) {
    mismatch = {.message = "every element is zero, where the sums are not", .pattern = "all zero"};
  }
  return mismatch ? mismatch : compare_in_aggregate(envelope, actual);
}

/// The errors of the elements whose rounding is in no doubt, in steps.
struct Balance {
  int64_t elements = 0;
  int64_t upwards = 0;
  int64_t outwards = 0;

  std::optional<Mismatch> lean() const {
    constexpr int64_t least_evidence = 16;
    const bool by_sign = std::abs(outwards) > std::abs(upwards);
    const int64_t net = by_sign ? outwards : upwards;
    if (std::abs(net) <= std::max(least_evidence, elements / 5)) {
      return std::nullopt;
    }
    const char* side =
        by_sign ? (net > 0 ? "away from zero" : "towards zero") : (net > 0 ? "high" : "low");
    return Mismatch{.message = fmt::format(
                        "the rounding is one-sided: on balance {} of {} elements are a step {}",
                        std::abs(net), elements, side),
                    .pattern = fmt::format("mostly one step {}", side)};
  }
};

/// Truncation stays within one step of every element, so it shows only in the balance of errors.
std::optional<Mismatch> compare_codes(const Envelope& envelope, const Tensor& nearest,
                                      const Tensor& actual) {
  const TensorType& type = envelope.type;
  const ChannelOf channel_of(type);
  Tally tally(actual);
  Balance balance;
  for (int64_t i = 0; i < actual.size(); ++i) {
    const double expected = envelope.expected.real(i);
    const double bound = bound_at(envelope, i);
    const int64_t channel = channel_of(i);
    const auto code_at = [&](double offset) { return quantise(expected + offset, type, channel); };
    const int64_t code = actual.integer(i);
    const int64_t low = code_at(-bound) - envelope.steps;
    const int64_t high = code_at(bound) + envelope.steps;
    if ((code < low || code > high) && !std::isinf(bound)) {
      tally.wrong(i, nearest.real(i),
                  std::abs(static_cast<double>(code < low ? low : high) - nearest.real(i)));
    }
    const double doubt = bound + type.scale(channel) / 8;
    if (std::isfinite(doubt) && code_at(-doubt) == code_at(doubt)) {
      const int64_t error = std::clamp<int64_t>(code - nearest.integer(i), -1, 1);
      ++balance.elements;
      balance.upwards += error;
      balance.outwards += expected < 0 ? -error : error;
    }
  }
  std::optional<Mismatch> mismatch = tally.finish();
  return mismatch ? mismatch : balance.lean();
}

std::optional<Mismatch> compare_output(const Envelope& envelope, const Tensor& expected,
                                       const Tensor& actual) {
  if (envelope.objection) {
    const std::optional<std::string> objection =
        envelope.objection(dequantise(actual.viewed_as(expected.type())));
    return objection
               ? std::optional(Mismatch{.message = *objection, .pattern = "not a valid result"})
               : std::nullopt;
  }
  if (expected.type().quantisation) {
    return compare_codes(envelope, expected, actual);
  }
  const bool by_value =
      is_float(expected.dtype()) ? !envelope.copies_bits : !envelope.bounds.empty();
  return by_value ? compare_reals(envelope, actual) : compare_bits(expected, actual);
}

ErrorSize measure(const Tensor& expected, const Tensor& actual, const std::vector<bool>& wrong) {
  const double zero = expected.type().quantisation.value_or(Quantisation()).zero_point;
  double largest_value = 0;
  double largest_error = 0;
  int64_t count = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double value = expected.real(i);
    if (std::isfinite(value)) {
      largest_value = std::max(largest_value, std::abs(value - zero));
    }
    if (wrong.empty() ? !same_bits(expected, actual, i) : wrong[i]) {
      const double error = actual.real(i) == value ? 0 : std::abs(actual.real(i) - value);
      largest_error = std::isnan(error) ? INFINITY : std::max(largest_error, error);
      ++count;
    }
  }
  return {largest_error / (largest_value > 0 ? largest_value : 1),
          static_cast<double>(count) / static_cast<double>(std::max<int64_t>(expected.size(), 1))};
}

/// How the outputs of one case are compared.
struct Yardstick {
  /// Judges one output, which has the expected shape and type.
  std::function<std::optional<Mismatch>(size_t output, const Tensor& expected,
                                        const Tensor& actual)>
      compare;
  /// Whether the expected element is the right one to within some bound, so that a distance from it
  /// is an error.
  std::function<bool(size_t output, int64_t index)> is_determined;
  const Leeway& leeway;
};

bool is_all_zero(const Tensor& values) {
  for (int64_t i = 0; i < values.size(); ++i) {
    if (values.real(i) != 0) {
      return false;
    }
  }
  return true;
}

/// What is left of an output's mismatch under the user's tolerance.
std::optional<Mismatch> beyond_tolerance(const Yardstick& yardstick, size_t output,
                                         const Tensor& expected, const Tensor& actual,
                                         Mismatch found) {
  const Tensor forgiven = yardstick.leeway.forgiven(expected, actual);
  // A few small sums that are forgiven must not hide that the whole output is blank.
  const bool stays_blank =
      found.elements == 0 && is_all_zero(actual) && forgiven.chars() != expected.chars();
  std::optional<Mismatch> left =
      stays_blank ? std::move(found) : yardstick.compare(output, expected, forgiven);
  if (left) {
    left->message += ", beyond the tolerance of " + yardstick.leeway.amounts(expected.type());
  }
  return left;
}

/// Describes the first wrong output, and measures them all.
ComparisonResult compare_outputs(ComparisonResult result, const std::vector<Tensor>& actual,
                                 const Yardstick& yardstick) {
  if (actual.size() != result.expected.size()) {
    result.mismatch = {.message = fmt::format("there are {} outputs, not {}", actual.size(),
                                              result.expected.size()),
                       .pattern = "wrong number of outputs"};
    return result;
  }
  std::optional<Deviation> of_right;
  std::optional<Deviation> of_wrong;
  bool has_wrong_output = false;
  for (size_t i = 0; i < actual.size(); ++i) {
    const Tensor& expected = result.expected[i];
    std::optional<Mismatch> found;
    if (actual[i].dtype() != expected.dtype() || actual[i].shape() != expected.shape()) {
      found = {.message = fmt::format("the output is {}, not {}", to_string(actual[i].type()),
                                      to_string(expected.type())),
               .pattern = actual[i].shape() == expected.shape() ? "wrong type" : "wrong shape"};
      has_wrong_output = true;
    } else {
      found = yardstick.compare(i, expected, actual[i]);
      has_wrong_output = has_wrong_output || found;
      std::optional<Deviation>& largest = found ? of_wrong : of_right;
      largest = wider(largest, deviation_of(expected, actual[i], [&](int64_t index) {
                        return found && found->elements > 0 ? found->wrong[index]
                                                            : yardstick.is_determined(i, index);
                      }));
      if (found && yardstick.leeway.applies_to(expected.type())) {
        found = beyond_tolerance(yardstick, i, expected, actual[i], std::move(*found));
        result.tolerated = result.tolerated || !found;
      }
      if (found) {
        found->error = measure(expected, actual[i], found->wrong);
      }
    }
    if (found && result.mismatch) {
      ErrorSize& worst = result.mismatch->error;
      worst = {std::max(worst.size, found->error.size), std::max(worst.share, found->error.share)};
    } else if (found) {
      found->output = i;
      result.mismatch = std::move(found);
    }
  }
  result.deviation = has_wrong_output ? of_wrong : of_right;
  result.kind = result.tolerated ? Comparison::bound : result.kind;
  return result;
}

}  // namespace

ComparisonResult compare_exactly(std::vector<Tensor> expected, const std::vector<Tensor>& actual,
                                 const Leeway& leeway) {
  const auto compare = [](size_t, const Tensor& bits, const Tensor& given) {
    return compare_bits(bits, given);
  };
  return compare_outputs({.expected = std::move(expected)}, actual,
                         {compare, [](size_t, int64_t) { return true; }, leeway});
}

ComparisonResult compare_within(const std::vector<Envelope>& envelopes,
                                const std::vector<Tensor>& actual, const Leeway& leeway) {
  ComparisonResult result;
  for (size_t i = 0; i < envelopes.size(); ++i) {
    const Envelope& envelope = envelopes[i];
    // A case is exported with an int32 result as float, so a device may answer in either.
    const bool as_float = envelope.type.dtype == DType::int32 && i < actual.size() &&
                          actual[i].dtype() == DType::float32;
    result.expected.push_back(as_float ? envelope.expected
                                       : quantise(envelope.expected, envelope.type));
    if (!envelope.bounds.empty() || envelope.steps > 0 || envelope.objection) {
      result.kind = Comparison::bound;
    }
  }
  const auto compare = [&](size_t i, const Tensor& expected, const Tensor& given) {
    return compare_output(envelopes[i], expected, given);
  };
  // A right result may overflow where the expected one does not, or the other way round.
  const auto is_determined = [&](size_t i, int64_t index) {
    return !envelopes[i].objection && std::isfinite(bound_at(envelopes[i], index)) &&
           std::isfinite(actual[i].real(index)) && std::isfinite(envelopes[i].expected.real(index));
  };
  return compare_outputs(std::move(result), actual, {compare, is_determined, leeway});
}

}  // namespace opsweep

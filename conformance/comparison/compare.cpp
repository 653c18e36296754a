#include "conformance/comparison/compare.h"

#include <cmath>
#include <map>

#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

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

  std::optional<Mismatch> finish() {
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
    found_.message = fmt::format(
        "{} of {} elements are wrong; the worst, at [{}], is {} for {} (bound {})", found_.elements,
        actual_.size(), fmt::join(worst.index, ", "), worst.actual, worst.expected, worst.bound);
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
  return tally.finish();
}

double bound_at(const Envelope& envelope, int64_t index) {
  return envelope.bounds.empty() || !(envelope.bounds[index] > 0) ? 0 : envelope.bounds[index];
}

std::optional<Mismatch> compare_reals(const Envelope& envelope, const Tensor& actual) {
  Tally tally(actual);
  for (int64_t i = 0; i < actual.size(); ++i) {
    const double expected = envelope.expected.real(i);
    const double value = actual.real(i);
    const double bound = bound_at(envelope, i);
    if (!(value == expected || std::abs(value - expected) <= bound || std::isinf(bound) ||
          (std::isnan(value) && std::isnan(expected)))) {
      tally.wrong(i, expected, bound);
    }
  }
  return tally.finish();
}

/// Truncation stays within one step of every element, so it shows only in the balance of errors.
/// That counts the elements whose rounding is in no doubt.
std::optional<Mismatch> compare_codes(const Envelope& envelope, const Tensor& nearest,
                                      const Tensor& actual) {
  const TensorType& type = envelope.type;
  const ChannelOf channel_of(type);
  Tally tally(actual);
  int64_t certain = 0;
  int64_t balance = 0;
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
    if (const double doubt = bound + type.scale(channel) / 8; code_at(-doubt) == code_at(doubt)) {
      ++certain;
      balance += code - nearest.integer(i);
    }
  }
  std::optional<Mismatch> mismatch = tally.finish();
  constexpr int64_t least_evidence = 16;
  if (!mismatch && std::abs(balance) > std::max(least_evidence, certain / 5)) {
    mismatch = {.message = fmt::format(
                    "the rounding is one-sided: on balance {} of {} elements are a step too {}",
                    std::abs(balance), certain, balance > 0 ? "high" : "low")};
  }
  return mismatch;
}

template <class Compare>
ComparisonResult compare_outputs(ComparisonResult result, const std::vector<Tensor>& actual,
                                 Compare compare) {
  if (actual.size() != result.expected.size()) {
    result.mismatch = {.message = fmt::format("there are {} outputs, not {}", actual.size(),
                                              result.expected.size())};
  }
  for (size_t i = 0; i < actual.size() && !result.mismatch; ++i) {
    const Tensor& expected = result.expected[i];
    if (actual[i].dtype() != expected.dtype() || actual[i].shape() != expected.shape()) {
      result.mismatch = {.message =
                             fmt::format("the output is {}, not {}", to_string(actual[i].type()),
                                         to_string(expected.type()))};
    } else {
      result.mismatch = compare(i, expected);
    }
    if (result.mismatch) {
      result.mismatch->output = i;
    }
  }
  return result;
}

}  // namespace

ComparisonResult compare_exactly(std::vector<Tensor> expected, const std::vector<Tensor>& actual) {
  return compare_outputs(
      {.expected = std::move(expected)}, actual,
      [&](size_t i, const Tensor& bits) { return compare_bits(bits, actual[i]); });
}

ComparisonResult compare_within(const std::vector<Envelope>& envelopes,
                                const std::vector<Tensor>& actual) {
  ComparisonResult result;
  for (size_t i = 0; i < envelopes.size(); ++i) {
    const Envelope& envelope = envelopes[i];
    // A case is exported with an int32 result as float, so a device may answer in either.
    const bool as_float = envelope.type.dtype == DType::int32 && i < actual.size() &&
                          actual[i].dtype() == DType::float32;
    result.expected.push_back(as_float ? envelope.expected
                                       : quantise(envelope.expected, envelope.type));
    if (!envelope.bounds.empty() || envelope.steps > 0) {
      result.kind = Comparison::bound;
    }
  }
  return compare_outputs(std::move(result), actual, [&](size_t i, const Tensor& expected) {
    if (expected.type().quantisation) {
      return compare_codes(envelopes[i], expected, actual[i]);
    }
    return is_float(expected.dtype()) && !envelopes[i].copies_bits
               ? compare_reals(envelopes[i], actual[i])
               : compare_bits(expected, actual[i]);
  });
}

}  // namespace opsweep

#include "reference_ops/float/products.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "core/float_format.h"
#include "core/vector_path.h"
#include "reference_ops/float/compensated_sum.h"
#include "reference_ops/float/estimates.h"
#include "reference_ops/float/exact_sum.h"

namespace opsweep {
namespace {

/// The rounding of an estimate, if every value within its error rounds the same way. `magnitude`
/// is at least Σ|term|. A zero is left undecided, since its sign needs the terms.
std::optional<double> decided(DType type, double estimate, double magnitude, size_t terms) {
  const double error = relative_error(terms) * magnitude;
  const auto rounded = [type](double value) {
    return type == DType::float32 ? static_cast<float>(value) : round_to(type, value);
  };
  const double low = rounded(estimate - error);
  return low != 0 && std::isfinite(error) && low == rounded(estimate + error) ? std::optional(low)
                                                                              : std::nullopt;
}

template <class Factor>
double round_sum(DType type, std::span<const double> a, Factor b, int64_t divisor) {
  double estimate = a.empty() ? 0.0 : -0.0;
  double magnitude = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    estimate += a[i] * b(i);
    magnitude += std::abs(a[i] * b(i));
  }
  estimate /= static_cast<double>(divisor);
  if (type == DType::float64 || magnitude == 0) {
    return estimate;
  }
  if (const auto quick = decided(type, estimate, magnitude / double(divisor), a.size())) {
    return *quick;
  }
  ExactSum sum;
  for (size_t i = 0; i < a.size(); ++i) {
    sum.add_product(a[i], b(i));
  }
  return round_to(type, sum.rounded_to_odd(divisor));
}

/// A pivoted sum settles nearly all that a plain one leaves open, and a compensated one exact ties
/// and zeros too. `magnitude` is at least Σ|a·b|.
double carefully_rounded_dot(DType type, std::span<const double> a, std::span<const double> b,
                             double magnitude) {
  const auto [estimate, error] = pivoted_dot(a, b, magnitude);
  if (const auto result =
          decided(type, estimate, error / relative_error(0) + std::abs(estimate), 0)) {
    return *result;
  }
  const auto [sum, lost, lost_magnitude] = compensated_dot(a, b);
  if (lost_magnitude == 0) {
    return round_to(type, sum);
  }
  const double terms = 2 * static_cast<double>(a.size()) + 32;
  if (const auto result = decided(type, sum + lost, terms * lost_magnitude + std::abs(sum), 0)) {
    return *result;
  }
  return rounded_dot(type, a, b);
}

/// Gives the terms of a row side by side. It keeps its last copy of an interleaved one.
class RowReader {
 public:
  std::span<const double> row(const Rows<double>& rows, int64_t index) {
    if (!rows.interleaved) {
      return rows.all().subspan(index * rows.length, rows.length);
    }
    if (std::exchange(copied_, index) != index) {
      copy_.resize(rows.length);
      for (int64_t term = 0; term < rows.length; ++term) {
        copy_[term] = rows.at(index, term);
      }
    }
    return copy_;
  }

 private:
  int64_t copied_ = -1;
  std::vector<double> copy_;
};

/// Estimates of every product of two rows, and which of them are still to be rounded.
class OpenProducts {
 public:
  OpenProducts(DType type, const Rows<double>& a, const Rows<double>& b)
      : type_(type),
        a_(a),
        b_(b),
        results_(estimated_products(a, b)),
        open_(results_.size(), 1),
        left_norms_(row_norms(a)),
        right_norms_(row_norms(b)) {}

  std::vector<double> rounded() && {
    const int64_t left = type_ == DType::float32 ? decide_singles() : decide_halves();
    // The proof takes a pass over both operands, and a second sum one over two rows.
    if (left > a_.count + b_.count) {
      accept_exact_sums();
    }
    if (left > 0) {
      sum_again();
    }
    return std::move(results_);
  }

 private:
  /// By Cauchy and Schwarz, the product of two norms bounds Σ|a·b|.
  double magnitude(int64_t i, int64_t j) const { return left_norms_[i] * right_norms_[j]; }

  int64_t decide_halves() {
    for (int64_t i = 0, at = 0; i < a_.count; ++i) {
      for (int64_t j = 0; j < b_.count; ++j, ++at) {
        const auto quick = decided(type_, results_[at], magnitude(i, j), estimate_depth(a_.length));
        results_[at] = quick.value_or(results_[at]);
        open_[at] = quick ? 0 : 1;
      }
    }
    return std::ranges::count(open_, 1);
  }

  /// The same test as `decided`, in a form that vectorises.
  int64_t decide_singles() {
    int64_t left = 0;
    vectorised([&] {
      const double* norms = right_norms_.data();
      for (int64_t i = 0, count = b_.count; i < a_.count; ++i) {
        double* __restrict results = results_.data() + i * count;
        char* __restrict open = open_.data() + i * count;
        const double factor = relative_error(estimate_depth(a_.length)) * left_norms_[i];
        int32_t found = 0;
        for (int64_t j = 0; j < count; ++j) {
          const auto low = static_cast<float>(results[j] - factor * norms[j]);
          const auto high = static_cast<float>(results[j] + factor * norms[j]);
          const int32_t is_open =
              static_cast<int32_t>(low != high) | static_cast<int32_t>(low == 0);
          open[j] = static_cast<char>(is_open);
          found += is_open;
          const int64_t keeps = -int64_t{is_open};
          results[j] = std::bit_cast<double>((std::bit_cast<int64_t>(results[j]) & keeps) |
                                             (std::bit_cast<int64_t>(double{low}) & ~keeps));
        }
        left += found;
      }
    });
    return left;
  }

  /// No step rounds where every partial sum is a small enough multiple of the finest product.
  void accept_exact_sums() {
    const double roomy = finest_step(a_.all()) * finest_step(b_.all()) * 0x1p52;
    for (int64_t i = 0, at = 0; i < a_.count; ++i) {
      for (int64_t j = 0; j < b_.count; ++j, ++at) {
        if (open_[at] != 0 && magnitude(i, j) < roomy) {
          results_[at] = results_[at] == 0 ? exact_zero(i, j) : round_to(type_, results_[at]);
          open_[at] = 0;
        }
      }
    }
  }

  /// It is −0 only if every term is.
  double exact_zero(int64_t i, int64_t j) const {
    for (int64_t term = 0; term < a_.length; ++term) {
      if (!std::signbit(a_.at(i, term) * b_.at(j, term))) {
        return 0;
      }
    }
    return a_.length == 0 ? 0.0 : -0.0;
  }

  /// A few rows of `b` at a time, which stay in the cache while those of `a` pass.
  void sum_again() {
    constexpr int64_t at_once = 32;
    RowReader left;
    std::array<RowReader, at_once> right;
    for (int64_t first = 0; first < b_.count; first += at_once) {
      const int64_t count = std::min(at_once, b_.count - first);
      for (int64_t i = 0; i < a_.count; ++i) {
        const int64_t at = i * b_.count + first;
        const std::string_view flags(&open_[at], count);
        for (size_t k = flags.find('\1'); k < flags.size(); k = flags.find('\1', k + 1)) {
          const int64_t j = first + static_cast<int64_t>(k);
          results_[at + k] =
              carefully_rounded_dot(type_, left.row(a_, i), right[k].row(b_, j), magnitude(i, j));
        }
      }
    }
  }

  DType type_;
  Rows<double> a_;
  Rows<double> b_;
  std::vector<double> results_;
  std::vector<char> open_;
  std::vector<double> left_norms_;
  std::vector<double> right_norms_;
};

}  // namespace

double relative_error(size_t roundings) { return static_cast<double>(roundings + 4) * 0x1p-52; }

double rounded_dot(DType type, std::span<const double> a, std::span<const double> b,
                   int64_t divisor) {
  return round_sum(type, a, [&](size_t i) { return b[i]; }, divisor);
}

double rounded_sum(DType type, std::span<const double> terms, int64_t divisor) {
  return round_sum(type, terms, [](size_t) { return 1.0; }, divisor);
}

std::vector<double> rounded_products(DType type, const Rows<double>& a, const Rows<double>& b) {
  if (type == DType::float64) {
    return products_in_order(a, b, a.length == 0 ? 0.0 : -0.0,
                             [](double held, double x, double y) { return held + x * y; });
  }
  return OpenProducts(type, a, b).rounded();
}

void write_reals(std::span<const double> values, Tensor& to, int64_t first) {
  int32_t irregular = 1;
  if (to.dtype() == DType::float32) {
    vectorised([&] {
      float* __restrict singles = to.data<float>() + first;
      int32_t nans = 0;
      for (const double value : values) {
        const float single = *singles++ = static_cast<float>(value);
        nans |= static_cast<int32_t>(std::isnan(single));
      }
      irregular = nans;
    });
  }
  for (int64_t i = 0; irregular != 0 && i < std::ssize(values); ++i) {
    to.set_real(first + i, values[i]);
  }
}

}  // namespace opsweep

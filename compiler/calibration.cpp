#include "compiler/calibration.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "reference_ops/statistics.h"

namespace opsweep {
namespace {

constexpr size_t bins = 4096;
/// The magnitudes that a signed 8-bit code tells apart.
constexpr size_t levels = 128;
constexpr std::array<std::string_view, 3> method_names{"max", "percentile", "kl"};

/// The divergence from the histogram, clipped at `kept` bins, to what `levels` codes make of it.
double divergence(std::span<const int64_t> counts, size_t kept) {
  const auto sum = [](std::span<const int64_t> part) {
    return static_cast<double>(std::accumulate(part.begin(), part.end(), int64_t{0}));
  };
  const double total = sum(counts);
  const double inside = sum(counts.first(kept));
  double result = 0;
  for (size_t level = 0; level < levels; ++level) {
    const size_t first = level * kept / levels;
    const auto merged = counts.subspan(first, (level + 1) * kept / levels - first);
    const auto used = std::ranges::count_if(merged, [](int64_t count) { return count > 0; });
    // An empty level still has to account for what is clipped into it.
    const double q = (used == 0 ? 0.01 : sum(merged) / static_cast<double>(used)) / inside;
    for (size_t bin = first; bin < first + merged.size(); ++bin) {
      const double p = (static_cast<double>(counts[bin]) + (bin + 1 == kept ? total - inside : 0));
      result += p > 0 ? p / total * std::log(p / total / q) : 0;
    }
  }
  return inside > 0 ? result : INFINITY;
}

}  // namespace

Calibration parse_calibration(const std::string& text) {
  const std::string_view stem = "percentile:";
  if (text.starts_with(stem)) {
    double share = 0;
    const char* end = text.data() + text.size();
    if (std::from_chars(&text[stem.size()], end, share).ptr != end ||
        !(share >= 0.5 && share <= 1)) {
      throw InputError("the percentile is '{}', not from 0.5 to 1", text.substr(stem.size()));
    }
    return {Calibration::Method::percentile, share};
  }
  const auto* found = std::ranges::find(method_names, text);
  if (found == method_names.end()) {
    throw InputError("the calibration method is '{}', not one of {}", text,
                     fmt::join(method_names, ", "));
  }
  return {static_cast<Calibration::Method>(found - method_names.begin())};
}

std::string to_string(const Calibration& calibration) {
  const std::string_view name = method_names.at(static_cast<size_t>(calibration.method));
  return calibration.method == Calibration::Method::percentile
             ? fmt::format("{} {}", name, calibration.percentile)
             : std::string(name);
}

void Observer::widen(double magnitude) {
  if (counts_.empty()) {
    counts_.resize(bins);
    bin_width_ = magnitude / bins;
  }
  for (; bin_width_ * bins < magnitude; bin_width_ *= 2) {
    for (size_t bin = 0; bin < bins; ++bin) {
      counts_[bin] = bin < bins / 2 ? counts_[2 * bin] + counts_[2 * bin + 1] : 0;
    }
  }
}

void Observer::add(const Tensor& values) {
  const std::span<const float> reals(values.data<float>(), values.size());
  const Extremes own = finite_extremes(reals);
  seen_ = {std::min<double>(seen_.low, own.low), std::max<double>(seen_.high, own.high)};
  if (calibration_.method == Calibration::Method::max) {
    return;
  }
  if (const double magnitude = std::max(-seen_.low, seen_.high); magnitude > 0) {
    widen(magnitude);
  }
  for (const double value : reals) {
    if (value == 0) {
      ++zeros_;
    } else if (std::isfinite(value)) {
      ++counts_[std::min(static_cast<size_t>(std::abs(value) / bin_width_), bins - 1)];
    }
  }
}

size_t Observer::percentile_bins() const {
  const auto total = static_cast<double>(std::accumulate(counts_.begin(), counts_.end(), zeros_));
  size_t kept = 1;
  for (int64_t below = zeros_ + counts_[0];
       kept < bins && static_cast<double>(below) < calibration_.percentile * total; ++kept) {
    below += counts_[kept];
  }
  return kept;
}

size_t Observer::least_divergent_bins() const {
  size_t best = bins;
  double least = INFINITY;
  for (size_t kept = bins; kept >= levels; kept -= levels / 4) {
    if (const double found = divergence(counts_, kept); found < least) {
      least = found;
      best = kept;
    }
  }
  return best;
}

Interval Observer::range(DType codes) const {
  // Wider codes have more levels than the histogram has bins, so clipping gains them nothing.
  if (counts_.empty() || (calibration_.method == Calibration::Method::kl && size_of(codes) > 1)) {
    return seen_;
  }
  const size_t kept =
      calibration_.method == Calibration::Method::kl ? least_divergent_bins() : percentile_bins();
  const double threshold = static_cast<double>(kept) * bin_width_;
  return {std::max(seen_.low, -threshold), std::min(seen_.high, threshold)};
}

}  // namespace opsweep

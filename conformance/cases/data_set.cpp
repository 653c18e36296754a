#include "conformance/cases/data_set.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "core/enum_names.h"
#include "core/float_format.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

/// Produces one tensor's elements in order.
class Filler {
 public:
  Filler(DataSet data, const Source& source, const TensorType& type, const NodeView& subject,
         Random& random)
      : data_(source.kind == OperandKind::parameter ? DataSet::random : data),
        source_(source),
        type_(type),
        random_(random),
        terms_(subject.op().terms ? subject.op().terms(subject) : 1),
        has_weights_(static_cast<bool>(subject.op().weight_axis)),
        last_(type.elements() - 1),
        channel_of_(type) {}

  double real(int64_t index) {
    const double low = source_.domain.low;
    const double high = source_.domain.high;
    if (data_ == DataSet::every_code && is_low_bit(type_.dtype)) {
      return decode_float(type_.dtype, (index * step_ + step_ / 2) % (1 << bits_of(type_.dtype)));
    }
    if (is_unsigned(type_.dtype)) {
      return std::ldexp(1.0, static_cast<int>(random_.integer(-6, 6)));
    }
    if (data_ == DataSet::sparse) {
      // The sum of magnitudes must stay below the format's largest run of integers.
      return small_integer(index, std::ldexp(1.0, format_of(type_.dtype).precision - 2));
    }
    if (source_.kind == OperandKind::weights && data_ == DataSet::cancellation) {
      return previous_ = index % 2 == 0 ? random_.real(low, high) : -previous_;
    }
    if (source_.kind != OperandKind::data) {
      return random_.real(low, high);
    }
    const FloatFormat format = format_of(type_.dtype);
    switch (data_) {
      case DataSet::negative:
        return -random_.real(0, std::max(-low, high));
      case DataSet::ties:
        return std::round(2 * random_.real(low, high)) / 2;
      case DataSet::cancellation:
        return alternating(index) * (std::ldexp(1.0, format.precision / 2) + random_.real(-1, 1));
      case DataSet::large:
        return large_magnitude(format, random_.sign());
      case DataSet::large_positive:
        return large_magnitude(format, 1);
      case DataSet::large_negative:
        return large_magnitude(format, -1);
      case DataSet::subnormal:
        return random_.real(-2, 2) * format.smallest_normal();
      case DataSet::special:
        return special_value(index);
      default:
        return random_.real(low, high);
    }
  }

  int64_t code(int64_t index) {
    const int64_t zero = type_.quantisation.value().zero_point;
    const int64_t lowest = lowest_of(type_.dtype);
    const int64_t highest = highest_of(type_.dtype);
    if (data_ == DataSet::sparse) {
      return zero + static_cast<int64_t>(small_integer(index, INFINITY));
    }
    const auto [low, high] = domain_codes(channel_of_(index));
    if (data_ == DataSet::ties) {
      return random_.integer(std::max(low, std::min(zero, high) - 5),
                             std::min(high, std::max(zero, low) + 5));
    }
    if (source_.kind == OperandKind::weights && data_ == DataSet::extremes) {
      // Filters of one sign drive the accumulators furthest.
      const int64_t kind = channel_of_(index) % 3;
      return kind == 0 || (kind == 2 && random_.chance(0.5)) ? lowest : highest;
    }
    if (source_.kind == OperandKind::weights && data_ == DataSet::cancellation) {
      previous_ =
          index % 2 == 0 ? static_cast<double>(random_.integer(low, high) - zero) : -previous_;
      return std::clamp(zero + static_cast<int64_t>(previous_), lowest, highest);
    }
    switch (source_.kind == OperandKind::data ? data_ : DataSet::random) {
      case DataSet::negative:
        return random_.integer(lowest, std::max(zero - 1, lowest));
      case DataSet::extremes:
        return random_.chance(0.8) ? highest : lowest;
      case DataSet::every_code:
        // An odd step visits every code once in 256, in another order for each tensor.
        return lowest + (index * step_ + step_ / 2) % std::min<int64_t>(highest - lowest + 1, 256);
      case DataSet::cancellation:
        return alternating(index) > 0 ? highest - random_.integer(0, 3)
                                      : lowest + random_.integer(0, 3);
      default:
        return random_.integer(low, high);
    }
  }

  int64_t integer() {
    const int64_t lowest = lowest_of(type_.dtype);
    const int64_t highest = highest_of(type_.dtype);
    if (data_ == DataSet::extremes) {
      return random_.chance(0.5) ? highest - random_.integer(0, 1) : lowest + random_.integer(0, 1);
    }
    const auto bound = [&](double value) {
      return std::clamp(static_cast<int64_t>(value), lowest, highest);
    };
    const int64_t low =
        bound(std::ceil(source_.domain.low < 0 ? 2 * source_.domain.low : source_.domain.low));
    const int64_t high = bound(2 * source_.domain.high);
    return random_.integer(low, data_ == DataSet::negative && low < 0 ? -1 : high);
  }

  /// The value, or another if the operator is undefined on it.
  double allowed_real(double value) {
    const Domain& domain = source_.domain;
    if (domain.binding && is_low_bit(type_.dtype)) {
      // Its few values lie so far apart that rounding could leave the domain.
      const double held = round_to(type_.dtype, value);
      return domain.low <= held && held <= domain.high ? held : 1;
    }
    return !domain.binding || (domain.low <= value && value <= domain.high)
               ? value
               : random_.real(domain.low, domain.high);
  }

  int64_t allowed_integer(int64_t value, int64_t index) {
    const Domain& domain = source_.domain;
    if (domain.binding) {
      const auto stored = [&](double real, double whole) {
        return type_.quantisation ? quantise(real, type_, channel_of_(index))
                                  : std::clamp(static_cast<int64_t>(whole), lowest_of(type_.dtype),
                                               highest_of(type_.dtype));
      };
      const int64_t low = stored(domain.low, std::ceil(domain.low));
      const int64_t high = stored(domain.high, std::floor(domain.high));
      value = low <= value && value <= high ? value : random_.integer(low, high);
    }
    const int64_t zero = type_.quantisation ? type_.quantisation->zero_point : 0;
    if (domain.excludes_zero && value == zero) {
      return zero < highest_of(type_.dtype) ? zero + 1 : zero - 1;
    }
    return value;
  }

 private:
  std::pair<int64_t, int64_t> domain_codes(int64_t channel) {
    if (std::exchange(last_channel_, channel) != channel) {
      domain_codes_ = {quantise(source_.domain.low, type_, channel),
                       quantise(source_.domain.high, type_, channel)};
    }
    return domain_codes_;
  }

  /// Without weights to cancel them, the values themselves must.
  double alternating(int64_t index) const { return has_weights_ || index % 2 == 0 ? 1 : -1; }

  /// Weights are never zero, so every tap counts. Data is zero as often as the budget for
  /// Σ|x·w| needs, but never at the ends, where taps get dropped.
  double small_integer(int64_t index, double budget) {
    const double density = std::min(budget / static_cast<double>(terms_), 1.0);
    const bool is_zero = source_.kind == OperandKind::data && index != 0 && index != last_ &&
                         !random_.chance(density);
    return is_zero ? 0 : random_.sign();
  }

  double large_magnitude(const FloatFormat& format, int sign) {
    const auto exponent =
        static_cast<int>(random_.integer(6, std::min(format.max_exponent - 3, 20)));
    return sign * std::ldexp(random_.real(1, 2), exponent);
  }

  /// Rare enough that most sums stay finite.
  double special_value(int64_t index) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    constexpr std::array specials{0.0, -0.0, infinity, -infinity,
                                  std::numeric_limits<double>::quiet_NaN()};
    const int64_t spacing = 2 * terms_ + 1;
    return index % spacing == 0 ? specials.at((index / spacing + step_) % 5)
                                : random_.real(source_.domain.low, source_.domain.high);
  }

  DataSet data_;
  const Source& source_;
  const TensorType& type_;
  Random& random_;
  int64_t terms_;
  bool has_weights_;
  int64_t last_;
  ChannelOf channel_of_;
  int64_t step_ = 2 * random_.integer(0, 127) + 1;
  double previous_ = 0;
  int64_t last_channel_ = -1;
  std::pair<int64_t, int64_t> domain_codes_;
};

constexpr std::array<std::string_view, 13> names{
    "random",       "negative", "extremes", "ties",           "every_code",
    "cancellation", "sparse",   "large",    "large_positive", "large_negative",
    "subnormal",    "special",  "contrast"};

}  // namespace

std::string_view name_of(DataSet data) { return names.at(static_cast<size_t>(data)); }

std::optional<DataSet> parse_data_set(std::string_view name) {
  return enumerator_named<DataSet>(names, name);
}

bool is_unpatterned(DataSet data) {
  using enum DataSet;
  return data == random || data == negative || data == ties || data == contrast;
}

bool sums_terms(const Operator& op) { return op.terms && op.effect == Effect::computes; }

std::vector<DataSet> data_sets_for(const Operator& op, const CaseType& type) {
  using enum DataSet;
  if (type.dtype == DType::boolean || op.effect == Effect::constant || op.declared_only ||
      op.random) {
    return {random};
  }
  if (!type.quantised && !is_float(type.dtype)) {
    return {random, negative, extremes};
  }
  if (!type.quantised && is_low_bit(type.dtype)) {
    return {random, every_code};
  }
  std::vector<DataSet> sets{random, negative, ties};
  if (!type.quantised) {
    sets.insert(sets.end(), {large, large_positive, large_negative, subnormal, special});
  } else if (size_of(type.dtype) == 1) {
    sets.insert(sets.end(), {extremes, every_code});
  } else {
    sets.push_back(extremes);
  }
  if (sums_terms(op)) {
    sets.insert(sets.end(), {cancellation, sparse});
  }
  return sets;
}

Tensor generate(DataSet data, const Source& source, const TensorType& type, const NodeView& subject,
                Random& random) {
  Filler filler(data, source, type, subject, random);
  Tensor tensor(type);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (is_float(type.dtype)) {
      tensor.set_real(i, filler.allowed_real(filler.real(i)));
    } else {
      tensor.set_integer(
          i, filler.allowed_integer(type.quantisation ? filler.code(i) : filler.integer(), i));
    }
  }
  return tensor;
}

}  // namespace opsweep

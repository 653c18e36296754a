#include "conformance/cases/contents/value_limits.h"

#include <algorithm>
#include <cmath>

#include "core/float_format.h"

namespace opsweep {
namespace {

using Content = NamedContent::Kind;

/// Features are doubles, which count no further.
constexpr int widest_values = 53;
constexpr int64_t farthest_value = int64_t{1} << (widest_values - 1);
/// An ordinary bias stays within these bits, so that it leaves the sums visible.
constexpr int usual_bits = 16;
constexpr int64_t usual_high = (1 << (usual_bits - 1)) - 1;
constexpr int64_t usual_low = -usual_high - 1;
/// A sum is promised for codes half their range from the zero point. Drawn ones may lie twice as
/// far.
constexpr int64_t sum_margin = 3;

std::optional<NamedContent> content_of(const Row& row, Content kind, const std::string& operand) {
  const auto found = std::ranges::find_if(row.contents, [&](const NamedContent& content) {
    return content.kind == kind && content.tensor == operand;
  });
  return found != row.contents.end() ? std::optional(*found) : std::nullopt;
}

std::pair<int64_t, int64_t> range_of_bits(int64_t bits, DType dtype) {
  const int64_t half = int64_t{1} << (bits - 1);
  return is_unsigned(dtype) ? std::pair(int64_t{0}, 2 * half - 1) : std::pair(-half, half - 1);
}

std::pair<int64_t, int64_t> range_of_type(DType dtype) {
  if (is_float(dtype)) {
    const auto largest = static_cast<int64_t>(
        std::min(format_of(dtype).largest(), static_cast<double>(farthest_value)));
    return {-largest, largest};
  }
  return {std::max(lowest_of(dtype), -farthest_value), std::min(highest_of(dtype), farthest_value)};
}

}  // namespace

std::string knob_name(const NamedContent& content) {
  // In the order of the enumerators.
  constexpr std::array properties{"type", "scale", "zero_point", "min",
                                  "max",  "bits",  "sum",        "values"};
  return fmt::format("{}.{}", content.tensor, properties.at(static_cast<size_t>(content.kind)));
}

std::vector<int64_t> integers_near(const Mentions& mentions) {
  std::set<int64_t> near;
  for (const double number : mentions.numbers) {
    const auto whole = static_cast<int64_t>(std::floor(number));
    near.insert({whole - 1, whole, whole + 1});
  }
  return {near.begin(), near.end()};
}

Knobs value_knobs(const Row& row) {
  Knobs knobs;
  const auto add = [&](Content kind, int64_t initial, int64_t least, int64_t most) {
    for (const NamedContent& content : named_contents(row, kind)) {
      knobs.push_back(Knob::number(knob_name(content), initial, least, most,
                                   integers_near(mentions_of(row, content))));
    }
  };
  add(Content::min, usual_low, -farthest_value, farthest_value);
  add(Content::max, usual_high, -farthest_value, farthest_value);
  add(Content::bits, usual_bits, 1, widest_values);
  add(Content::sum, farthest_value, 0, farthest_value);
  return knobs;
}

ValueLimits::ValueLimits(Draft& draft, const std::string& operand, const TensorType& type)
    : dtype_(type.dtype) {
  read_range(draft, operand);
  // One value is both the least and the largest, so it takes the end that a knob has moved.
  if (reaches_ends_ && type.elements() == 1) {
    const bool low_moved = low_ != std::max(usual_low, range_of_type(dtype_).first);
    low_ = high_ = low_moved ? low_ : high_;
  }
  if (const auto content = content_of(draft.row(), Content::sum, operand)) {
    read_sum(draft, *content, type);
  }
}

void ValueLimits::read_range(Draft& draft, const std::string& operand) {
  const Row& row = draft.row();
  const auto least = content_of(row, Content::min, operand);
  const auto most = content_of(row, Content::max, operand);
  const auto bits = is_float(dtype_) ? std::nullopt : content_of(row, Content::bits, operand);
  const auto usual = range_of_bits(usual_bits, dtype_);
  // A knob that stays as it is sets no cap of its own.
  const int64_t width = bits ? draft.number(knob_name(*bits)) : usual_bits;
  std::tie(low_, high_) = range_of_bits(width, dtype_);
  if (const int64_t low = least ? draft.number(knob_name(*least)) : usual_low; low != usual_low) {
    low_ = width == usual_bits ? low : std::max(low_, low);
  }
  if (const int64_t high = most ? draft.number(knob_name(*most)) : usual_high; high != usual_high) {
    high_ = width == usual_bits ? high : std::min(high_, high);
  }
  // Such a bias drowns the sums.
  if (low_ < usual.first || high_ > usual.second) {
    draft.mark_unusual();
  }
  const auto [lowest, highest] = range_of_type(dtype_);
  low_ = std::max(low_, lowest);
  high_ = std::min(high_, highest);
  Draft::require(low_ <= high_);
  is_narrowed_ = low_ > lowest || high_ < highest;
  const auto low = static_cast<double>(low_);
  const auto high = static_cast<double>(high_);
  Draft::require(!is_float(dtype_) ||
                 (round_to(dtype_, low) == low && round_to(dtype_, high) == high) ||
                 (std::pair(low_, high_) == usual));
  const auto could_tell = [&](const std::optional<NamedContent>& content, double from, double to) {
    return content && !mentions_of(row, *content).are_indifferent(from, to);
  };
  reaches_ends_ = could_tell(least, low - 1, high) || could_tell(most, low, high + 1) ||
                  could_tell(bits, 1, bits_for(low_, high_, dtype_) + 1);
}

void ValueLimits::read_sum(Draft& draft, const NamedContent& content, const TensorType& type) {
  const NodeView node = draft.subject_view();
  channels_.emplace(node, type.shape);
  const int64_t terms = type.elements() / channels_->count();
  const int64_t half_range = (high_ - low_) / 2;
  const int64_t reach = type.quantisation
                            ? half_range
                            : std::min(std::max(high_, -low_), static_cast<int64_t>(Domain().high));
  const double capacity = static_cast<double>(terms) * static_cast<double>(reach);
  const std::string knob = knob_name(content);
  // A cap that cannot be reached is no part of the case.
  if (static_cast<double>(draft.number(knob)) >= capacity) {
    draft.at_least(knob, farthest_value);
  }
  sum_ = static_cast<int64_t>(std::min(static_cast<double>(draft.number(knob)), capacity));
  reaches_sum_ = !mentions_of(draft.row(), content)
                      .are_indifferent(0, static_cast<double>(sum_margin * sum_ + 1));
  // The first channel then has the sum, and the last the two ends.
  Draft::require(!reaches_ends_ || (channels_->count() > 1 && terms > 1 && high_ - low_ <= sum_));
  Draft::require(type.quantisation || holds(0));
}

FeatureValue ValueLimits::promise(Content kind) const {
  switch (kind) {
    case Content::min:
      return low_;
    case Content::max:
      return high_;
    case Content::bits:
      return is_float(dtype_) ? FeatureValue() : bits_for(low_, high_, dtype_);
    case Content::sum:
      return sum_;
    default:
      return {};
  }
}

void ValueLimits::impose(Tensor& values) const {
  impose_range(values);
  if (channels_) {
    impose_sum(values);
  }
  if (!reaches_ends_) {
    return;
  }
  std::vector<int64_t> ends{low_, high_};
  for (int64_t i = values.size() - 1; i >= 0 && !ends.empty(); --i) {
    if (!channels_ || channels_->of(i) == channels_->count() - 1) {
      values.set_integer(i, ends.back());
      ends.pop_back();
    }
  }
}

/// Values are scaled down and not cut off, so that they stay unlike each other.
void ValueLimits::impose_range(Tensor& values) const {
  const auto low = static_cast<double>(low_);
  const auto high = static_cast<double>(high_);
  double factor = 1;
  for (const double value : values.reals()) {
    if (std::isfinite(value) && (value > high ? high > 0 : value < low && low < 0)) {
      factor = std::min(factor, std::clamp(value, low, high) / value);
    }
  }
  for (int64_t i = 0; i < values.size(); ++i) {
    if (!std::isnan(values.real(i))) {
      values.set_real(i, std::clamp(values.real(i) * factor, low, high));
    }
  }
}

void ValueLimits::impose_sum(Tensor& values) const {
  const OutputChannels& channels = channels_.value();
  const int64_t zero = values.type().quantisation.value_or(Quantisation()).zero_point;
  const int64_t terms = values.size() / channels.count();
  const std::vector<double> drawn = channels.sums(values);
  std::vector<double> allowed(channels.count(),
                              static_cast<double>(reaches_sum_ ? sum_ : sum_margin * sum_));
  allowed.back() -= reaches_ends_ ? static_cast<double>(high_ - low_) : 0;
  int64_t spread = 0;
  for (int64_t i = 0; i < values.size(); ++i) {
    const int64_t channel = channels.of(i);
    const double offset = values.real(i) - static_cast<double>(zero);
    if (reaches_sum_ && channel == 0) {
      const int64_t size = sum_ / terms + (spread++ < sum_ % terms ? 1 : 0);
      const bool goes_down = holds(zero - size) && (offset < 0 || !holds(zero + size));
      values.set_integer(i, goes_down ? zero - size : zero + size);
    } else if (drawn[channel] > allowed[channel]) {
      // A little less than is allowed, since a float rounds.
      constexpr double short_of = 0.99;
      const double scaled = offset * short_of * allowed[channel] / drawn[channel];
      values.set_real(i,
                      static_cast<double>(zero) + (is_float(dtype_) ? scaled : std::trunc(scaled)));
    }
  }
}

}  // namespace opsweep

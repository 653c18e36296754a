// One query at a time: its scores, their softmax over the keys that it sees, and the mean of those
// keys' values. The bound carries each score's error through the softmax: see weighting.h.

#include "reference_ops/float/transformer/attention.h"

#include <algorithm>

#include "core/float_format.h"
#include "reference_ops/float/copying.h"
#include "reference_ops/float/portable_math.h"
#include "reference_ops/float/transformer/weighting.h"

namespace opsweep {
namespace {

Tensor after_past(const NodeView& node, size_t past_input, size_t input, const Heads& fresh,
                  const Heads& present) {
  Tensor joined({node.input(input).dtype, present.shape()});
  const int64_t past = (present.length - fresh.length) * present.size;
  for (int64_t sample = 0; sample < present.batch; ++sample) {
    for (int64_t head = 0; head < present.count; ++head) {
      const int64_t start = present.offset(sample, head, 0);
      if (past > 0) {
        copy_elements(node.data(past_input), (sample * present.count + head) * past, joined, start,
                      past);
      }
      for (int64_t position = 0; position < fresh.length; ++position) {
        copy_elements(node.data(input), fresh.offset(sample, head, position), joined,
                      start + past + position * fresh.size, fresh.size);
      }
    }
  }
  return joined;
}

struct Query {
  int64_t sample;
  int64_t head;
  int64_t position;
};

class Attender {
 public:
  Attender(const NodeView& node, const Emit& emit)
      : node_(node),
        emit_(emit),
        sizes_(attention_of(node)),
        type_(node.input(attention_input::query).dtype),
        queries_(node.data(attention_input::query).reals()),
        keys_(all_keys(node, sizes_).reals()),
        values_(all_values(node, sizes_).reals()) {
    if (node.has_input(attention_input::mask)) {
      mask_strides_ = broadcast_strides(node.shape(attention_input::mask), sizes_.mask().shape());
    }
  }

  void run() const {
    for (int64_t sample = 0; sample < sizes_.query.batch; ++sample) {
      for (int64_t head = 0; head < sizes_.query.count; ++head) {
        for (int64_t position = 0; position < sizes_.query.length; ++position) {
          attend({sample, head, position});
        }
      }
    }
  }

 private:
  /// A query's keys, apart by whether it sees them.
  struct Sight {
    std::vector<int64_t> seen;
    /// Of those that it sees.
    std::vector<Bounded> scores;
    std::vector<int64_t> hidden;
    /// A score may overflow, or a hidden one is not finite: adding −∞ to that gives NaN, while
    /// skipping it does not.
    bool is_open = false;
  };

  void attend(const Query& query) const {
    const Sight sight = look(query);
    std::optional<Weighting> weighting;
    if (!sight.seen.empty()) {
      weighting.emplace(sight.scores, sizes_.softmax_type, type_);
    }
    const auto settled = [&](const Bounded& x) { return sight.is_open ? left_open(x) : x; };
    if (sizes_.stage == ScoreStage::softmax) {
      for (size_t i = 0; i < sight.seen.size(); ++i) {
        report(ScoreStage::softmax, query, sight.seen[i], settled(weighting->weight(i)));
      }
      const bool beside_nan = weighting && weighting->may_be_nan();
      for (const int64_t key : sight.hidden) {
        report(ScoreStage::softmax, query, key, beside_nan ? left_open(0.0) : settled(0.0));
      }
    }
    const DType sum_type = coarser_of(type_, node_.input(attention_input::value).dtype);
    const int64_t first =
        sizes_.present_value().offset(query.sample, sizes_.kv_head(query.head), 0);
    const int64_t start = sizes_.output().offset(query.sample, query.head, query.position);
    std::vector<double> column(sight.seen.size());
    for (int64_t i = 0; i < sizes_.value.size; ++i) {
      const auto value_of = [&](int64_t key) {
        return values_[first + key * sizes_.value.size + i];
      };
      std::ranges::transform(sight.seen, column.begin(), value_of);
      const Bounded mean = weighting ? weighting->mean(column, sum_type) : Bounded(0, type_);
      // A hidden value may be skipped, or multiplied by 0.
      const bool disputed = std::ranges::any_of(
          sight.hidden, [&](int64_t key) { return !std::isfinite(value_of(key)); });
      emit_(attention_output::y, start + i, disputed ? left_open(mean) : settled(mean));
    }
  }

  Sight look(const Query& query) const {
    const std::optional<int64_t> unpadded = unpadded_keys(query.sample);
    const int64_t visible = sizes_.visible_keys(query.position, unpadded);
    Sight sight;
    for (int64_t key = 0; key < sizes_.total(); ++key) {
      const Bounded scaled = scaled_product(query, key);
      const Bounded score = capped(scaled);
      report(ScoreStage::scaled, query, key, scaled);
      report(ScoreStage::capped, query, key, score);
      const bool in_sight = key < visible && sizes_.is_in_window(query.position, key, unpadded);
      const double bias = in_sight ? bias_of(query, key) : -HUGE_VAL;
      const bool hidden = bias == -HUGE_VAL;
      const bool disputed = is_open(score) || (hidden && !std::isfinite(score.value));
      const Bounded masked = hidden ? Bounded(bias, type_) : biased(score, bias);
      report(ScoreStage::masked, query, key,
             disputed || may_overflow(masked, type_) ? left_open(masked) : masked);
      sight.is_open = sight.is_open || disputed;
      (hidden ? sight.hidden : sight.seen).push_back(key);
      if (!hidden) {
        sight.scores.push_back(masked);
      }
    }
    return sight;
  }

  std::optional<int64_t> unpadded_keys(int64_t sample) const {
    if (!node_.has_input(attention_input::nonpad_kv_seqlen)) {
      return std::nullopt;
    }
    const int64_t count = node_.data(attention_input::nonpad_kv_seqlen).integer(sample);
    node_.require(0 <= count && count <= sizes_.total(), "nonpad_kv_seqlen is {} for {} keys",
                  count, sizes_.total());
    return count;
  }

  /// The function body works out the scale's root in float32, whatever the type. It casts the root
  /// and multiplies both factors by it, each of which may round or underflow.
  Bounded scaled_product(const Query& query, int64_t key) const {
    const double* q =
        queries_.data() + sizes_.query.offset(query.sample, query.head, query.position);
    const double* k =
        keys_.data() + sizes_.present_key().offset(query.sample, sizes_.kv_head(query.head), key);
    ProductSum sum;
    double factors = 0;
    for (int64_t i = 0; i < sizes_.key.size; ++i) {
      sum.add(q[i] * k[i] * sizes_.scale);
      factors += std::abs(q[i]) + std::abs(k[i]);
    }
    Bounded score = sum.total(type_);
    if (!std::isfinite(score.value)) {
      return score;
    }
    constexpr double error_of_scale = 4 * 0x1p-24;
    const double apart = error_of_scale * std::abs(score.value) +
                         format_of(type_).ulp(0) * factors * std::max(std::abs(sizes_.scale), 1.0);
    // The factors' roundings are independent, and so are likely to cost no more than the sum's.
    const double likely_squared = 2 * score.likely_squared + apart * apart;
    score = Bounded(score.value, type_, score.error + apart).rounded(2, sum.magnitude());
    score.likely_squared = likely_squared;
    return score.rounded(2, score.value);
  }

  /// With Tanh's own bound.
  Bounded capped(const Bounded& score) const {
    if (sizes_.softcap == 0) {
      return score;
    }
    const Bounded cap = cast_to(type_, Bounded(sizes_.softcap, DType::float32));
    const Bounded result = through(portable_tanh, score / cap, 4, 2) * cap;
    return is_open(score) ? left_open(result) : result;
  }

  /// Like the function body, this adds a mask of integers as it does one of floats.
  double bias_of(const Query& query, int64_t key) const {
    if (!node_.has_input(attention_input::mask)) {
      return 0;
    }
    const Tensor& mask = node_.data(attention_input::mask);
    const double entry = mask.real(query.sample * mask_strides_[0] + query.head * mask_strides_[1] +
                                   query.position * mask_strides_[2] + key * mask_strides_[3]);
    if (mask.dtype() == DType::boolean) {
      return entry != 0 ? 0 : -HUGE_VAL;
    }
    return entry;
  }

  Bounded biased(const Bounded& score, double bias) const {
    if (bias == 0) {
      return score;
    }
    const bool is_cast = node_.input(attention_input::mask).dtype != type_;
    return score + Bounded(bias, type_).rounded(is_cast ? 1 : 0, bias);
  }

  void report(ScoreStage stage, const Query& query, int64_t key, const Bounded& score) const {
    if (stage == sizes_.stage && node_.has_output(attention_output::scores)) {
      emit_(attention_output::scores,
            sizes_.scores().offset(query.sample, query.head, query.position) + key, score);
    }
  }

  const NodeView& node_;
  const Emit& emit_;
  Attention sizes_;
  DType type_;
  std::vector<double> queries_;
  std::vector<double> keys_;
  std::vector<double> values_;
  std::vector<int64_t> mask_strides_;
};

void attention(const NodeView& node, const Emit& emit) { Attender(node, emit).run(); }

const bool registered = float_kernels().add({
    {"Attention", with_copies(bounded_kernel(attention), copy_presents,
                              {attention_output::present_key, attention_output::present_value})},
});

}  // namespace

Tensor all_keys(const NodeView& node, const Attention& sizes) {
  return after_past(node, attention_input::past_key, attention_input::key, sizes.key,
                    sizes.present_key());
}

Tensor all_values(const NodeView& node, const Attention& sizes) {
  return after_past(node, attention_input::past_value, attention_input::value, sizes.value,
                    sizes.present_value());
}

void copy_presents(const NodeView& node, Outputs out) {
  const Attention sizes = attention_of(node);
  if (node.has_output(attention_output::present_key)) {
    out[attention_output::present_key] = all_keys(node, sizes);
  }
  if (node.has_output(attention_output::present_value)) {
    out[attention_output::present_value] = all_values(node, sizes);
  }
}

}  // namespace opsweep

// Each column of a head's state evolves alone: s ← (I − β·k·kᵀ)·D·s + β·k·v, where D holds the
// decays. A bound on each of its elements would grow exponentially under the delta rule, although
// that matrix shrinks errors. So the bound is on the Euclidean length of the column's error.

#include "core/ops/transformer/linear_attention.h"

#include <algorithm>

#include "core/float_format.h"
#include "reference_ops/float/portable_math.h"
#include "reference_ops/float/transformer/steps.h"

namespace opsweep {
namespace {

/// Of the finite elements, since the others are left open.
double euclidean_length(std::span<const double> vector) {
  double squares = 0;
  for (const double element : vector) {
    squares += std::isfinite(element) ? element * element : 0;
  }
  return std::sqrt(squares);
}

ProductSum dot_product(std::span<const double> a, std::span<const double> b) {
  ProductSum sum;
  for (size_t i = 0; i < a.size(); ++i) {
    sum.add(a[i] * b[i]);
  }
  return sum;
}

/// What one token does to every column of a head's state.
struct Token {
  std::span<const double> key;
  /// A factor for each element of the key; empty if the rule has none.
  std::vector<double> decays;
  double roundings_of_decay = 0;
  std::optional<double> beta;
};

class StateColumn {
 public:
  StateColumn(std::vector<double> elements, DType type)
      : elements_(std::move(elements)), drift_(0, type) {
    round(1, euclidean_length(elements_));
  }

  void take(const Token& token, double value) {
    if (!token.decays.empty()) {
      std::ranges::transform(elements_, token.decays, elements_.begin(), std::multiplies());
      magnify(std::ranges::max(token.decays));
      round(token.roundings_of_decay, euclidean_length(elements_));
    }
    const double key_length = euclidean_length(token.key);
    Bounded written(value, drift_.type);
    if (token.beta) {
      written = (written - dot_product(elements_, token.key).total(drift_.type)) * *token.beta;
      magnify(std::max(1.0, std::abs(1 - *token.beta * key_length * key_length)));
    }
    for (size_t i = 0; i < elements_.size(); ++i) {
      elements_[i] += token.key[i] * written.value;
    }
    drift_.error += key_length * written.error;
    drift_.likely_squared += key_length * key_length * written.likely_squared;
    round(1, std::isfinite(written.value) ? key_length * std::abs(written.value) : 0);
    round(1, euclidean_length(elements_));
  }

  Bounded element(size_t i) const { return with_drift(Bounded(elements_[i], drift_.type), 1); }

  /// The scale may come before the sum or after it.
  Bounded read(std::span<const double> query, double scale) const {
    const Bounded sum = dot_product(elements_, query).total(drift_.type);
    return with_drift(sum * Bounded(scale, drift_.type).rounded(2, scale),
                      std::abs(scale) * euclidean_length(query));
  }

 private:
  void magnify(double factor) {
    drift_.error *= factor;
    drift_.likely_squared *= factor * factor;
  }

  /// Rounds each element of a vector of this length, any of which may underflow or overflow.
  void round(double count, double length) {
    const double underflow = 2 * format_of(drift_.type).smallest_normal() *
                             std::sqrt(static_cast<double>(elements_.size()));
    drift_ = drift_.rounded(count, length + underflow);
    overflowed_ = overflowed_ || may_overflow(Bounded(length), drift_.type);
  }

  /// `x` is the column's product with a vector of this length. The error may lie along that vector,
  /// and is likely to be spread over all directions. Where an infinity has been met, working in
  /// chunks and working in steps disagree on whether it has become NaN.
  Bounded with_drift(Bounded x, double length) const {
    x.error += length * drift_.error;
    x.likely_squared +=
        length * length * drift_.likely_squared / static_cast<double>(elements_.size());
    return overflowed_ || !std::isfinite(x.value) || !std::isfinite(x.error) ? left_open(x) : x;
  }

  std::vector<double> elements_;
  /// Zero, with the length of the column's error as its own.
  Bounded drift_;
  bool overflowed_ = false;
};

class LinearAttender {
 public:
  LinearAttender(const NodeView& node, const Emit& emit)
      : node_(node),
        emit_(emit),
        sizes_(linear_attention_of(node)),
        type_(node.input(linear_attention_input::query).dtype),
        queries_(node.data(linear_attention_input::query).reals()),
        keys_(node.data(linear_attention_input::key).reals()),
        values_(node.data(linear_attention_input::value).reals()) {
    if (node.has_input(linear_attention_input::past_state)) {
      type_ = coarser_of(type_, node.input(linear_attention_input::past_state).dtype);
    }
  }

  void run() const {
    for (int64_t sample = 0; sample < sizes_.key.batch; ++sample) {
      for (int64_t head = 0; head < sizes_.value.count; ++head) {
        const std::vector<Token> tokens = tokens_of(sample, head);
        for (int64_t column = 0; column < sizes_.value.size; ++column) {
          follow(sample, head, column, tokens);
        }
      }
    }
  }

 private:
  void follow(int64_t sample, int64_t head, int64_t column,
              const std::vector<Token>& tokens) const {
    using linear_attention_input::past_state;
    const int64_t rows = sizes_.key.size;
    const auto place = [&](int64_t row) {
      return sizes_.state().offset(sample, head, row) + column;
    };
    std::vector<double> past(rows);
    for (int64_t row = 0; row < rows && node_.has_input(past_state); ++row) {
      past[row] = node_.data(past_state).real(place(row));
    }
    StateColumn state(std::move(past), type_);
    for (int64_t step = 0; step < std::ssize(tokens); ++step) {
      state.take(tokens[step], values_[sizes_.value.offset(sample, head, step) + column]);
      for (int64_t member = 0; member < sizes_.group(); ++member) {
        const int64_t reader = head * sizes_.group() + member;
        const auto query = std::span(queries_).subspan(
            sizes_.query.offset(sample, reader / sizes_.values_per_key(), step), rows);
        emit_(0, sizes_.results().offset(sample, reader, step) + column,
              state.read(query, sizes_.scale));
      }
      for (int64_t row = 0; row < rows && node_.has_output(2); ++row) {
        const int64_t snapshot = sample * std::ssize(tokens) + step;
        emit_(2, sizes_.state().offset(snapshot, head, row) + column, state.element(row));
      }
    }
    for (int64_t row = 0; row < rows; ++row) {
      emit_(1, place(row), state.element(row));
    }
  }

  std::vector<Token> tokens_of(int64_t sample, int64_t head) const {
    std::vector<Token> tokens(sizes_.key.length);
    double chunk_sum = 0;
    for (int64_t step = 0; step < std::ssize(tokens); ++step) {
      Token& token = tokens[step];
      token.key = std::span(keys_).subspan(
          sizes_.key.offset(sample, head / sizes_.values_per_key(), step), sizes_.key.size);
      if (const auto& rates = sizes_.beta) {
        token.beta = node_.data(linear_attention_input::beta)
                         .real(rates->offset(sample, head % rates->count, step));
      }
      if (sizes_.decay) {
        chunk_sum = step % std::max<int64_t>(sizes_.chunk_size, 1) == 0 ? 0 : chunk_sum;
        chunk_sum += add_decays(sizes_.decay->offset(sample, head, step), chunk_sum, token);
      }
    }
    return tokens;
  }

  /// Returns the largest magnitude of their logarithms. A decay costs Exp's 4 ULPs and a product.
  /// Work in chunks takes it from a running sum of the logarithms, kept in float32.
  double add_decays(int64_t start, double chunk_sum, Token& token) const {
    const Tensor& logarithms = node_.data(linear_attention_input::decay);
    double largest = 0;
    for (int64_t i = 0; i < sizes_.key.size; ++i) {
      const double logarithm = logarithms.real(start + i % sizes_.decay->size);
      token.decays.push_back(portable_exp(logarithm));
      largest = std::isfinite(logarithm) ? std::max(largest, std::abs(logarithm)) : largest;
    }
    const double float32_roundoff = format_of(DType::float32).ulp(1) / format_of(type_).ulp(1);
    token.roundings_of_decay = 9 + largest + 2 * (chunk_sum + largest) * float32_roundoff;
    return largest;
  }

  const NodeView& node_;
  const Emit& emit_;
  LinearAttention sizes_;
  DType type_;
  std::vector<double> queries_;
  std::vector<double> keys_;
  std::vector<double> values_;
};

void linear_attention(const NodeView& node, const Emit& emit) { LinearAttender(node, emit).run(); }

const bool registered =
    float_kernels().add({{"LinearAttention", bounded_kernel(linear_attention)}});

}  // namespace
}  // namespace opsweep

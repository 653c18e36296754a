#include <algorithm>
#include <cmath>

#include "core/float_format.h"
#include "reference_ops/float/bounded.h"
#include "reference_ops/float/portable_math.h"

namespace opsweep {
namespace {

Bounded left_open(const Bounded& x) { return {x.value, x.type, INFINITY, INFINITY}; }

/// A sum is open if a term is, or if its finite terms may overflow on the way.
Bounded total_of(const std::vector<Bounded>& terms, DType type) {
  double reach = 0;
  for (const Bounded& term : terms) {
    reach += term.error + (std::isfinite(term.value) ? std::abs(term.value) : 0);
  }
  const Bounded sum = sum_of(terms);
  return reach > format_of(type).largest() ? left_open(sum) : sum;
}

/// The classes of one sample, which lie `stride` elements apart.
struct ClassLane {
  int64_t first;
  int64_t stride;
  int64_t classes;

  int64_t at(int64_t label) const { return first + label * stride; }
};

/// Gives the log-probability of a sample's label. Without a label the result is not used.
using LogProbability = std::function<Bounded(const ClassLane&, std::optional<int64_t> label)>;

std::optional<int64_t> label_of(const NodeView& node, int64_t sample) {
  const int64_t label = node.data(1).integer(sample);
  if (node.has("ignore_index") && label == node.integer("ignore_index")) {
    return std::nullopt;
  }
  node.require(0 <= label && label < node.shape(0)[1], "label {} is outside the {} classes", label,
               node.shape(0)[1]);
  return label;
}

/// A mean is over the weights of the samples that are not ignored.
void emit_losses(const NodeView& node, const Emit& emit, const LogProbability& log_probability) {
  const DType type = node.input(0).dtype;
  const auto [images, classes, inner] = split_around(node.shape(0), 1, 2);
  const std::string& reduction = node.text("reduction");
  std::vector<Bounded> losses;
  std::vector<Bounded> weights;
  for (int64_t sample = 0; sample < images * inner; ++sample) {
    const std::optional<int64_t> label = label_of(node, sample);
    Bounded loss =
        log_probability({sample / inner * classes * inner + sample % inner, inner, classes}, label);
    if (!label) {
      continue;
    }
    loss.value = -loss.value;
    weights.emplace_back(node.has_input(2) ? node.data(2).real(*label) : 1, type);
    if (node.has_input(2)) {
      loss = std::isinf(loss.error) ? left_open(loss * weights.back()) : loss * weights.back();
    }
    if (reduction == "none") {
      emit(0, sample, loss);
    } else {
      losses.push_back(loss);
    }
  }
  if (reduction != "none") {
    const Bounded sum = total_of(losses, type);
    const Bounded divisor = reduction == "mean" ? total_of(weights, type) : Bounded(1);
    const Bounded result = reduction == "mean" ? sum / divisor : sum;
    emit(0, 0, std::isinf(sum.error + divisor.error) ? left_open(result) : result);
  }
}

void negative_log_likelihood(const NodeView& node, const Emit& emit) {
  const Tensor& input = node.data(0);
  emit_losses(node, emit, [&](const ClassLane& lane, std::optional<int64_t> label) {
    return Bounded(label ? input.real(lane.at(*label)) : 0, input.dtype());
  });
}

/// As LogSoftmax, which leaves open the other elements of a lane with +∞ and no NaN.
std::vector<Bounded> log_probabilities(const Tensor& scores, const ClassLane& lane) {
  double largest = -HUGE_VAL;
  bool has_nan = false;
  for (int64_t c = 0; c < lane.classes; ++c) {
    largest = std::fmax(largest, scores.real(lane.at(c)));
    has_nan = has_nan || std::isnan(scores.real(lane.at(c)));
  }
  std::vector<Bounded> results;
  std::vector<Bounded> exponentials;
  for (int64_t c = 0; c < lane.classes; ++c) {
    results.push_back(Bounded(scores.real(lane.at(c)), scores.dtype()) - largest);
    // No rounding takes a difference above 0, nor the sum below the largest term's 1.
    exponentials.push_back(
        through([](double x) { return portable_exp(std::min(x, 0.0)); }, results.back(), 4));
  }
  const Bounded logarithm =
      through([](double x) { return portable_log(std::max(x, 1.0)); }, sum_of(exponentials), 4, 2);
  for (int64_t c = 0; c < lane.classes; ++c) {
    const bool disputed = largest == HUGE_VAL && !has_nan && scores.real(lane.at(c)) != largest;
    results[c] = disputed ? left_open(results[c] - logarithm) : results[c] - logarithm;
  }
  return results;
}

void softmax_cross_entropy(const NodeView& node, const Emit& emit) {
  emit_losses(node, emit, [&](const ClassLane& lane, std::optional<int64_t> label) {
    const std::vector<Bounded> all = log_probabilities(node.data(0), lane);
    for (int64_t c = 0; c < lane.classes; ++c) {
      emit(1, lane.at(c), all[c]);
    }
    return label ? all[*label] : Bounded();
  });
}

const bool registered = float_kernels().add({
    {"NegativeLogLikelihoodLoss", bounded_kernel(negative_log_likelihood)},
    {"SoftmaxCrossEntropyLoss", bounded_kernel(softmax_cross_entropy)},
});

}  // namespace
}  // namespace opsweep

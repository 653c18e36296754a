// The standard fixes no generator, so a device's draws are judged by their distribution. Each is
// mapped through its distribution function, and the results must look uniform and independent.

#include "core/random.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/digest.h"
#include "core/float_format.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/float/portable_math.h"

namespace opsweep {
namespace {

/// Without a seed, the output's name keeps two nodes from drawing the same numbers.
Random generator_of(const NodeView& node) {
  return Random(node.has("seed") ? std::bit_cast<uint64_t>(node.real("seed"))
                                 : hash_of(node.node().outputs[0]));
}

/// Marsaglia's polar method.
double standard_normal(Random& random) {
  while (true) {
    const double x = random.real(-1, 1);
    const double y = random.real(-1, 1);
    if (const double s = x * x + y * y; 0 < s && s < 1) {
      return x * std::sqrt(-2 * portable_log(s) / s);
    }
  }
}

/// Sets each element, in order, to `draw(generator, index)`.
template <class Draw>
void fill(const NodeView& node, Tensor& output, const Draw& draw) {
  Random random = generator_of(node);
  for (int64_t i = 0; i < output.size(); ++i) {
    output.set_real(i, draw(random, i));
  }
}

void uniform(const NodeView& node, Outputs out) {
  fill(node, out[0], [low = node.real("low"), high = node.real("high")](Random& random, int64_t) {
    return random.real(low, high);
  });
}

void normal(const NodeView& node, Outputs out) {
  fill(node, out[0],
       [mean = node.real("mean"), scale = node.real("scale")](Random& random, int64_t) {
         return mean + scale * standard_normal(random);
       });
}

void bernoulli(const NodeView& node, Outputs out) {
  const Tensor& chances = node.data(0);
  fill(node, out[0],
       [&](Random& random, int64_t i) { return random.chance(chances.real(i)) ? 1 : 0; });
}

/// For each row of logits, the chance of each class or an earlier one.
std::vector<double> cumulative_chances(const NodeView& node) {
  std::vector<double> chances = node.data(0).reals();
  const int64_t classes = node.shape(0)[1];
  for (size_t first = 0; first < chances.size(); first += classes) {
    const std::span row(&chances[first], classes);
    const double largest = std::ranges::max(row);
    double sum = 0;
    for (double& value : row) {
      value = sum += portable_exp(value - largest);
    }
    for (double& value : row) {
      value /= sum;
    }
  }
  return chances;
}

void multinomial(const NodeView& node, Outputs out) {
  const std::vector<double> chances = cumulative_chances(node);
  const int64_t classes = node.shape(0)[1];
  fill(node, out[0], [&](Random& random, int64_t i) {
    const double* row = &chances[i / out[0].shape()[1] * classes];
    return static_cast<double>(std::upper_bound(row, row + classes - 1, random.real(0, 1)) - row);
  });
}

/// The chances of a smaller draw, and of one no larger.
struct Quantiles {
  double below;
  double up_to;
};

/// Gives nothing for a value that cannot be drawn.
using Distribution = std::function<std::optional<Quantiles>(int64_t index, double value)>;

/// Each test below rejects a correct generator with a chance of under 10^-9: ln(2 / 10^-9).
constexpr double log_odds = 21.42;

/// `slack` is how far the rounding of a draw may shift its quantile.
std::optional<std::string> test_uniformity(std::vector<double> quantiles, double slack) {
  const auto count = static_cast<double>(quantiles.size());
  double products = 0;
  for (size_t i = 1; i < quantiles.size(); ++i) {
    products += (quantiles[i - 1] - 0.5) * (quantiles[i] - 0.5);
  }
  std::ranges::sort(quantiles);
  double distance = 0;
  for (size_t i = 0; i < quantiles.size(); ++i) {
    const double passed = static_cast<double>(i) / count;
    distance = std::max({distance, quantiles[i] - passed, passed + 1 / count - quantiles[i]});
  }
  // The Dvoretzky–Kiefer–Wolfowitz inequality.
  const double bound = std::sqrt(log_odds / (2 * count)) + slack;
  if (distance > bound) {
    return fmt::format("the distribution of {} draws is off by {:.3f} (bound {:.3f})", count,
                       distance, bound);
  }
  // Azuma's inequality, for terms within ±1/4, gives half that bound.
  if (std::abs(products) / count > bound / 2) {
    return fmt::format("neighbouring draws have a correlation of {:.2f}", 12 * products / count);
  }
  return std::nullopt;
}

Objection drawn_from(Distribution distribution, double slack = 0) {
  return [distribution = std::move(distribution),
          slack](const Tensor& actual) -> std::optional<std::string> {
    Random random(0);
    std::vector<double> quantiles;
    double chance_of_repeats = 1;
    bool all_alike = true;
    for (int64_t i = 0; i < actual.size(); ++i) {
      const std::optional<Quantiles> range = distribution(i, actual.real(i));
      if (!range) {
        return fmt::format("the draw at [{}] is {}, which is out of range",
                           fmt::join(unravel(i, actual.shape()), ", "), actual.real(i));
      }
      // A point within the step of a discrete draw is uniform too.
      quantiles.push_back(random.real(range->below, range->up_to));
      all_alike = all_alike && actual.real(i) == actual.real(0);
      // A generator may have fewer bits than the type, though no fewer than bfloat16's eight.
      chance_of_repeats *= i == 0 ? 1 : std::max(range->up_to - range->below, 0x1p-8);
    }
    if (all_alike && chance_of_repeats < std::exp(-log_odds)) {
      return fmt::format("all {} draws are {}", actual.size(), actual.real(0));
    }
    return quantiles.empty() ? std::nullopt : test_uniformity(std::move(quantiles), slack);
  };
}

/// `cumulative` is the distribution function of draws between `least` and `most`.
template <class Cumulative>
Objection continuous(const NodeView& node, double least, double most, Cumulative cumulative) {
  const FloatFormat format = format_of(node.output().dtype);
  const double middle = (least + most) / 2;
  const double step = format.ulp(std::max(std::abs(least), std::abs(most)));
  const auto distribution = [=](int64_t, double value) -> std::optional<Quantiles> {
    const double half = format.ulp(value) / 2;
    if (!(least <= value + half && value - half <= most)) {
      return std::nullopt;
    }
    return Quantiles{cumulative(value - half), cumulative(value + half)};
  };
  return drawn_from(distribution, cumulative(middle + step / 2) - cumulative(middle));
}

Objection uniform_objection(const NodeView& node, size_t /*output*/) {
  const double low = node.real("low");
  const double high = node.real("high");
  return continuous(node, low, high,
                    [=](double x) { return std::clamp((x - low) / (high - low), 0.0, 1.0); });
}

Objection normal_objection(const NodeView& node, size_t /*output*/) {
  const double mean = node.real("mean");
  const double scale = std::abs(node.real("scale"));
  // One draw in 10^18 lies further out.
  const double reach = 9 * scale;
  return continuous(node, mean - reach, mean + reach, [=](double x) {
    return std::erfc((mean - x) / (scale * std::numbers::sqrt2)) / 2;
  });
}

Objection bernoulli_objection(const NodeView& node, size_t /*output*/) {
  return drawn_from([chances = node.data(0)](int64_t i, double value) -> std::optional<Quantiles> {
    const double of_zero = 1 - chances.real(i);
    if (value == 0 && of_zero > 0) {
      return Quantiles{0, of_zero};
    }
    return value == 1 && chances.real(i) > 0 ? std::optional(Quantiles{of_zero, 1}) : std::nullopt;
  });
}

Objection multinomial_objection(const NodeView& node, size_t /*output*/) {
  return drawn_from(
      [chances = cumulative_chances(node), classes = node.shape(0)[1],
       samples = node.output().shape[1]](int64_t i, double value) -> std::optional<Quantiles> {
        if (value < 0 || value >= static_cast<double>(classes)) {
          return std::nullopt;
        }
        const int64_t at = i / samples * classes + static_cast<int64_t>(value);
        return Quantiles{value == 0 ? 0 : chances[at - 1], chances[at]};
      });
}

const bool registered = float_kernels().add({
    {"RandomUniform", {.run = uniform, .objection = uniform_objection}},
    {"RandomUniformLike", {.run = uniform, .objection = uniform_objection}},
    {"RandomNormal", {.run = normal, .objection = normal_objection}},
    {"RandomNormalLike", {.run = normal, .objection = normal_objection}},
    {"Bernoulli", {.run = bernoulli, .objection = bernoulli_objection}},
    {"Multinomial", {.run = multinomial, .objection = multinomial_objection}},
});

}  // namespace
}  // namespace opsweep

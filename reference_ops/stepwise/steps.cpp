#include "reference_ops/stepwise/steps.h"

#include "reference_ops/float/correct_rounding.h"
#include "reference_ops/float/numbers.h"

namespace opsweep::stepwise {
namespace {

using std::exp, std::tanh;

template <class Formula>
float nearest_float(const Formula& formula, double x) {
  return static_cast<float>(correctly_rounded<Conditioning::good>(DType::float32, formula, x));
}

}  // namespace

float rounded_exp(float x) {
  return nearest_float([](const auto& value) { return exp(value); }, x);
}

float rounded_tanh(float x) {
  return nearest_float([](const auto& value) { return tanh(value); }, x);
}

void take_softmax(std::span<float> row) {
  float largest = -INFINITY;
  for (const float value : row) {
    largest = maximum(largest, value);
  }
  float sum = 0;
  for (float& value : row) {
    value = rounded_exp(value - largest);
    sum += value;
  }
  for (float& value : row) {
    value /= sum;
  }
}

}  // namespace opsweep::stepwise

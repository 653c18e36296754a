// Operators whose extremes lie at a few known points of their inputs' ranges. The node's own kernel
// is run at each of those.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <set>

#include "conformance/verdicts/propagation/step.h"
#include "core/float_format.h"

namespace opsweep {
namespace {

using OperatorNames = std::set<std::string>;

/// Between the points that turning_points gives, each is monotonic in each input.
const OperatorNames piecewise_monotonic{"Abs",         "Acos",
                                        "Acosh",       "And",
                                        "Asin",        "Asinh",
                                        "Atan",        "Atanh",
                                        "Cast",        "CastLike",
                                        "Ceil",        "Celu",
                                        "Cosh",        "DequantizeLinear",
                                        "Div",         "Elu",
                                        "Erf",         "Exp",
                                        "Floor",       "Gelu",
                                        "Greater",     "GreaterOrEqual",
                                        "HardSigmoid", "HardSwish",
                                        "IsInf",       "IsNaN",
                                        "LeakyRelu",   "Less",
                                        "LessOrEqual", "Log",
                                        "Mish",        "Mul",
                                        "Neg",         "Not",
                                        "Or",          "PRelu",
                                        "Pow",         "QuantizeLinear",
                                        "Reciprocal",  "Round",
                                        "Selu",        "Shrink",
                                        "Sigmoid",     "Sign",
                                        "Sinh",        "Softplus",
                                        "Softsign",    "Sqrt",
                                        "Sub",         "Swish",
                                        "Tanh",        "ThresholdedRelu",
                                        "Where",       "Xor",
                                        "opsweep.Silu"};

/// Their turning points differ from element to element.
const OperatorNames irregular{"Sin", "Cos", "Tan", "Equal", "Mod"};

/// Each result reads one index.
const OperatorNames look_ups{"Gather", "GatherElements", "OneHot"};

const OperatorNames rising{"Add",
                           "AveragePool",
                           "Clip",
                           "CumSum",
                           "GlobalAveragePool",
                           "GlobalMaxPool",
                           "Max",
                           "MaxPool",
                           "Mean",
                           "Min",
                           "ReduceLogSum",
                           "ReduceLogSumExp",
                           "ReduceMax",
                           "ReduceMean",
                           "ReduceMin",
                           "ReduceSum",
                           "Relu",
                           "Sum",
                           "TopK"};

/// They rise with their first input, unless they are cubic. Their others are coordinates.
const OperatorNames blends{"GridSample", "MaxRoiPool", "Resize", "RoiAlign", "Upsample"};

const OperatorNames rising_in_magnitude{"GlobalLpPool", "LpPool", "ReduceL1", "ReduceL2",
                                        "ReduceSumSquare"};

/// Where a function has an extreme, a jump or a pole. A jump or a pole has a point on each side.
std::vector<double> turning_points(const Step& step) {
  constexpr double tiny = std::numeric_limits<double>::denorm_min();
  // Where the derivatives vanish, to more digits than the flat values around them need.
  constexpr double least_of_silu = -1.2784645427610738;
  constexpr double least_of_mish = -1.1924312145154952;
  constexpr double least_of_gelu = -0.7517915246935645;
  constexpr double least_of_tanh_gelu = -0.7524614220710163;
  static const std::map<std::string, std::vector<double>> fixed{
      {"Abs", {0}},
      {"Cast", {0}},
      {"CastLike", {0}},
      {"Cosh", {0}},
      {"Elu", {0}},
      {"LeakyRelu", {0}},
      {"Mul", {0}},
      {"PRelu", {0}},
      {"Selu", {0}},
      {"Div", {-tiny, tiny}},
      {"Pow", {-tiny, tiny}},
      {"Reciprocal", {-tiny, tiny}},
      {"Gelu", {least_of_gelu, least_of_tanh_gelu}},
      {"HardSwish", {-1.5}},
      {"Mish", {least_of_mish}},
      {"opsweep.Silu", {least_of_silu}}};
  const auto around = [&](double jump) {
    const DType type = step.node.input(0).dtype;
    const double gap = is_float(type) ? format_of(type).ulp(jump) : 1;
    return std::vector{jump - gap, jump, jump + gap};
  };
  if (step.op() == "Swish") {
    return {least_of_silu / step.node.real("alpha")};
  }
  if (step.op() == "ThresholdedRelu") {
    return around(step.node.real("alpha"));
  }
  if (step.op() == "Shrink") {
    std::vector<double> points = around(step.node.real("lambd"));
    std::ranges::copy(around(-step.node.real("lambd")), std::back_inserter(points));
    return points;
  }
  const auto found = fixed.find(step.op());
  return found == fixed.end() ? std::vector<double>() : found->second;
}

bool has_inside(const Range& range, double point) {
  for (int64_t i = 0; i < range.low.size(); ++i) {
    if (range.low.real(i) < point && point < range.high.real(i)) {
      return true;
    }
  }
  return false;
}

/// The values with NaN for each open element; nothing if there is none.
std::optional<Tensor> with_open_as_nan(const Range& range, const Tensor& values) {
  std::optional<Tensor> marked;
  for (int64_t i = 0; i < values.size(); ++i) {
    if (range.low.real(i) == -HUGE_VAL && range.high.real(i) == HUGE_VAL) {
      if (!marked) {
        marked = Tensor::of_bytes(values.type(), values.chars());
      }
      marked->set_real(i, NAN);
    }
  }
  return marked;
}

/// Every index in the range, a layer at a time.
std::vector<Tensor> indices_in(const Step& step, const Range& range) {
  constexpr int most_layers = 16;
  std::vector<Tensor> layers{range.low};
  while (layers.back().chars() != range.high.chars()) {
    step.node.require(layers.size() < most_layers, "may read any element");
    Tensor next(range.low.type());
    for (int64_t i = 0; i < next.size(); ++i) {
      next.set_real(i, std::min(layers.back().real(i) + 1, range.high.real(i)));
    }
    layers.push_back(std::move(next));
  }
  return layers;
}

std::vector<Tensor> points_of(const Step& step, size_t input) {
  const Range& range = *step.range(input);
  if (look_ups.contains(step.op()) && input == (step.op() == "OneHot" ? 0 : 1)) {
    return indices_in(step, range);
  }
  std::vector<Tensor> points{range.low, range.high};
  for (const double point : turning_points(step)) {
    if (has_inside(range, point)) {
      points.push_back(range.towards(point));
    }
  }
  if (std::optional<Tensor> marked = with_open_as_nan(range, step.node.data(input))) {
    points.push_back(std::move(*marked));
  }
  return points;
}

/// Each combination of the inputs' points. A value that is read twice is the same both times.
std::vector<Sample> corners_of(const Step& step) {
  std::vector<Sample> corners(1);
  for (const size_t input : step.inexact_inputs()) {
    const std::string& name = step.node.node().inputs[input];
    if (corners[0].contains(name)) {
      continue;
    }
    std::vector<Sample> longer;
    for (const Tensor& point : points_of(step, input)) {
      for (const Sample& corner : corners) {
        longer.emplace_back(corner).emplace(name, point);
      }
    }
    corners = std::move(longer);
  }
  return corners;
}

Span span_over(const Step& step, const std::vector<Sample>& samples) {
  Span span = step.span_at({});
  for (const Sample& sample : samples) {
    span.cover(step.span_at(sample));
  }
  return span;
}

/// The span of another operator on the same inputs.
Span span_as(const std::string& op, const Step& step, const std::vector<Sample>& samples) {
  std::optional<Span> span;
  for (const Sample& sample : samples) {
    Graph graph = step.with(sample);
    graph.nodes[0].op = op;
    graph.nodes[0].attributes.erase("fmod");
    const Span own = Span::around(evaluate_isolated(graph));
    if (span) {
      span->cover(own);
    } else {
      span = own;
    }
  }
  return span.value();
}

void cover_waves(const Step& step, Span& span) {
  using std::numbers::pi;
  const Range& range = *step.range(0);
  const double crest = step.op() == "Cos" ? 0 : pi / 2;
  const Tensor ones = Tensor::of_reals(step.expected().dtype(), step.expected().shape(),
                                       std::vector(span.size(), 1.0));
  const Span peaks = Span::around(ones, step.own_error(step.node, 0, ones));
  for (int64_t i = 0; i < span.size(); ++i) {
    const auto passes = [&](double phase) {
      return std::ceil((range.low.real(i) - phase) / (2 * pi)) <
             (range.high.real(i) - phase) / (2 * pi);
    };
    for (const int sign : {1, -1}) {
      if (!passes(sign > 0 ? crest : crest + pi)) {
        continue;
      }
      if (step.op() == "Tan") {
        span.open(i);
      } else {
        span.cover(i, sign * peaks.high[i], sign * peaks.high[i]);
      }
    }
  }
}

/// What the corners miss: operands that cross each other, and remainders that wrap.
void cover_crossings(const Step& step, const std::vector<Sample>& corners, Span& span) {
  const bool is_equal = step.op() == "Equal";
  const Span other = span_as(is_equal ? "Less" : "Div", step, corners);
  const bool is_whole = !is_float(step.expected().dtype());
  for (int64_t i = 0; i < span.size(); ++i) {
    // A rounded quotient that is whole may stand for one just short of that.
    const bool wraps =
        !is_whole && other.low[i] < other.high[i] && std::ceil(other.low[i]) <= other.high[i];
    if (wraps || std::floor(other.low[i]) != std::floor(other.high[i]) ||
        (is_whole && span.low[i] != span.high[i])) {
      span.open(i);
    }
  }
}

bool has_word(const Step& step, std::string_view attribute, const OperatorNames& words) {
  return step.node.find(attribute) != nullptr && words.contains(step.node.text(attribute));
}

bool rises(const Step& step) {
  const std::vector<size_t> inexact = step.inexact_inputs();
  if (blends.contains(step.op())) {
    return inexact == std::vector<size_t>{0} && !has_word(step, "mode", {"cubic", "bicubic"});
  }
  const auto is_index = [&](size_t i) {
    return step.node.op().operand(i).kind == OperandKind::parameter &&
           !is_float(step.node.input(i).dtype);
  };
  if (std::ranges::any_of(inexact, is_index)) {
    return false;
  }
  return step.node.op().effect == Effect::moves ? !has_word(step, "reduction", {"mul"})
                                                : rising.contains(step.op()) && step.output == 0;
}

}  // namespace

std::optional<Span> span_of_elementwise(const Step& step) {
  const bool is_irregular = irregular.contains(step.op());
  if (!is_irregular && !piecewise_monotonic.contains(step.op()) && !look_ups.contains(step.op())) {
    return std::nullopt;
  }
  const std::vector<Sample> corners = corners_of(step);
  Span span = span_over(step, corners);
  if (is_irregular && step.node.input_count() == 1) {
    cover_waves(step, span);
  } else if (is_irregular && step.node.input(0).dtype != DType::boolean) {
    cover_crossings(step, corners, span);
  }
  return span;
}

std::optional<Span> span_of_monotonic(const Step& step) {
  const bool by_magnitude = rising_in_magnitude.contains(step.op());
  if (by_magnitude ? step.range(1) != nullptr : !rises(step)) {
    return std::nullopt;
  }
  std::vector<Sample> samples(3);
  for (const size_t input : step.inexact_inputs()) {
    const std::string& name = step.node.node().inputs[input];
    const Range& range = *step.range(input);
    samples[0].emplace(name, by_magnitude ? range.towards(0) : range.low);
    samples[1].emplace(name, by_magnitude ? range.outermost() : range.high);
    if (std::optional<Tensor> marked = with_open_as_nan(range, step.node.data(input))) {
      samples[2].emplace(name, std::move(*marked));
    }
  }
  std::erase_if(samples, [](const Sample& sample) { return sample.empty(); });
  return span_over(step, samples);
}

}  // namespace opsweep

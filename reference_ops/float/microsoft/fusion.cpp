#include "reference_ops/float/microsoft/fusion.h"

#include <algorithm>
#include <cmath>

#include "core/float_format.h"
#include "core/ops/composite.h"
#include "reference_ops/float/bounded.h"
#include "reference_ops/float/portable_math.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep::microsoft {
namespace {

/// The node's parts, not yet run, with every float input and output in binary64.
Graph wide_parts(const NodeView& node) {
  Graph graph = isolated(node);
  graph.opset = 17;  // the first where a LayerNormalization is one part
  for (auto& [name, value] : graph.values) {
    value.constant = true;
    if (types::all.contains(value.type.dtype) && is_float(value.type.dtype)) {
      value.type.dtype = DType::float64;
      value.data = Tensor::of_reals(DType::float64, value.type.shape, value.data.value().reals());
    }
  }
  for (size_t i = 0; i < node.output_count(); ++i) {
    if (node.has_output(i)) {
      const DType type = node.output(i).real_dtype();
      graph.values[node.node().outputs[i]].type = {is_float(type) ? DType::float64 : type,
                                                   node.output(i).shape};
    }
  }
  return parts_of({graph, graph.nodes[0]});
}

void run_fused(const NodeView& node, Outputs out) {
  Graph parts = wide_parts(node);
  for (const Node& part : parts.nodes) {
    evaluate_node(parts, part);
  }
  for (size_t i = 0; i < out.size(); ++i) {
    if (node.has_output(i)) {
      out[i].set_reals(parts.value(node.node().outputs[i]).data.value().reals());
    }
  }
}

/// The two measures of a Bounded, for a whole tensor. An infinite error leaves the element open.
struct Errors {
  explicit Errors(const Shape& shape)
      : worst(TensorType{DType::float64, shape}), likely_squared(worst.type()) {}

  Tensor worst;
  Tensor likely_squared;
};

bool is_open(const Bounded& x) { return !std::isfinite(x.error); }

Bounded opened(const Bounded& x) { return {x.value, x.type, INFINITY, INFINITY}; }

/// One value of an evaluated graph, with its errors if it has any.
struct Tracked {
  const Tensor& values;
  const Errors* errors;
  DType type;

  Bounded operator[](int64_t i) const {
    return errors == nullptr ? Bounded(values.real(i), type)
                             : Bounded(values.real(i), type, errors->worst.data<double>()[i],
                                       errors->likely_squared.data<double>()[i]);
  }

  std::vector<Bounded> lane(int64_t number, int64_t length) const {
    std::vector<Bounded> elements(length);
    for (int64_t i = 0; i < length; ++i) {
      elements[i] = (*this)[number * length + i];
    }
    return elements;
  }

  /// A tensor of one measure of each element.
  Tensor measured(double (*measure)(const Bounded&)) const {
    Tensor result(TensorType{DType::float64, values.shape()});
    for (int64_t i = 0; i < result.size(); ++i) {
      result.data<double>()[i] = measure((*this)[i]);
    }
    return result;
  }
};

double worst_of(const Bounded& x) { return x.error; }
double likely_of(const Bounded& x) { return std::fmin(x.error, std::sqrt(x.likely_squared)); }
double likely_squared_of(const Bounded& x) { return x.likely_squared; }

Tensor matrix_product(const Tensor& a, const Tensor& b) {
  Graph graph{.opset = 13, .nodes = {{"product", "MatMul", {"a", "b"}, {"y"}}}, .outputs = {"y"}};
  graph.values["a"] = {a.type(), true, a};
  graph.values["b"] = {b.type(), true, b};
  return evaluate_isolated(graph);
}

/// The largest (direction +1) or least (−1) share that each score can get, when it errs that way
/// and all the others the other way.
std::vector<double> extreme_shares(const std::vector<Bounded>& scores,
                                   double (*error_of)(const Bounded&), int direction) {
  double top = -HUGE_VAL;
  for (const Bounded& x : scores) {
    top = std::max(top, x.value - direction * error_of(x));
  }
  double sum = 0;
  for (const Bounded& x : scores) {
    sum += portable_exp(x.value - direction * error_of(x) - top);
  }
  std::vector<double> shares;
  shares.reserve(scores.size());
  for (const Bounded& x : scores) {
    shares.push_back(std::min(portable_exp(x.value + direction * error_of(x) - top) / sum, 1.0));
  }
  return shares;
}

/// Runs a node's parts, and follows their errors.
class RunningBound {
 public:
  RunningBound(const NodeView& node, Latitude latitude)
      : graph_(wide_parts(node)),
        latitude_(std::move(latitude)),
        largest_(format_of(latitude_.range).largest()) {
    round_constants();
    for (size_t i = 0; i < latitude_.input_errors.size(); ++i) {
      const double error = latitude_.input_errors[i];
      const auto at = static_cast<int64_t>(i);
      store(errors_of(node.node().inputs[0]), at, {0, latitude_.rounding, error, error * error});
    }
    for (const Node& part : graph_.nodes) {
      evaluate_node(graph_, part);
      if (const NodeView view(graph_, part); has_float_output(view)) {
        follow(view);
      }
    }
  }

  Tracked tracked(const std::string& name) const {
    const auto errors = errors_.find(name);
    return {graph_.value(name).data.value(), errors == errors_.end() ? nullptr : &errors->second,
            latitude_.rounding};
  }

 private:
  static bool has_float_output(const NodeView& part) {
    return std::ranges::any_of(part.node().outputs, [&](const std::string& name) {
      return is_float(part.graph().value(name).type.dtype);
    });
  }

  Tracked input(const NodeView& part, size_t i) const { return tracked(part.node().inputs[i]); }

  Errors& errors_of(const std::string& name) {
    return errors_.try_emplace(name, graph_.value(name).type.shape).first->second;
  }

  Errors& output(const NodeView& part, size_t i = 0) { return errors_of(part.node().outputs[i]); }

  void store(Errors& errors, int64_t i, const Bounded& x) const {
    const bool open = is_open(x) || (std::isfinite(x.value) && std::abs(x.value) > largest_);
    errors.worst.data<double>()[i] = open ? HUGE_VAL : x.error;
    errors.likely_squared.data<double>()[i] = open ? HUGE_VAL : x.likely_squared;
  }

  /// Charges a rounding for each value that the device cannot hold. Those beyond its range stand
  /// for an infinity.
  void round_values(const std::string& name) {
    const Tensor& values = graph_.value(name).data.value();
    for (int64_t i = 0; i < values.size(); ++i) {
      const double value = values.real(i);
      if (std::abs(value) <= largest_ && round_to(latitude_.rounding, value) != value) {
        store(errors_of(name), i, Bounded(value, latitude_.rounding).rounded(1, value));
      }
    }
  }

  void round_constants() {
    for (const auto& [name, value] : graph_.values) {
      if (value.data && is_float(value.type.dtype)) {
        round_values(name);
      }
    }
  }

  void follow(const NodeView& part) {
    using Rule = void (RunningBound::*)(const NodeView&);
    static const std::map<std::string, Rule> rules{
        {"Add", &RunningBound::follow_sum},
        {"Cast", &RunningBound::follow_cast},
        {"Div", &RunningBound::follow_quotient},
        {"DynamicQuantizeLinear", &RunningBound::follow_own_tolerance},
        {"LayerNormalization", &RunningBound::follow_layer_norm},
        {"MatMul", &RunningBound::follow_matmul},
        {"Mul", &RunningBound::follow_product},
        {"ReduceMean", &RunningBound::follow_mean},
        {"Softmax", &RunningBound::follow_softmax},
        {"Sqrt", &RunningBound::follow_root},
        {"Sub", &RunningBound::follow_difference},
        {"Tanh", &RunningBound::follow_tanh},
        {"Where", &RunningBound::follow_choice}};
    if (const auto rule = rules.find(part.node().op); rule != rules.end()) {
      (this->*rule->second)(part);
    } else if (part.op().effect == Effect::moves) {
      follow_move(part);
    } else {
      throw Error("no running bound goes through {}", part.node().op);
    }
  }

  /// A NaN that comes of an infinity is open, since another order of steps may avoid it.
  template <class Formula>
  void follow_pairs(const NodeView& part, Formula formula) {
    const Tracked left = input(part, 0);
    const Tracked right = input(part, 1);
    Errors& errors = output(part);
    StridedWalk left_walk = broadcast_walk(part.shape(0), part.output().shape);
    StridedWalk right_walk = broadcast_walk(part.shape(1), part.output().shape);
    for (int64_t i = 0; i < errors.worst.size(); ++i) {
      const Bounded a = left[left_walk.next()];
      const Bounded b = right[right_walk.next()];
      const Bounded result = formula(a, b);
      const bool new_nan = std::isnan(result.value) && !std::isnan(a.value) && !std::isnan(b.value);
      store(errors, i, is_open(a) || is_open(b) || new_nan ? opened(result) : result);
    }
  }

  /// A chain of additions may be taken in any order, so what cancels is charged a rounding too.
  void follow_sum(const NodeView& part) {
    follow_pairs(part, [](const Bounded& a, const Bounded& b) {
      const Bounded sum = a + b;
      return sum.rounded(1, std::abs(a.value) + std::abs(b.value) - std::abs(sum.value));
    });
  }

  void follow_difference(const NodeView& part) { follow_pairs(part, std::minus()); }
  void follow_product(const NodeView& part) { follow_pairs(part, std::multiplies()); }
  void follow_quotient(const NodeView& part) { follow_pairs(part, std::divides()); }

  void follow_function(const NodeView& part, Bounded (*function)(const Bounded&)) {
    const Tracked values = input(part, 0);
    Errors& errors = output(part);
    for (int64_t i = 0; i < errors.worst.size(); ++i) {
      store(errors, i, is_open(values[i]) ? values[i] : function(values[i]));
    }
  }

  void follow_root(const NodeView& part) { follow_function(part, square_root); }

  void follow_tanh(const NodeView& part) {
    follow_function(part, [](const Bounded& x) { return through(portable_tanh, x, 4, 2); });
  }

  void follow_cast(const NodeView& part) {
    if (const Errors* errors = input(part, 0).errors) {
      errors_.emplace(part.node().outputs[0], *errors);
    } else {
      round_values(part.node().outputs[0]);
    }
  }

  /// For a part whose inputs are exact.
  void follow_own_tolerance(const NodeView& part) {
    for (size_t i = 0; i < part.output_count(); ++i) {
      const Tensor& result = tracked(part.node().outputs[i]).values;
      if (is_float(result.dtype())) {
        const std::vector<double> bounds = float_kernel(part).output_tolerance(part, i, result);
        for (int64_t j = 0; j < result.size(); ++j) {
          store(output(part, i), j, {0, latitude_.rounding, bounds[j], bounds[j] * bounds[j]});
        }
      }
    }
  }

  /// The errors are moved as the values are.
  void follow_move(const NodeView& part) {
    if (std::ranges::none_of(part.node().inputs, [&](auto& in) { return errors_.contains(in); })) {
      return;
    }
    const auto moved = [&](double (*measure)(const Bounded&)) {
      Graph graph = isolated(part);
      for (auto& [name, value] : graph.values) {
        if (is_float(value.type.dtype)) {
          value.data = tracked(name).measured(measure);
        }
      }
      return evaluate_isolated(graph);
    };
    Errors& errors = output(part);
    errors.worst = moved(worst_of);
    errors.likely_squared = moved(likely_squared_of);
  }

  /// A device may mask by arithmetic, and then what is masked counts if it is not finite.
  void follow_choice(const NodeView& part) {
    const Shape& shape = part.output().shape;
    const Tracked kept = input(part, 1);
    const Tracked filling = input(part, 2);
    Errors& errors = output(part);
    StridedWalk condition = broadcast_walk(part.shape(0), shape);
    StridedWalk kept_walk = broadcast_walk(part.shape(1), shape);
    StridedWalk filling_walk = broadcast_walk(part.shape(2), shape);
    const Tensor& conditions = part.data(0);
    for (int64_t i = 0; i < errors.worst.size(); ++i) {
      const Bounded x = kept[kept_walk.next()];
      const Bounded fill = filling[filling_walk.next()];
      if (conditions.integer(condition.next()) != 0) {
        store(errors, i, x);
      } else if (is_open(x) || !std::isfinite(x.value)) {
        store(errors, i, opened(fill));
      } else {
        store(errors, i, {0, fill.type, fill.error, fill.likely_squared});
      }
    }
  }

  void follow_matmul(const NodeView& part) {
    using Measure = double (*)(const Bounded&);
    const Tracked a = input(part, 0);
    const Tracked b = input(part, 1);
    const auto product = [&](Measure left, Measure right) {
      return matrix_product(a.measured(left), b.measured(right));
    };
    const Measure finite = [](auto& x) { return std::isfinite(x.value) ? std::abs(x.value) : 0; };
    const Measure square = [](auto& x) { return x.value * x.value; };
    const Tensor magnitudes = product(finite, finite);
    const Tensor squares = product(square, square);
    std::vector<std::pair<Tensor, Tensor>> inherited;
    if (a.errors != nullptr) {
      inherited.emplace_back(
          product(worst_of, [](auto& x) { return std::abs(x.value) + x.error; }),
          product(likely_squared_of, [](auto& x) { return x.value * x.value + x.likely_squared; }));
    }
    if (b.errors != nullptr) {
      inherited.emplace_back(product([](auto& x) { return std::abs(x.value); }, worst_of),
                             product(square, likely_squared_of));
    }
    const int64_t count = part.shape(0).back();
    const double underflow = static_cast<double>(count) * format_of(a.type).ulp(0);
    const Tensor& sums = tracked(part.node().outputs[0]).values;
    Errors& errors = output(part);
    for (int64_t i = 0; i < sums.size(); ++i) {
      Bounded sum(sums.real(i), a.type, underflow, underflow * underflow);
      for (const auto& [worst, likely_squared] : inherited) {
        sum.error += worst.real(i);
        sum.likely_squared += likely_squared.real(i);
      }
      const Terms terms{static_cast<double>(count), sum.value, squares.real(i)};
      const bool open = is_open(sum) || magnitudes.real(i) > largest_;
      store(errors, i, open ? opened(sum) : sum.summed(count, magnitudes.real(i), terms));
    }
  }

  /// It is open if a term is, or if the sum may overflow.
  Bounded mean_of(const std::vector<Bounded>& terms) const {
    const Bounded sum = sum_of(terms);
    const bool open = std::ranges::any_of(terms, is_open) ||
                      (std::isfinite(sum.value) && std::abs(sum.value) > largest_);
    const Bounded mean = sum / static_cast<double>(terms.size());
    return open ? opened(mean) : mean;
  }

  /// Over the last axes.
  void follow_mean(const NodeView& part) {
    Errors& errors = output(part);
    const int64_t lanes = errors.worst.size();
    for (int64_t lane = 0; lane < lanes; ++lane) {
      store(errors, lane, mean_of(input(part, 0).lane(lane, part.input(0).elements() / lanes)));
    }
  }

  /// The variance has the error of E[x²] − E[x]², and each result that of x·f + (b − mean·f).
  void follow_layer_norm(const NodeView& part) {
    const Shape& shape = part.shape(0);
    const int64_t length = element_count(shape, part.axis(), shape.size());
    const bool has_bias = part.has_input(2);
    const Tracked scales = input(part, 1);
    const Tracked biases = input(part, has_bias ? 2 : 1);
    StridedWalk scale_walk = broadcast_walk(scales.values.shape(), shape);
    StridedWalk bias_walk = broadcast_walk(biases.values.shape(), shape);
    Errors& errors = output(part);
    for (int64_t lane = 0; lane * length < errors.worst.size(); ++lane) {
      const std::vector<Bounded> values = input(part, 0).lane(lane, length);
      const Bounded mean = mean_of(values);
      std::vector<Bounded> squares;
      double deviations = 0;
      for (const Bounded& x : values) {
        squares.push_back(x * x);
        deviations += (x.value - mean.value) * (x.value - mean.value);
      }
      Bounded variance = mean_of(squares) - mean * mean;
      variance.value = deviations / static_cast<double>(length);
      const Bounded inverse = 1 / square_root(variance + part.real("epsilon"));
      const bool open = is_open(mean) || is_open(variance) || is_open(inverse);
      for (size_t i = 1; i < part.output_count(); ++i) {
        const Bounded& statistic = i == 1 ? mean : inverse;
        store(output(part, i), lane,
              open || std::isinf(mean.value) ? opened(statistic) : statistic);
      }
      for (int64_t i = 0; i < length; ++i) {
        const Bounded factor = inverse * scales[scale_walk.next()];
        const Bounded bias = has_bias ? biases[bias_walk.next()] : Bounded();
        const double magnitude =
            (std::abs(values[i].value) + std::abs(mean.value)) * std::abs(factor.value);
        const Bounded result =
            ((values[i] - mean) * factor + bias).rounded(2, magnitude + std::abs(bias.value));
        store(errors, lane * length + i, open ? opened(result) : result);
      }
    }
  }

  /// Along the last axis. A share has Softmax's own bound, beside what its scores' errors do.
  void follow_softmax(const NodeView& part) {
    const int64_t length = part.shape(0).back();
    const Tensor& shares = tracked(part.node().outputs[0]).values;
    const std::vector<double> own = float_kernel(part).tolerance(
        part, Tensor::of_reals(latitude_.rounding, shares.shape(), shares.reals()));
    Errors& errors = output(part);
    for (int64_t lane = 0; lane * length < shares.size(); ++lane) {
      const std::vector<Bounded> scores = input(part, 0).lane(lane, length);
      const auto reach = [&](double (*error_of)(const Bounded&)) {
        std::vector<double> apart = extreme_shares(scores, error_of, 1);
        const std::vector<double> least = extreme_shares(scores, error_of, -1);
        for (int64_t i = 0; i < length; ++i) {
          const double share = shares.real(lane * length + i);
          apart[i] = std::max({apart[i] - share, share - least[i], 0.0});
        }
        return apart;
      };
      const bool open =
          std::ranges::any_of(scores, is_open) || std::isnan(shares.real(lane * length));
      const std::vector<double> worst = reach(worst_of);
      const std::vector<double> likely = reach(likely_of);
      for (int64_t i = 0; i < length; ++i) {
        const int64_t at = lane * length + i;
        const Bounded share(0, latitude_.rounding, worst[i] + own[at],
                            likely[i] * likely[i] + own[at] * own[at]);
        store(errors, at, open ? opened(share) : share);
      }
    }
  }

  Graph graph_;
  Latitude latitude_;
  double largest_;
  /// Of the values that are not exact.
  std::map<std::string, Errors> errors_;
};

}  // namespace

Latitude in_own_type(const NodeView& node) {
  const DType type = node.output().real_dtype();
  return {type, type};
}

FloatKernel fused_kernel(Latitude (*latitude_of)(const NodeView&)) {
  const auto bounds_by = [latitude_of](double (*error_of)(const Bounded&)) {
    return [=](const NodeView& node, size_t output, const Tensor& expected) {
      if (!is_float(expected.dtype())) {
        return std::vector<double>();
      }
      const RunningBound followed(node, latitude_of(node));
      const FloatFormat format = format_of(expected.dtype());
      std::vector<double> bounds =
          followed.tracked(node.node().outputs[output]).measured(error_of).reals();
      for (int64_t i = 0; i < expected.size(); ++i) {
        if (bounds[i] > 0 && std::isfinite(expected.real(i))) {
          bounds[i] += format.ulp(expected.real(i));
        }
      }
      return bounds;
    };
  };
  return {.run = run_fused,
          .output_tolerance = bounds_by(worst_of),
          .likely_error = bounds_by(likely_of)};
}

}  // namespace opsweep::microsoft

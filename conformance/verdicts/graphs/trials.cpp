#include "conformance/verdicts/graphs/trials.h"

#include <algorithm>
#include <cmath>

namespace opsweep {
namespace {

/// Uniform errors of this width have nearly the deviation of errors that all are at their bounds,
/// and two of them never cancel exactly.
constexpr double random_share = 1.5;
/// With the margin that the spread is given, this allows every error half its bound on one side. A
/// device that truncates has that.
constexpr double leaning_share = 0.125;

Tensor with_values(const TensorType& type, std::vector<double> values) {
  if (!is_float(type.dtype)) {
    std::ranges::transform(values, values.begin(), [](double value) { return std::round(value); });
  }
  Tensor tensor(type);
  tensor.set_reals(values);
  return tensor;
}

}  // namespace

Trials::Trials(int random_trials) : trials_{{Lean::up}, {Lean::down}, {Lean::inwards}} {
  trials_.insert(trials_.end(), random_trials, {Lean::none});
}

bool Trials::run(const NodeView& node) {
  bool is_valid = true;
  for (Trial& trial : trials_) {
    Graph own = isolated(node);
    bool differs = false;
    for (auto& [name, value] : own.values) {
      if (const auto found = trial.values.find(name); found != trial.values.end()) {
        value.data = found->second;
        differs = true;
      }
    }
    try {
      if (differs) {
        evaluate_node(own, own.nodes[0]);
      }
    } catch (const InputError&) {
      is_valid = false;
    }
    for (const std::string& name : node.node().outputs) {
      if (!name.empty()) {
        const Tensor& expected = node.graph().value(name).data.value();
        is_valid = is_valid && (!differs || own.value(name).type.shape == expected.shape());
        trial.values.insert_or_assign(
            name, differs && is_valid ? own.value(name).data.value() : expected);
      }
    }
  }
  return is_valid;
}

double Trials::direction(Lean lean, double value) {
  if (lean == Lean::none) {
    return random_.real(-random_share, random_share);
  }
  const bool rises = lean == Lean::up || (lean == Lean::inwards && value < 0);
  return rises ? leaning_share : -leaning_share;
}

void Trials::disturb(const std::string& name, const std::vector<double>& errors) {
  if (std::ranges::none_of(errors, [](double error) { return error > 0; })) {
    return;
  }
  for (Trial& trial : trials_) {
    Tensor& tensor = trial.values.at(name);
    std::vector<double> values = tensor.reals();
    for (size_t i = 0; i < values.size(); ++i) {
      if (errors[i] > 0 && std::isfinite(errors[i])) {
        values[i] += errors[i] * direction(trial.lean, values[i]);
      }
    }
    tensor = with_values(tensor.type(), std::move(values));
  }
}

void Trials::scatter(const std::string& name, const Range& range) {
  for (Trial& trial : trials_) {
    Tensor ends(range.low.type());
    for (int64_t i = 0; i < ends.size(); ++i) {
      ends.copy_element(i, direction(trial.lean, range.low.real(i)) > 0 ? range.high : range.low,
                        i);
    }
    trial.values.insert_or_assign(name, std::move(ends));
  }
}

void Trials::confine(const std::string& name, const Range& range) {
  const Span span = range.span();
  for (Trial& trial : trials_) {
    Tensor& tensor = trial.values.at(name);
    std::vector<double> values = tensor.reals();
    for (int64_t i = 0; i < span.size(); ++i) {
      values[i] =
          span.is_open(i) ? NAN : std::fmin(std::fmax(values[i], span.low[i]), span.high[i]);
    }
    tensor = with_values(tensor.type(), std::move(values));
  }
}

void Trials::forget(const std::string& name) {
  for (Trial& trial : trials_) {
    trial.values.erase(name);
  }
}

std::vector<double> Trials::spread(const std::string& name, const Tensor& expected) const {
  const std::vector<double> centres = expected.reals();
  std::vector<double> furthest(centres.size());
  double typical = 0;
  for (const Trial& trial : trials_) {
    const std::vector<double> values = trial.values.at(name).reals();
    double squares = 0;
    double count = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      const double apart = values[i] == centres[i] ? 0 : std::abs(values[i] - centres[i]);
      if (std::isfinite(apart)) {
        furthest[i] = std::max(furthest[i], apart);
        squares += apart * apart;
        ++count;
      } else {
        furthest[i] = HUGE_VAL;
      }
    }
    typical = std::max(typical, std::sqrt(squares / std::max(count, 1.0)));
  }
  for (double& distance : furthest) {
    distance = std::max(distance, typical);
  }
  return furthest;
}

}  // namespace opsweep

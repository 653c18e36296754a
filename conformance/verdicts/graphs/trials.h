#pragma once

#include "conformance/verdicts/propagation/step.h"
#include "core/random.h"

namespace opsweep {

/// Copies of a graph's evaluation in which every node errs as much as it may, each in its own way.
///
/// An interval must allow for errors that all have the signs of the weights that they meet, so it
/// outgrows the values within a few layers. No rounding knows those signs. How far the copies stray
/// tells what errors of that size really add up to.
class Trials {
 public:
  /// Three more lean one way throughout: up, down and towards zero.
  explicit Trials(int random_trials);

  /// Runs a node on each trial's inputs. False if one of them makes it invalid or changes a shape.
  bool run(const NodeView& node);

  /// Moves each element of a result by its error, with a sign that suits the trial.
  void disturb(const std::string& name, const std::vector<double>& errors);
  /// Puts each element at one end of its range, for a result that jumps.
  void scatter(const std::string& name, const Range& range);
  /// Keeps each element within its range. One that is open becomes NaN.
  void confine(const std::string& name, const Range& range);
  void forget(const std::string& name);

  /// For each element, the furthest that a trial strays, and no less than the root mean square of
  /// any trial over the tensor.
  std::vector<double> spread(const std::string& name, const Tensor& expected) const;

 private:
  enum class Lean { up, down, inwards, none };

  struct Trial {
    Lean lean;
    /// Those that differ from the reference's.
    Sample values;
  };

  double direction(Lean lean, double value);

  std::vector<Trial> trials_;
  Random random_{0};
};

}  // namespace opsweep

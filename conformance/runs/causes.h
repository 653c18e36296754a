#pragma once

#include "conformance/runs/review.h"

namespace opsweep {

/// Failures that likely have one cause.
struct Cause {
  Standing standing;
  /// "values are one step too high"
  std::string symptom;
  /// Parameters that they all have and most passing cases lack: "data=ties", "channels>=33".
  std::vector<std::string> shared;
  /// How many there are of each operator.
  std::map<std::string, int64_t> operators;
  int64_t failures = 0;
  /// The one with the fewest parameters in its id, and its message.
  std::string example;
  std::string message;

  std::string title() const;
};

/// Groups a run's failures: by symptom within an operator, and across operators where the symptom
/// is specific or the same type or data set tells them from the cases that pass.
class Causes {
 public:
  explicit Causes(const Review& review);

  /// The most urgent first, then the largest.
  const std::vector<Cause>& list() const { return list_; }
  size_t index_of(const Result& failure) const;
  std::vector<CauseRecord> records() const;

  /// Standing, symptom and operator.
  using Key = std::tuple<Standing, std::string, std::string>;

 private:
  const Review& review_;
  std::vector<Cause> list_;
  std::map<Key, size_t> indices_;
};

}  // namespace opsweep

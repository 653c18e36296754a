#pragma once

// From a run's failures to a few likely causes. Each operator's failures are split by symptom and
// by learned conditions (splitting.h), the pieces are joined across operators (joining.h), and each
// whole gets a condition of its own for its title (title.h).

#include <unordered_map>

#include "conformance/runs/causes/symptom.h"
#include "conformance/runs/review.h"

namespace opsweep {

/// Failures that likely have one cause.
struct Cause {
  Standing standing = Standing::fresh;
  Harm harm = Harm::crash;
  /// "Sub, rank 5: off by 100%"
  std::string title;
  /// How many there are of each operator.
  std::map<std::string, int64_t> operators;
  int64_t failures = 0;
  /// Of wrong values: the median of their errors' sizes.
  std::optional<double> size;
  /// A plain and typical one, and the first line of its message.
  std::string example;
  std::string message;
};

class Causes {
 public:
  explicit Causes(const Review& review);

  /// By standing, then by harm, and wrong values by size.
  const std::vector<Cause>& list() const { return list_; }
  size_t index_of(const Result& failure) const { return indices_.at(failure.id); }
  std::vector<CauseRecord> records() const;

 private:
  const Review& review_;
  std::vector<Cause> list_;
  std::unordered_map<std::string, size_t> indices_;
};

}  // namespace opsweep

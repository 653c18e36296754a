#pragma once

#include "conformance/verdicts/result.h"
#include "core/json.h"

namespace opsweep {

/// The runs of one case under --repeat. It is flaky if it failed in some and passed in others.
/// Outputs that differ within their bounds are right each time, and a skipped run says nothing.
class Runs {
 public:
  void add(Result result);

  int count() const { return count_; }
  bool has_failed() const { return failures_ > 0; }

  /// The first failure if there is one, and otherwise the first answer.
  Result result() &&;

  /// A worker that is lost leaves its runs to the next.
  Json to_json() const;
  static Runs of_json(const Json& fields);

 private:
  int count_ = 0;
  int passes_ = 0;
  int failures_ = 0;
  std::optional<Result> telling_;
  /// Counting from 1.
  int telling_run_ = 0;
};

}  // namespace opsweep

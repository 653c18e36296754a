#include "conformance/debugging/shrink_trials.h"

namespace opsweep {

bool ShrinkTrials::adopt_if_failing(const CaseSpec& spec) {
  const Reason reason = best_.result.reason;
  // A runner gives up on a device that is lost again and again, which here is the aim.
  const bool is_loss = reason == Reason::crash || reason == Reason::timeout;
  if (!runner_ || (is_loss && best_.runs % 16 == 0)) {
    runner_.emplace(target_, options_);
  }
  ++best_.runs;
  Result result = runner_->run(spec);
  if (!result.failed() || result.reason != reason) {
    return false;
  }
  best_.spec = spec;
  best_.result = std::move(result);
  return true;
}

}  // namespace opsweep

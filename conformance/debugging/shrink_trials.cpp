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
  // A failure that needed an earlier inference must not come to need an earlier candidate.
  const auto is_too_early = [&] {
    return best_.result.inference.value_or(1) > 1 && result.failed() && result.inference == 1;
  };
  if (is_too_early()) {
    result = runner_.emplace(target_, options_).run(spec);
  }
  if (!result.failed() || result.reason != reason || is_too_early()) {
    return false;
  }
  best_.spec = spec;
  best_.result = std::move(result);
  return true;
}

void ShrinkTrials::drop_inferences() {
  CaseSpec fewer = best_.spec;
  for (fewer.usage.inferences = best_.result.inference.value_or(1);
       fewer.usage.inferences < best_.spec.usage.inferences; ++fewer.usage.inferences) {
    adopt_if_failing(fewer);
  }
}

}  // namespace opsweep

#include "conformance/runs/trial/flakiness.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "conformance/runs/result_format.h"

namespace opsweep {

void Runs::add(Result result) {
  ++count_;
  const bool failed = result.failed();
  const bool answered = !result.is_unanswered();
  if (!telling_ || (failed && !has_failed()) || (answered && telling_->is_unanswered())) {
    telling_ = std::move(result);
    telling_run_ = count_;
  }
  failures_ += failed ? 1 : 0;
  passes_ += answered && !failed ? 1 : 0;
}

Result Runs::result() && {
  Result result = std::move(telling_).value();
  if (failures_ > 0 && passes_ > 0) {
    result.message = fmt::format("failed in {} of {} runs, first in run {} ({}){}{}", failures_,
                                 failures_ + passes_, telling_run_, name_of(result.reason),
                                 result.message.empty() ? "" : ": ", result.message);
    result.reason = Reason::flaky;
  } else if (passes_ > 0 && passes_ < count_) {
    // Fewer runs than were asked for do not show that it is steady.
    result.decide({Verdict::skipped, Reason::cannot_run});
    result.comparison.reset();
    result.message = fmt::format("the device skipped {} of {} runs", count_ - passes_, count_);
  }
  return result;
}

Json Runs::to_json() const {
  return Json::array(
      {count_, passes_, failures_, telling_ ? result_line(*telling_) : "", telling_run_});
}

Runs Runs::of_json(const Json& fields) {
  Runs runs;
  runs.count_ = fields[0];
  runs.passes_ = fields[1];
  runs.failures_ = fields[2];
  if (runs.count_ > 0) {
    runs.telling_ = parse_result(fields[3].get<std::string>());
  }
  runs.telling_run_ = fields[4];
  return runs;
}

}  // namespace opsweep

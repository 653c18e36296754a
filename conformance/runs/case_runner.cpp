#include "conformance/runs/case_runner.h"

#include <algorithm>
#include <utility>

#include "conformance/cases/novelties.h"
#include "conformance/runs/judging.h"
#include "conformance/runs/result_format.h"

namespace opsweep {
namespace {

constexpr double least_start_timeout = 120;

Result run_case(const Judge& judge, const SweepOptions& options, Device& device,
                const Novelties& taken, const CaseSpec& spec, const Guard& guard) {
  const Case test =
      options.build ? options.build(spec) : build_case(judge.target, spec, options.selection.seed);
  const std::string digest = test.digest();
  const auto unanswered = [&](Reason reason, std::string message) {
    Result result(label_of(judge.target, spec));
    result.digest = digest;
    result.decide({Verdict::skipped, reason});
    result.message = std::move(message);
    return result;
  };
  if (const std::vector<std::string> lacking = withheld_from(taken, test); !lacking.empty()) {
    return unanswered(Reason::withheld,
                      fmt::format("the device's `takes` lacks {}", fmt::join(lacking, ", ")));
  }
  guard.enter(options.timeout.value_or(60 + (spec.placement_only ? 0 : spec.cost / 1e6)), digest);
  const std::optional<std::string> skipped = device.skips(test);
  std::optional<Outcome> outcome;
  if (!skipped) {
    outcome = spec.placement_only ? device.place(test) : device.run(test);
  }
  guard.leave();
  if (!outcome || (!outcome->placed && spec.placement_only)) {
    return unanswered(skipped ? Reason::cannot_run : Reason::cannot_place, skipped.value_or(""));
  }
  Result result = judge(spec, test, *outcome);
  result.digest = digest;
  return result;
}

}  // namespace

CaseRunner::CaseRunner(const Target& target, const SweepOptions& options,
                       std::filesystem::path folder, std::function<void()> on_tick)
    : target_(target),
      options_(with_defaults(target, options)),
      folder_(std::move(folder)),
      pool_({.jobs = options.jobs.value_or(available_cores()),
             .start = [this](bool after_loss) { return start_worker(after_loss); },
             .start_timeout_seconds = std::max(least_start_timeout, options.timeout.value_or(0)),
             .fork = options.fork,
             .on_tick = std::move(on_tick),
             .on_ready = options.on_device,
 .outage = Outage(options_.device)}) {}

Service CaseRunner::start_worker(bool after_loss) const {
  const std::shared_ptr<Device> device = open_device(options_.device, target_);
  if (after_loss) {
    device->reset();
  }
  const Judge judge{target_, options_.required, device->arithmetic(), folder_};
  Novelties taken = novelties_named(device->takes());
  taken.merge(requested_novelties(target_, options_.selection));
  return {[this, device, judge, taken](const std::string& text, const Guard& guard) {
            const CaseSpec spec = case_of_task(target_, text);
            return result_line(run_case(judge, options_, *device, taken, spec, guard));
          },
          device->max_copies(), device->description(), [device] { device->close(); }, device->model_format()};
}

Result CaseRunner::run(const CaseSpec& spec) {
  std::optional<Task> task = task_of(spec);
  std::string result;
  run([&] { return std::exchange(task, std::nullopt); },
      [&](const Task&, const std::string& line) { result = line; });
  return parse_result(result).value();
}

void CaseRunner::run(const std::function<std::optional<Task>()>& next,
                     const std::function<void(const Task&, const std::string&)>& on_result) {
  const auto on_loss = [&](const Task& task, const Loss& loss) {
    Result result(label_of(target_, case_of_task(target_, task.text)));
    result.digest = loss.note;
    result.decide({Verdict::fail, loss.timed_out ? Reason::timeout : Reason::crash});
    result.message = loss.message;
    on_result(task, result_line(result));
  };
  const auto on_interruption = [&](const Task& task, const Loss& loss) {
    if (options_.on_interruption) {
      options_.on_interruption(case_of_task(target_, task.text).id, loss.message);
    }
  };
  try {
    pool_.run({next, on_result, on_loss, on_interruption});
  } catch (const TaskFailure& failure) {
    throw Error("opsweep could not build or judge {}: {}",
                case_of_task(target_, failure.task.text).id, failure.what());
  }
}

}  // namespace opsweep

#include "conformance/runs/case_runner.h"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "conformance/cases/novelties.h"
#include "conformance/runs/judging.h"
#include "conformance/runs/result_format.h"

namespace opsweep {
namespace {

/// A case of this cost takes gigabytes.
constexpr double huge_cost = 2e8;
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
  if (const std::vector<std::string> lacking = withheld_from(taken, test.graph); !lacking.empty()) {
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

/// An own word travels as its text, since the worker may not have met it.
Json sent(const Params& params) {
  Json values = Json::array();
  for (const int64_t value : params) {
    values.push_back(is_own_word(value) ? Json(own_word(value)) : Json(value));
  }
  return values;
}

Params received(const Json& values) {
  Params params;
  for (const Json& value : values) {
    params.push_back(value.is_string() ? number_of_own_word(value) : value.get<int64_t>());
  }
  return params;
}

}  // namespace

Task task_of(const CaseSpec& spec) {
  Json blanks = Json::array();
  for (const auto& [source, first, last] : spec.blanks) {
    blanks.push_back({source, first, last});
  }
  return {.text = to_text(Json::array({spec.row->key, sent(spec.params), spec.data, spec.id,
                                       spec.rule, spec.documented, spec.cost, spec.placement_only,
                                       blanks, spec.everyday})),
          .huge = !spec.placement_only && spec.cost > huge_cost};
}

CaseSpec case_of_task(const Target& target, const std::string& text) {
  const Json fields = Json::parse(text);
  const auto row = std::ranges::find(target.rows, fields[0].get<std::string>(), &Row::key);
  if (row == target.rows.end()) {
    throw Error("target {} has no row {}", target.name, fields[0].dump());
  }
  std::vector<Blank> blanks;
  for (const Json& blank : fields[8]) {
    blanks.push_back({blank[0], blank[1], blank[2]});
  }
  return {.row = &*row,
          .params = received(fields[1]),
          .data = fields[2],
          .id = fields[3],
          .rule = fields[4],
          .documented = fields[5],
          .cost = fields[6],
          .placement_only = fields[7],
          .blanks = std::move(blanks),
          .everyday = fields[9]};
}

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
          device->max_copies(), device->description(), [device] { device->close(); }};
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

#include "conformance/runs/case_runner.h"

#include <algorithm>
#include <deque>
#include <utility>

#include <nlohmann/json.hpp>

#include "conformance/runs/result_format.h"
#include "conformance/runs/trial/inference_results.h"
#include "conformance/runs/trial/trial.h"
#include "devices/hosted_model.h"

namespace opsweep {
namespace {

constexpr double least_start_timeout = 120;

// Under --repeat, a case whose worker is lost goes on in the next. Its task then has a line before
// its own, with the runs so far.

Task continuation(Task task, const Runs& runs) {
  task.text = to_text(runs.to_json()) + "\n" + task.text;
  task.is_continuation = true;
  return task;
}

std::string own_line(const std::string& text) { return text.substr(text.find('\n') + 1); }

Runs runs_before(const std::string& text) {
  const size_t end = text.find('\n');
  return end == std::string::npos ? Runs() : Runs::of_json(Json::parse(text.substr(0, end)));
}

Task original(const Task& task) { return {task.number, own_line(task.text), task.huge}; }

/// With the run that was lost.
Runs runs_until(const Loss& loss, const Target& target, const CaseSpec& spec) {
  TrialProgress progress = TrialProgress::of_note(loss.note);
  Result result(label_of(target, spec));
  result.digest = progress.digest;
  result.decide({Verdict::fail, loss.timed_out ? Reason::timeout : Reason::crash});
  result.message = loss.message;
  name_inference(spec, progress.inference, "", result);
  progress.runs.add(std::move(result));
  return std::move(progress.runs);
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
  if (HostedModel* model = device->model()) {
    model->join({options_.selection.seed, folder_});
  }
  if (after_loss) {
    device->reset();
  }
  const Judge judge{target_, options_.required, device->arithmetic(), folder_,
                    device->computes_values()};
  const auto trial = std::make_shared<Trial>(options_, judge, device);
  return {[this, trial](const std::string& text, const Guard& guard) {
            const CaseSpec spec = case_of_task(target_, own_line(text));
            return result_line((*trial)(spec, runs_before(text), guard));
          },
          device->max_copies(), device->description(), [device] { device->close(); },
          device->model_format()};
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
  std::deque<Task> unfinished;
  const auto next_task = [&]() -> std::optional<Task> {
    if (unfinished.empty()) {
      return next();
    }
    Task task = std::move(unfinished.front());
    unfinished.pop_front();
    return task;
  };
  const auto on_answer = [&](const Task& task, const std::string& line) {
    on_result(original(task), line);
  };
  const auto on_loss = [&](const Task& task, const Loss& loss) {
    Runs runs = runs_until(loss, target_, case_of_task(target_, own_line(task.text)));
    if (runs.count() < options_.repeat) {
      unfinished.push_back(continuation(original(task), runs));
    } else {
      on_answer(task, result_line(std::move(runs).result()));
    }
  };
  const auto on_interruption = [&](const Task& task, const Loss& loss) {
    if (options_.on_interruption) {
      options_.on_interruption(case_of_task(target_, own_line(task.text)).id, loss.message);
    }
  };
  try {
    pool_.run({next_task, on_answer, on_loss, on_interruption});
    while (!unfinished.empty()) {
      pool_.run({next_task, on_answer, on_loss, on_interruption});
    }
  } catch (const TaskFailure& failure) {
    throw Error("opsweep could not build or judge {}: {}",
                case_of_task(target_, own_line(failure.task.text)).id, failure.what());
  }
}

}  // namespace opsweep

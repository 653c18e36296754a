#include "conformance/run/sweep.h"

#include <cstring>
#include <fstream>

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include "conformance/listing.h"
#include "conformance/run/judging.h"
#include "conformance/run/summary.h"
#include "conformance/run/worker_pool.h"
#include "core/files.h"
#include "core/version.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

fs::path choose_folder(const Target& target, const fs::path& wanted) {
  if (wanted.empty()) {
    const std::string stem =
        fmt::format("runs/{}-{:%Y%m%d-%H%M%S}", fs::path(target.name).filename().string(),
                    fmt::gmtime(std::time(nullptr)));
    fs::path folder = stem;
    for (int number = 2; fs::exists(folder); ++number) {
      folder = fmt::format("{}-{}", stem, number);
    }
    return folder;
  }
  if (fs::exists(wanted / "results.jsonl")) {
    throw InputError("{} already holds a run; choose another folder", wanted.string());
  }
  if (fs::exists(wanted) && !fs::is_directory(wanted)) {
    throw InputError("{} is not a folder", wanted.string());
  }
  return wanted;
}

/// Appends results in the plan's order, whichever worker finishes first.
class ResultLog {
 public:
  ResultLog(const fs::path& folder, Summary& summary)
      : path_(folder / "results.jsonl"), summary_(summary) {}

  void add(size_t index, std::string line) {
    if (!file_.is_open()) {
      fs::create_directories(path_.parent_path());
      file_.open(path_);
    }
    early_[index] = std::move(line);
    for (; early_.contains(written_); early_.erase(written_++)) {
      if (!(file_ << early_[written_] << '\n').flush()) {
        throw Error("cannot write {}: {}", path_.string(), std::strerror(errno));
      }
      summary_.add(early_[written_]);
    }
  }

  size_t received() const { return written_ + early_.size(); }

 private:
  fs::path path_;
  Summary& summary_;
  std::ofstream file_;
  std::map<size_t, std::string> early_;
  size_t written_ = 0;
};

Result run_case(const Judge& judge, const SweepOptions& options, Device& device,
                const CaseSpec& spec, const Guard& guard) {
  const Case test = build_case(judge.target, spec, options.selection.seed);
  const std::string digest = test.digest();
  guard.enter(options.timeout.value_or(60 + (spec.placement_only ? 0 : spec.cost / 1e6)), digest);
  const std::optional<std::string> skipped = device.skips(test);
  std::optional<Outcome> outcome;
  if (!skipped) {
    outcome = spec.placement_only ? device.place(test) : device.run(test);
  }
  guard.leave();
  Result result{.decision = {Verdict::skipped, skipped ? "cannot_run" : "cannot_place"},
                .message = skipped.value_or("")};
  if (outcome && (outcome->placed || !spec.placement_only)) {
    result = judge(spec, test, *outcome);
  }
  result.digest = digest;
  return result;
}

Json describe_run(const Target& target, const SweepOptions& options) {
  Json summary{{"format", run_format},
               {"version", version()},
               {"target", target.name},
               {"device", options.device.name},
               {"seed", options.selection.seed},
               {"labels", options.labels},
               {"level", name_of(options.selection.level)},
               {"settings", options.device.settings},
               {"fault", options.device.fault.empty() ? Json() : Json(options.device.fault)},
               {"started", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
               {"provenance", describe_provenance(target)}};
  if (const std::string& caveat = kind_of(options.device).caveat; !caveat.empty()) {
    summary["provenance"]["caveats"].push_back(caveat);
  }
  return summary;
}

}  // namespace

SweepOutcome sweep(const Target& target, SweepOptions options) {
  if (options.device.name.empty()) {
    options.device.name = target.default_device;
  }
  const DeviceKind& kind = kind_of(options.device);
  if (!kind.built_in && !options.device.fault.empty()) {
    throw InputError("--fault needs a built-in model, which {} is not", options.device.name);
  }
  options.required.limits = options.required.limits || kind.built_in;
  const fs::path folder = choose_folder(target, options.out);
  Json description = describe_run(target, options);
  const Plan plan = make_plan(target, options.selection);
  if (plan.cases.empty()) {
    throw InputError("no case matches the filter '{}'", options.selection.filter);
  }

  Summary summary(plan);
  ResultLog log(folder, summary);
  const WorkerPool pool{
      .jobs = options.jobs.value_or(available_cores()),
      .start = [&]() -> WorkerPool::Task {
        const std::shared_ptr<Device> device = kind.open(options.device, target);
        const Judge judge{target, options.required, device->arithmetic(), folder};
        return [&, device, judge](size_t index, const Guard& guard) {
          const CaseSpec& spec = plan.cases[index];
          return result_line(target, spec, run_case(judge, options, *device, spec, guard));
        };
      },
      .on_result = [&](size_t index, std::string line) { log.add(index, std::move(line)); },
      .on_loss =
          [&](size_t index, const Loss& loss) {
            const Result result{.digest = loss.note,
                                .decision = {Verdict::fail, loss.timed_out ? "timeout" : "crash"},
                                .message = loss.message};
            log.add(index, result_line(target, plan.cases[index], result));
          },
      .on_tick =
          [&] {
            if (options.on_progress) {
              options.on_progress({log.received(), plan.cases.size(), summary.count("fail")});
            }
          }};
  try {
    pool.run(plan.cases.size());
  } catch (const TaskFailure& failure) {
    throw Error("opsweep could not build or judge {}: {}", plan.cases[failure.index].id,
                failure.what());
  }
  pool.on_tick();
  summary.describe(description);
  write_file(folder / "summary.json", to_text(description, 1) + "\n");
  return {folder, summary.failed()};
}

}  // namespace opsweep

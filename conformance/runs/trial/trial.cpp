#include "conformance/runs/trial/trial.h"

#include <nlohmann/json.hpp>

#include "conformance/cases/usage/inferences.h"
#include "conformance/runs/trial/inference_results.h"

namespace opsweep {
namespace {

/// Calls `announce` before each. A refusal or a skip ends them early.
std::vector<Outcome> run_inferences(Device& device, std::span<const Case> inferences,
                                    const std::function<void(int)>& announce) {
  std::vector<Outcome> outcomes;
  device.load(inferences.front(), static_cast<int>(inferences.size()));
  for (const Case& inference : inferences) {
    if (!outcomes.empty()) {
      announce(static_cast<int>(outcomes.size()));
    }
    const Outcome& outcome = outcomes.emplace_back(device.run(inference));
    if (outcome.skipped || outcome.placed == Placement::refused) {
      break;
    }
  }
  device.unload();
  return outcomes;
}

Result unanswered(const Target& target, const CaseSpec& spec, Reason reason, std::string message) {
  Result result(label_of(target, spec));
  result.decide({Verdict::skipped, reason});
  result.message = std::move(message);
  return result;
}

Result run_once(const Judge& judge, Device& device, const CaseSpec& spec,
                std::span<const Case> inferences, const Guard& guard,
                const std::function<void(int)>& announce) {
  const Case& first = inferences.front();
  announce(0);
  if (const std::optional<std::string> skipped = device.skips(first)) {
    guard.leave();
    return unanswered(judge.target, spec, Reason::cannot_run, *skipped);
  }
  if (spec.placement_only) {
    const std::optional<Outcome> outcome = device.place(first);
    guard.leave();
    return outcome && outcome->placed ? judge(spec, first, *outcome)
                                      : unanswered(judge.target, spec, Reason::cannot_place, "");
  }
  const std::vector<Outcome> outcomes = run_inferences(device, inferences, announce);
  guard.leave();
  return judge_inferences(judge, spec, inferences, outcomes);
}

}  // namespace

Trial::Trial(const SweepOptions& options, Judge judge, std::shared_ptr<Device> device)
    : options_(options),
      judge_(std::move(judge)),
      device_(std::move(device)),
      taken_(novelties_named(device_->takes())),
      history_(judge_.folder) {
  taken_.merge(requested_novelties(judge_.target, options.selection));
}

Result Trial::operator()(const CaseSpec& spec, Runs earlier, const Guard& guard) {
  const Target& target = judge_.target;
  const uint64_t seed = options_.selection.seed;
  const Case first = options_.build ? options_.build(spec) : build_case(target, spec, seed);
  TrialProgress progress{first.digest(), std::move(earlier)};
  if (const std::vector<std::string> lacking = withheld_from(taken_, first); !lacking.empty()) {
    Result result =
        unanswered(target, spec, Reason::withheld,
                   fmt::format("the device's `takes` lacks {}", fmt::join(lacking, ", ")));
    result.digest = progress.digest;
    return result;
  }
  const std::vector<Case> inferences =
      device_->computes_values() ? inferences_of(target, spec, seed, first) : std::vector{first};
  const double timeout =
      options_.timeout.value_or(60 + (spec.placement_only ? 0 : spec.cost / 1e6));
  const auto announce = [&](int inference) {
    progress.inference = inference;
    guard.enter(timeout, progress.note());
  };
  history_.add(spec.id);
  Judge judge = judge_;
  while (progress.runs.count() < options_.repeat) {
    if (progress.runs.has_failed()) {
      judge.folder.clear();  // The tensors that are kept are those of the first failure.
    }
    progress.runs.add(run_once(judge, *device_, spec, inferences, guard, announce));
  }
  Result result = std::move(progress.runs).result();
  result.digest = progress.digest;
  return result;
}

std::string TrialProgress::note() const {
  return to_text(Json::array({digest, runs.to_json(), inference}));
}

TrialProgress TrialProgress::of_note(const std::string& note) {
  const Json fields = Json::parse(note);
  return {fields[0], Runs::of_json(fields[1]), fields[2]};
}

}  // namespace opsweep

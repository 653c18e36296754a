#include "conformance/runs/run_description.h"

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include "core/version.h"
#include "sim/work.h"

namespace opsweep {
namespace {

/// Named values, each spelled as run.json has it.
using Traits = std::vector<std::pair<const char*, Json>>;

/// Without the folders, since each shard's machine may keep the files elsewhere.
Json traits_of_model(const std::optional<ModelSource>& model) {
  if (!model) {
    return {};
  }
  std::vector<std::string> words;
  for (const auto& [path, digest] : model->digests) {
    words.push_back(
        fmt::format("{} ({})", std::filesystem::path(path).filename().string(), digest));
  }
  for (const auto* entries : {&model->inputs, &model->calibration}) {
    for (const std::string& entry : *entries) {
      const auto pin = std::ranges::find_if(model->digests,
                                            [&](auto& one) { return entry.ends_with(one.first); });
      if (pin != model->digests.end() && entry != pin->first) {
        words.push_back(entry.substr(0, entry.size() - pin->first.size()) + pin->second);
      }
    }
  }
  words.insert(words.end(), model->input_shapes.begin(), model->input_shapes.end());
  words.insert(words.end(), model->nodes.begin(), model->nodes.end());
  if (!model->method.empty()) {
    words.push_back(model->method);
  }
  return words;
}

/// Nothing for a device that is not ours, whose cycles are its own affair.
std::optional<int> timing_version_of(const RunDescription& run) {
  const DeviceKind* kind = device_kinds().find(run.device.kind());
  const bool is_of_first_release = !run.timing_version && kind != nullptr && kind->built_in;
  return is_of_first_release ? 1 : run.timing_version;
}

Traits deciding_traits(const RunDescription& run) {
  return {{"opsweep version", run.version},
          {"target", run.target},
          {"target digest", run.provenance.digest},
          {"device", run.device.name},
          {"timing version", timing_version_of(run).value_or(0)},
          {"--set", run.device.settings},
          {"fault", text_or_null(run.device.fault)},
          {"reference", text_or_null(run.device.reference)},
          {"--require", run.required.names()},
          {"--repeat", run.repeat},
          {"level", name_of(run.selection.level)},
          {"seed", run.selection.seed},
          {"--from-model", traits_of_model(run.selection.model)},
          {"number of shards", run.shard.count},
          {"number of cases", run.plan.cases},
          {"selection's digest", run.plan.digest}};
}

Traits circumstances(const RunDescription& run) {
  return {{"seed", run.selection.seed},
          {"model", traits_of_model(run.selection.model)},
          {"device", run.device.name},
          {"device description", text_or_null(run.device_description)},
          {"--set", run.device.settings},
          {"fault", text_or_null(run.device.fault)},
          {"reference", text_or_null(run.device.reference)},
          {"tolerance", text_or_null(spell(run.tolerance_in_force()))}};
}

std::vector<RunDifference> differences_in(const Traits& own, const Traits& other,
                                          std::string (*spell)(const Json&)) {
  std::vector<RunDifference> differences;
  for (size_t i = 0; i < own.size(); ++i) {
    const auto& [subject, value] = own[i];
    if (spell(value) != spell(other[i].second)) {
      differences.push_back({subject, fmt::format("its {} is {}, not {}", subject, spell(value),
                                                  spell(other[i].second))});
    }
  }
  return differences;
}

}  // namespace

SweepOptions RunDescription::options() const {
  return {.selection = {.ops = selection.ops,
                        .level = selection.level,
                        .seed = selection.seed,
                        .model = selection.model},
          .device = device,
          .timeout = timeout,
          .required = required,
          .repeat = repeat};
}

RunDescription describe_run(const Target& target, const SweepOptions& options, PlanSize plan) {
  return {.version = std::string(version()),
          .target = target.name,
          .device = options.device,
          .device_caveat = kind_of(options.device).caveat,
          .working_folder = std::filesystem::current_path(),
          .labels = options.labels,
          .required = options.required,
          .timeout = options.timeout,
          .started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
          .selection = options.selection,
          .source = options.source,
          .shard = options.shard,
          .plan = std::move(plan),
          .target_origin = target.origin,
          .target_files = target.files,
          .provenance = provenance_of(target),
          .tolerance = target.tolerance,
          .budget = options.budget,
          .repeat = options.repeat,
          .timing_version =
              kind_of(options.device).built_in ? std::optional(sim::timing_version) : std::nullopt};
}

std::string difference_between(const RunDescription& run, const RunDescription& other) {
  const auto differences = differences_in(deciding_traits(run), deciding_traits(other),
                                          [](const Json& value) { return to_text(value); });
  return differences.empty() ? "" : differences.front().text;
}

bool cycles_are_comparable(const RunDescription& earlier, const RunDescription& run) {
  const std::optional<int> before = timing_version_of(earlier);
  const std::optional<int> after = timing_version_of(run);
  return !before || !after || before == after;
}

std::vector<RunDifference> differences_from_baseline(const RunDescription& earlier,
                                                     const RunDescription& run) {
  std::vector<RunDifference> differences =
      differences_in(circumstances(earlier), circumstances(run),
                     [](const Json& value) { return value.empty() ? "none" : to_text(value); });
  if (!cycles_are_comparable(earlier, run)) {
    differences.push_back(
        {"timing version (cycles were not compared)",
         fmt::format("its timing version is {}, not {}, so cycles were not compared",
                     timing_version_of(earlier).value(), timing_version_of(run).value())});
  }
  return differences;
}

}  // namespace opsweep

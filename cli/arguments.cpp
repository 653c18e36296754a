#include "arguments.h"

#include "core/text.h"
#include "networks/cutting/model_files.h"
#include "reports/reports.h"

namespace opsweep {

using Takes = Argument::Takes;

Arguments target_argument() {
  return {{"--target", "A built-in target, or the path of a target file", Takes::one, true}};
}

Arguments json_argument() { return {{"--json", "Print JSON alone", Takes::nothing}}; }

void print_json(const Json& json) { fmt::print("{}\n", to_text(json, 1)); }

Arguments selection_arguments() {
  return {{"--ops", "Only these operators, separated by commas", Takes::list},
          {"--filter", "Only cases whose id matches this glob"},
          {"--failed-in", "Only the cases that failed in this run, at its level and seed"},
          {"--grid", "Every combination of a parameter's values, as NAME=1,2,8..16", Takes::many},
          {"--level", "smoke (the default), nightly or full"},
          {"--seed", "Seeds the data and the random cases (default 0)"},
          {"--from-model", "Cut the cases from this ONNX, TFLite or Caffe model"},
          {"--input", "The model's input, as FILE or NAME=FILE (default: random)", Takes::many},
          {"--input-shape", "The shape of the model's input, as NAME=1x3x224x224", Takes::many},
          {"--calibration", "A folder of the model's inputs, as DIR or NAME=DIR", Takes::many},
          {"--method", "The model's calibration: max (the default), percentile[:SHARE] or kl"},
          {"--node", "For the model: NAME=cpu, NAME=accelerator or NAME=int16", Takes::many},
          {"--hb-config", "Take the model's overrides and calibration from an hb_mapper file"}};
}

Selection read_selection(const Given& given) {
  const Selection usual = read_source(given).default_selection();
  const std::optional<ModelSource> model =
      pinned_if_given({.file = given.text("--from-model"),
                       .input_shapes = given.all("--input-shape"),
                       .inputs = given.all("--input"),
                       .calibration = given.all("--calibration"),
                       .method = given.text("--method"),
                       .nodes = given.all("--node"),
                       .hb_config = given.text("--hb-config")});
  if (given.has("--from-model") && !model) {
    throw InputError("--from-model needs the path of a model");
  }
  return {given.all("--ops"), given.text("--filter"),
          given.has("--level") ? parse_level(given.text("--level")) : usual.level,
          static_cast<uint64_t>(given.integer("--seed", 0, INT64_MAX).value_or(usual.seed)),
          model ? model : usual.model};
}

CaseSource read_source(const Given& given) {
  CaseSource source{.failed_in = given.text("--failed-in")};
  for (const auto& [name, list] : parse_settings(given.all("--grid"), "--grid")) {
    source.grid[name] = list_items(list, ',');
  }
  return source;
}

Plan read_plan(const Given& given, const Target& target) {
  return read_source(given).plan(target, read_selection(given));
}

Arguments cycle_threshold_argument() {
  return {{"--cycle-threshold", "Per cent more cycles that count as a regression (default 5)"}};
}

Arguments expectation_arguments() {
  return Arguments{{"--baseline", "An earlier run: only what is new since then fails this one"},
                   {"--waivers", "A TOML file of failures that do not fail the run"}} +
         cycle_threshold_argument();
}

Expectations read_expectations(const Given& given) {
  return Expectations::read(given.text("--baseline"), given.text("--waivers"),
                            given.number_from_zero("--cycle-threshold"));
}

ExitStatus present(const std::filesystem::path& folder, bool failed) {
  fmt::print("{}", write_reports(folder));
  return failed ? something_failed : nothing_failed;
}

Arguments require_argument() {
  return {{"--require", "Any of limits, placement, exact and all (the device may skip no case)",
           Takes::list}};
}

Arguments allow_mixed_argument() {
  return {{"--allow-mixed",
           "Join parts whose device descriptions or labels differ, and record both",
           Takes::nothing}};
}

Arguments device_arguments() {
  return {{"--device", "The device under test (default: the target's own)"},
          {"--set", "A setting of the device, as KEY=VALUE", Takes::many},
          {"--timeout", "Seconds that the device may take for one case"},
          {"--reconnect", "Seconds to wait for a device whose link drops (exec: waits 120)"},
          {"--power-cycle", "A shell command to run when the device does not come straight back"},
          {"--fault", "Switch on planted bugs in a built-in model, separated by commas"}};
}

DeviceChoice read_device(const Given& given) {
  return {.name = given.text("--device"),
          .settings = parse_settings(given.all("--set"), "--set"),
          .fault = given.text("--fault"),
          .reference = given.text("--reference"),
          .reconnection = {given.number_from_zero("--reconnect"), given.text("--power-cycle")}};
}

}  // namespace opsweep

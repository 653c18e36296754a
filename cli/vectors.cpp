#include "arguments.h"
#include "reports/graphs/model_lines.h"
#include "reports/progress_bar.h"
#include "vectors/export.h"
#include "vectors/verify.h"

namespace opsweep {
namespace {

using Takes = Argument::Takes;

ExportOptions read_export_options(const Given& given, const Target& target) {
  const std::string order = given.text("--layout", "nchw");
  if (order != "nchw" && order != "nhwc") {
    throw InputError("--layout '{}' is not one of nchw, nhwc", order);
  }
  return {
      .selection = read_selection(given),
      .out = given.text("--out"),
      .model = given.text("--model", usual_model(target)),
      .tensors = given.has("--tensors") ? given.all("--tensors") : std::vector<std::string>{"npy"},
      .layout = {order == "nhwc", given.integer("--word-bits", 8, 4096).value_or(0),
                 given.integer("--align", 1, 4096).value_or(1)},
      .on_progress = ProgressBar(),
      .withholds = true};
}

ExitStatus export_cases(const Given& given) {
  const Target target = load_target(given.text("--target"));
  const ExportOptions options = read_export_options(given, target);
  options.check();
  std::vector<CaseSpec> cases = read_plan(given, target).cases;
  if (given.has("--native-only")) {
    std::erase_if(cases, [](const CaseSpec& spec) {
      return spec.documented != Placement::native || spec.placement_only;
    });
  }
  const Manifest manifest = export_vectors(target, cases, options);
  fmt::print(stderr, "{}", terminal_notes(manifest.model_notes));
  fmt::print("{} cases are in {}\n", manifest.cases.size(), options.out.string());
  if (!manifest.left_out.empty()) {
    fmt::print("{} more are not asked for or cannot be written as {}; manifest.json says why\n",
               manifest.left_out.size(), options.model);
  }
  return nothing_failed;
}

ExitStatus verify_cases(const Given& given) {
  const SweepOptions options{.out = given.text("--out"),
                             .jobs = given.integer("--jobs", 1, 4096),
                             .required = Requirements::parse(given.all("--require")),
                             .labels = parse_settings(given.all("--label"), "--label"),
                             .on_progress = ProgressBar(),
                             .expected = read_expectations(given)};
  const SweepOutcome outcome =
      verify_vectors(given.text("folder"), options, given.text("--target"));
  return present(outcome.folder, outcome.failed);
}

const bool registered = commands().add({
    {"vectors export",
     {"Write cases as files, for a lab machine or a test bench",
      target_argument() + selection_arguments() +
          Arguments{
              {"--out", "A new or empty folder", Takes::one, true},
              {"--model",
               "onnx, tflite, or float with calibration data (default: onnx; float for Caffe)"},
              {"--tensors", "Any of npy (the default), bin and hex", Takes::list},
              {"--layout", "nchw (the default: as the model has it) or nhwc"},
              {"--word-bits", "The width of a line of a hex file (default: one element)"},
              {"--align", "Bytes to which each innermost row is padded in bin and hex files"},
              {"--native-only", "Only cases with values that the backend itself must run",
               Takes::nothing}},
      export_cases}},
    {"vectors verify",
     {"Judge the outputs that were written beside exported cases",
      Arguments{{"folder", "What `vectors export` wrote", Takes::one, true},
                {"--target",
                 "A target to judge by, such as one with a tolerance (default: the exported one)"},
                {"--out", "The run's folder (default: a new one under runs/)"},
                {"--jobs", "Worker processes (default: one for each core)"},
                {"--label", "A label to record with the run, as KEY=VALUE", Takes::many}} +
          require_argument() + expectation_arguments(),
      verify_cases}},
});

}  // namespace
}  // namespace opsweep

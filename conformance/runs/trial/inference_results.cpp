#include "conformance/runs/trial/inference_results.h"

#include <algorithm>

#include "core/files.h"
#include "reference_ops/fixed/kernel.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

bool have_same_outputs(const Outcome& one, const Outcome& other) {
  return std::ranges::equal(one.outputs, other.outputs, [](const Tensor& a, const Tensor& b) {
    return a.type() == b.type() && a.chars() == b.chars();
  });
}

bool is_same_answer(const Outcome& one, const Outcome& other) {
  return !other.skipped && !other.unreadable && one.placed == other.placed &&
         one.node_placements == other.node_placements && have_same_outputs(one, other);
}

std::string describe_sizes(const Case& test) {
  std::vector<std::string> inputs;
  for (size_t i = 0; i < test.inputs.size() && test.sizing == Sizing::open; ++i) {
    inputs.push_back(
        fmt::format("{} {}", test.graph.inputs[i], fmt::join(test.inputs[i].shape(), "x")));
  }
  return fmt::format("{}", fmt::join(inputs, ", "));
}

/// The judge has kept the failing inference as the folder's only one. It moves to its place, behind
/// those that led up to it.
void keep_earlier_inferences(const fs::path& folder, std::span<const Case> inferences,
                             size_t failing) {
  const auto data_set = [&](size_t i) { return folder / fmt::format("test_data_set_{}", i); };
  write_file(folder / "model.onnx", inferences.front().model());
  for (size_t i = 1; i < inferences.size(); ++i) {
    fs::remove_all(data_set(i));
  }
  fs::rename(data_set(0), data_set(failing));
  for (size_t i = 0; i < failing; ++i) {
    const Case& test = inferences[i];
    fs::create_directories(data_set(i));
    const auto keep = [&](std::string_view stem, const std::vector<std::string>& names,
                          const std::vector<Tensor>& tensors) {
      for (size_t k = 0; k < tensors.size(); ++k) {
        write_file(data_set(i) / fmt::format("{}_{}.pb", stem, k),
                   write_onnx_tensor(names[k], tensors[k]));
      }
    };
    keep("input", test.graph.inputs, test.inputs);
    keep("output", test.graph.outputs, evaluate_fixed(test.graph, test.inputs, Arithmetic()));
  }
}

/// A case that fails already keeps its reason.
void report_written_inputs(const CaseSpec& spec, std::span<const Outcome> outcomes,
                           Result& result) {
  const auto writer = std::ranges::find_if(
      outcomes, [](const Outcome& outcome) { return !outcome.written_inputs.empty(); });
  if (writer == outcomes.end()) {
    return;
  }
  const std::string words =
      fmt::format("wrote to its input {}", fmt::join(writer->written_inputs, ", "));
  if (result.failed()) {
    result.message += (result.message.empty() ? "the device " : ". The device also ") + words;
    return;
  }
  result.decide({Verdict::fail, Reason::wrote_inputs});
  result.message = "the device " + words;
  name_inference(spec, static_cast<int>(writer - outcomes.begin()), "", result);
}

}  // namespace

void name_inference(const CaseSpec& spec, int inference, const std::string& detail,
                    Result& result) {
  if (spec.usage.inferences > 1) {
    result.inference = inference + 1;
  }
  // What goes wrong in the first has nothing to do with there being others.
  if (inference > 0) {
    result.message = fmt::format(
        "inference {} of {}, on {}{}{}{}", inference + 1, spec.usage.inferences,
        spec.usage.returns_to_first(inference) ? "the first inputs again" : "other inputs",
        detail.empty() ? "" : " (" + detail + ")", result.message.empty() ? "" : ": ",
        result.message);
  }
}

Result judge_inferences(const Judge& judge, const CaseSpec& spec, std::span<const Case> inferences,
                        std::span<const Outcome> outcomes) {
  Result result = judge(spec, inferences[0], outcomes[0]);
  size_t telling = 0;
  for (size_t i = 1; i < outcomes.size() && !result.error; ++i) {
    if (spec.usage.returns_to_first(static_cast<int>(i)) &&
        is_same_answer(outcomes[0], outcomes[i])) {
      continue;
    }
    Result later = judge(spec, inferences[i], outcomes[i]);
    later.tolerated = result.tolerated = result.tolerated || later.tolerated;
    later.deviation = result.deviation = wider(result.deviation, later.deviation);
    if (later.error || (later.failed() && !result.failed())) {
      result = std::move(later);
      telling = i;
    } else if (later.is_skipped_by_device() && !result.failed()) {
      later.message =
          fmt::format("the device skipped inference {} of {}{}{}", i + 1, inferences.size(),
                      later.message.empty() ? "" : ": ", later.message);
      result = std::move(later);
    }
  }
  if (result.error && telling > 0 && have_same_outputs(outcomes[telling - 1], outcomes[telling])) {
    result.message += ". The outputs are those of the inference before";
  }
  if (result.failed()) {
    name_inference(spec, static_cast<int>(telling), describe_sizes(inferences[telling]), result);
  }
  if (!result.tensors.empty() && (telling > 0 || inferences[0].sizing == Sizing::open)) {
    keep_earlier_inferences(judge.folder / result.tensors, inferences, telling);
  }
  report_written_inputs(spec, outcomes, result);
  return result;
}

}  // namespace opsweep

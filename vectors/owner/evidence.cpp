#include "vectors/owner/evidence.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "conformance/cases/usage/inferences.h"
#include "conformance/runs/case_runner.h"
#include "core/files.h"
#include "core/formats/onnx_tensor_file.h"
#include "core/formats/tflite/writer.h"
#include "reference_ops/fixed/kernel.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

constexpr double seconds_for_any_case = 3600;

class ScratchFolder {
 public:
  ScratchFolder() : path_(fs::absolute(fs::temp_directory_path()) / "opsweep-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
      throw Error("cannot make {}: {}", path_, std::strerror(errno));
    }
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  fs::path path() const { return path_; }

 private:
  std::string path_;
};

/// STEM_0.pb, STEM_1.pb and so on, as the judge keeps them.
std::vector<Tensor> kept_tensors(const fs::path& folder, std::string_view stem) {
  std::vector<Tensor> tensors;
  while (true) {
    const fs::path file = folder / fmt::format("{}_{}.pb", stem, tensors.size());
    if (!fs::exists(file)) {
      return tensors;
    }
    tensors.push_back(parse_onnx_tensor(read_file(file)));
  }
}

std::vector<Tensor> reference_outputs(const Case& test) {
  const bool has_none = std::ranges::any_of(
      test.graph.nodes, [](const Node& node) { return find_operator(node.op).declared_only; });
  return has_none ? std::vector<Tensor>() : evaluate_fixed(test.graph, test.inputs, Arithmetic());
}

/// ONNX cannot quantise to int32, so its model gives such a result as float.
void dequantise_int32(const Case& test, InferenceEvidence& inference) {
  for (size_t i = 0; i < inference.expected.size(); ++i) {
    const TensorType& type = test.graph.value(test.graph.outputs.at(i)).type;
    const bool gave_codes = i < inference.actual.size() && !is_float(inference.actual[i].dtype());
    if (type.quantisation && inference.expected[i].dtype() == DType::int32 && !gave_codes) {
      inference.expected[i] = dequantise(inference.expected[i].viewed_as(type));
    }
  }
}

}  // namespace

Evidence gather_evidence(const Target& target, SweepOptions options, const CaseSpec& spec,
                         const Result& earlier) {
  const ScratchFolder scratch;
  options.jobs = 1;
  CaseSpec as_cheap = spec;
  if (earlier.error) {
    // A run keeps the tensors only of cases that cost little, and gives such cases little time.
    as_cheap.cost = 0;
    options.timeout = options.timeout.value_or(seconds_for_any_case);
  }
  CaseRunner runner(target, options, scratch.path());
  Evidence evidence{.result = runner.run(as_cheap),
                    .test = build_case(target, spec, options.selection.seed),
                    .device_description = runner.service().description,
                    .model_format = runner.service().model_format};
  const bool is_tflite = evidence.model_format == "tflite";
  evidence.model = is_tflite ? write_tflite(evidence.test.graph, TfliteUse::compiling).bytes
                             : evidence.test.model();
  if (spec.placement_only) {
    return evidence;
  }
  const std::vector<Case> all = inferences_of(target, spec, options.selection.seed, evidence.test);
  const size_t needed = evidence.result.inference ? *evidence.result.inference : all.size();
  for (size_t i = 0; i < needed; ++i) {
    InferenceEvidence inference{.inputs = all.at(i).inputs};
    if (i + 1 == needed && !evidence.result.tensors.empty()) {
      const fs::path kept = scratch.path() / evidence.result.tensors;
      inference.expected = kept_tensors(kept / fmt::format("test_data_set_{}", i), "output");
      inference.actual = kept_tensors(kept, "actual");
    }
    if (inference.expected.empty()) {
      inference.expected = reference_outputs(all[i]);
    }
    if (!is_tflite) {
      dequantise_int32(all[i], inference);
    }
    evidence.inferences.push_back(std::move(inference));
  }
  return evidence;
}

}  // namespace opsweep

#include "conformance/verdicts/float_comparison.h"

#include <algorithm>

#include "conformance/verdicts/self_check.h"
#include "reference_ops/fixed/kernel.h"

namespace opsweep {
namespace {

/// Makes a slab's mismatch speak of the whole output.
void restate_for_whole(Mismatch& mismatch, int64_t first_sample, const Shape& whole) {
  mismatch.message = fmt::format("counting from sample {}, {}", first_sample, mismatch.message);
  if (mismatch.wrong.empty()) {
    return;
  }
  mismatch.worst_index[0] += first_sample;
  for (WrongElement& element : mismatch.worst) {
    element.index[0] += first_sample;
  }
  mismatch.shape = whole;
  mismatch.wrong.insert(mismatch.wrong.begin(), first_sample * row_major_strides(whole)[0], false);
  mismatch.wrong.resize(element_count(whole));
}

}  // namespace

ComparisonResult compare_with_float(const Case& test, const std::vector<Tensor>& actual,
                                    const Arithmetic& arithmetic, int64_t most_elements,
                                    const Leeway& leeway) {
  if (is_huge(test.graph) && only_moves_codes(test.graph)) {
    return check_exactly(evaluate_fixed(test.graph, test.inputs, arithmetic), actual, leeway);
  }
  Graph bound = test.graph;
  bound.bind_inputs(test.inputs);
  const std::optional<Slabs> slabs = Slabs::of(bound, most_elements);
  if (!slabs) {
    return check_within(envelopes_of(test), actual, leeway);
  }
  const auto has_shape = [&](const std::string& name, const Tensor& tensor) {
    return bound.value(name).type.shape == tensor.shape();
  };
  if (!std::ranges::equal(bound.outputs, actual, has_shape)) {
    return {.mismatch = Mismatch{.message = "the outputs' number or shapes are wrong",
                                 .pattern = "wrong shape"}};
  }
  ComparisonResult result;
  ErrorSize error{0, 0};
  for (int64_t slab = 0; slab < slabs->count(); ++slab) {
    Case part = test;
    part.graph = slabs->graph(slab);
    part.inputs = input_data(part.graph);
    std::vector<Tensor> outputs;
    std::ranges::transform(actual, std::back_inserter(outputs),
                           [&](const Tensor& whole) { return slabs->part(whole, slab); });
    ComparisonResult own = check_within(envelopes_of(part), outputs, leeway);
    result.kind = std::max(result.kind, own.kind);
    result.deviation = wider(result.deviation, own.deviation);
    result.tolerated = result.tolerated || own.tolerated;
    // A spoiling goes unnoticed only if it does in every slab.
    std::erase_if(own.blind_spots, [&](const BlindSpot& spot) {
      return slab > 0 && std::ranges::count(result.blind_spots, spot) == 0;
    });
    result.blind_spots = std::move(own.blind_spots);
    if (!own.mismatch) {
      continue;
    }
    const Tensor& whole = actual[own.mismatch->output];
    error.size = std::max(error.size, own.mismatch->error.size);
    error.share += own.mismatch->error.share *
                   static_cast<double>(outputs[own.mismatch->output].size()) /
                   static_cast<double>(whole.size());
    if (!result.mismatch) {
      result.mismatch = std::move(own.mismatch);
      restate_for_whole(*result.mismatch, slabs->first_sample(slab), whole.shape());
    }
  }
  if (result.mismatch) {
    result.mismatch->error = {error.size, std::min(error.share, 1.0)};
  }
  return result;
}

}  // namespace opsweep

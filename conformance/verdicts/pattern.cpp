#include "conformance/verdicts/pattern.h"

#include <algorithm>

#include "reference_ops/float/kernel.h"

namespace opsweep {

bool is_no_accident(double share, int64_t errors, int64_t tries) {
  double chance = static_cast<double>(tries);
  for (int64_t i = 0; i < std::min<int64_t>(errors, 1 << 16) && chance >= 0.02; ++i) {
    chance *= share;
  }
  return chance < 0.02;
}

std::string describe_pattern(const Case& test, const ComparisonResult& compared,
                             const std::vector<Tensor>& actual) {
  const Mismatch& mismatch = compared.mismatch.value();
  if (!mismatch.pattern.empty()) {
    return mismatch.pattern;
  }
  const Node* writer = test.is_graph() ? test.graph.producer(test.graph.outputs.at(mismatch.output))
                                       : &test.subject_view().node();
  const Attribute* layout =
      writer == nullptr ? nullptr : NodeView(test.graph, *writer).find("layout");
  const auto* word = layout == nullptr ? nullptr : std::get_if<std::string>(layout);
  std::vector<std::string> phrases =
      describe_places(mismatch.shape, mismatch.wrong, word != nullptr && *word == "NHWC");
  if (mismatch.output < compared.expected.size()) {
    const Tensor& expected = compared.expected[mismatch.output];
    std::optional<Tensor> unrounded;
    // The float reference holds every tensor at once, which a huge case cannot afford. In a
    // graph it does not know what the last node was given.
    if (!test.is_graph() && expected.type().quantisation && expected.size() < 1 << 24) {
      unrounded = evaluate_float(test.graph, test.inputs).output_data().at(mismatch.output);
    }
    std::ranges::move(describe_values(expected, actual[mismatch.output], mismatch.wrong, unrounded),
                      std::back_inserter(phrases));
  }
  return phrases.empty() ? "scattered" : fmt::format("{}", fmt::join(phrases, "; "));
}

}  // namespace opsweep

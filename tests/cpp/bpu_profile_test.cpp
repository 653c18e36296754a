#include <algorithm>

#include <gtest/gtest.h>

#include "conformance/runs/planning.h"
#include "conformance/verdicts/compare.h"
#include "models/bpu/driver/tables.h"
#include "reference_ops/fixed/kernel.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

/// The float reference with each 16-bit input moved to the knot below it, or above.
Tensor at_knots(const Case& test, int64_t offset) {
  Graph graph = isolated(test.subject_view());
  const Tensor& codes = test.subject_view().data(0);
  Tensor reals({DType::float32, codes.shape()});
  for (int64_t i = 0; i < codes.size(); ++i) {
    reals.set_real(i,
                   static_cast<double>((codes.integer(i) & ~63) + offset) * codes.type().scale());
  }
  graph.value(graph.nodes[0].inputs[0]).data = reals;
  return evaluate_isolated(graph);
}

/// How far the chord between two knots lies from the function.
void allow_interpolation(const Case& test, Envelope& envelope) {
  const Tensor below = at_knots(test, 0);
  const Tensor above = at_knots(test, 64);
  const double largest_knot = 0x1p22 * envelope.type.scale();
  for (int64_t i = 0; i < below.size(); ++i) {
    const double along = static_cast<double>(test.subject_view().data(0).integer(i) & 63) / 64;
    const bool are_held =
        std::abs(below.real(i)) < largest_knot && std::abs(above.real(i)) < largest_knot;
    const double chord = std::lerp(below.real(i), above.real(i), along);
    envelope.bounds[i] += are_held ? std::abs(chord - envelope.expected.real(i)) : INFINITY;
  }
}

std::vector<Envelope> documented_envelopes(const Case& test) {
  std::vector<Envelope> envelopes = envelopes_of(test);
  const NodeView node = test.subject_view();
  const std::string& op = node.node().op;
  const bool is_table = bpu::table_functions().find(op) != nullptr || op == "caffe.ELU";
  for (Envelope& envelope : envelopes) {
    envelope.bounds.resize(envelope.expected.size());
    if (is_table && node.input(0).dtype == DType::int16) {
      allow_interpolation(test, envelope);
    } else if (op == "LSTM" || op == "caffe.LSTM") {
      const auto steps = static_cast<double>(node.shape(0)[0]);
      std::ranges::for_each(envelope.bounds, [&](double& bound) { bound += steps * 0x1p-12; });
    } else if (std::ranges::count(envelope.bounds, 0) == envelope.expected.size()) {
      envelope.bounds.clear();
    }
  }
  return envelopes;
}

class BpuProfile : public testing::TestWithParam<const char*> {};

// Model and reference could agree on nonsense, so the fixed-point kernels answer to the float ones.
TEST_P(BpuProfile, StaysWithinItsBoundOfTheFloatReference) {
  const Target target = load_target(GetParam());
  int compared = 0;
  for (const CaseSpec& spec : make_plan(target, {}).cases) {
    if (!spec.graph && spec.documented == Placement::native && spec.cost < 2e4) {
      const Case test = build_case(target, spec, 0);
      const auto result = compare_within(
          documented_envelopes(test), evaluate_fixed(test.graph, test.inputs, target.arithmetic));
      EXPECT_FALSE(result.mismatch) << spec.id << ": " << result.mismatch->message;
      ++compared;
    }
  }
  EXPECT_GT(compared, 500);
}

INSTANTIATE_TEST_SUITE_P(Of, BpuProfile, testing::Values("x5", "x5-caffe"));

}  // namespace
}  // namespace opsweep

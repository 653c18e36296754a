#include <gtest/gtest.h>

#include "conformance/runs/planning.h"
#include "conformance/verdicts/compare.h"
#include "core/digest.h"
#include "core/formats/tflite/reader.h"
#include "core/formats/tflite/writer.h"
#include "reference_ops/fixed/kernel.h"

namespace opsweep {
namespace {

struct Planned {
  explicit Planned(const std::string& name)
      : target(load_target(name)), plan(make_plan(target, {})) {}

  Target target;
  Plan plan;
};

/// Planning takes longer than the tests that use the plan.
const Planned& planned(const std::string& name) {
  static std::map<std::string, Planned> plans;
  return plans.try_emplace(name, name).first->second;
}

/// Visits a third of the target's small native smoke cases. Returns how many `visit` counted.
template <class Visit>
int for_each_case(const std::string& name, Visit visit) {
  const auto& [target, plan] = planned(name);
  int count = 0;
  for (const CaseSpec& spec : plan.cases) {
    if (!spec.graph && spec.documented == Placement::native && spec.cost < 5e3 &&
        hash_of(spec.id) % 3 == 0) {
      count += visit(spec, build_case(target, spec, 0)) ? 1 : 0;
    }
  }
  return count;
}

class AffineProfile : public testing::TestWithParam<const char*> {};

// Model and reference could agree on nonsense, so the fixed-point kernels answer to the float ones.
TEST_P(AffineProfile, StaysWithinItsBoundOfTheFloatReference) {
  const Target& target = planned(GetParam()).target;
  const int compared = for_each_case(GetParam(), [&](const CaseSpec& spec, const Case& test) {
    if (!has_fixed_point_definition(test.subject_view(), target.arithmetic)) {
      return false;
    }
    const ComparisonResult result = compare_within(
        envelopes_of(test), evaluate_fixed(test.graph, test.inputs, target.arithmetic));
    EXPECT_FALSE(result.mismatch) << spec.id << ": " << result.mismatch->message;
    return true;
  });
  EXPECT_GT(compared, 300);
}

INSTANTIATE_TEST_SUITE_P(Of, AffineProfile, testing::Values("armnn-nnapi", "snpe-dsp"));

TEST(LstmSteps, StayWithinTheirBoundsOnEveryCode) {
  Tensor codes({DType::int16, {1 << 16}});
  for (int64_t i = 0; i < codes.size(); ++i) {
    codes.set_integer(i, i);
  }
  for (const std::string op : {"nnapi.GATE_LOGISTIC", "nnapi.GATE_TANH"}) {
    for (const float scale : {0x1p-9F, 0x1p-11F, 0x1p-12F, 0x1p-15F}) {
      Case test{.graph = {21, {{"step", op, {"x"}, {"y"}}}, {}, {"x"}, {"y"}}};
      test.graph.values["x"].type = {DType::int16, codes.shape(), Quantisation{{scale}}};
      test.graph.values["y"].type = {DType::int16, codes.shape(), Quantisation{{0x1p-15F}}};
      test.inputs = {codes.viewed_as(test.graph.value("x").type)};
      const ComparisonResult result = compare_within(
          envelopes_of(test), evaluate_fixed(test.graph, test.inputs, profile_named("nnapi")));
      EXPECT_FALSE(result.mismatch) << op << " at " << scale << ": " << result.mismatch->message;
    }
  }
}

TEST(Tflite, AWrittenCaseReadsBackWithTheSameResults) {
  const Target& target = planned("armnn-nnapi").target;
  const int compared = for_each_case("armnn-nnapi", [&](const CaseSpec& spec, const Case& test) {
    const TfliteModel model = write_tflite(test.graph);
    if (model.bytes.empty()) {
      EXPECT_TRUE(model.objection.starts_with("TFLite has no "))
          << spec.id << ": " << model.objection;
      return false;
    }
    const ComparisonResult result =
        compare_exactly(evaluate_fixed(test.graph, test.inputs, target.arithmetic),
                        evaluate_fixed(parse_tflite(model.bytes), test.inputs, target.arithmetic));
    EXPECT_FALSE(result.mismatch) << spec.id << ": " << result.mismatch->message;
    return true;
  });
  EXPECT_GT(compared, 1000);
}

TEST(Tflite, AModelWithAnyByteChangedOrCutIsReadOrRefused) {
  const Target target = load_target("armnn-nnapi");
  const Plan plan =
      make_plan(target, {.ops = {"DEPTHWISE_CONV_2D", "STRIDED_SLICE", "TRANSPOSE_CONV_2D"},
                         .filter = "*/int8/base/random"});
  ASSERT_EQ(plan.cases.size(), 3);
  for (const CaseSpec& spec : plan.cases) {
    const std::string bytes = write_tflite(build_case(target, spec, 0).graph).bytes;
    int refused = 0;
    for (size_t at = 0; at < bytes.size(); ++at) {
      std::string changed = bytes;
      changed[at] = static_cast<char>(at % 2 == 0 ? changed[at] + 1 : ~changed[at]);
      for (const std::string& damaged : {changed, bytes.substr(0, at)}) {
        try {
          parse_tflite(damaged);
        } catch (const InputError&) {
          ++refused;
        }
      }
    }
    EXPECT_GT(refused, bytes.size());
  }
}

}  // namespace
}  // namespace opsweep

#include <gtest/gtest.h>

#include "cases.h"
#include "conformance/verdicts/pattern.h"
#include "core/float_format.h"
#include "core/random.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

const Target& standard() {
  static const Target target = load_target("onnx");
  return target;
}

Tensor copy_of(const Tensor& tensor) { return Tensor::of_bytes(tensor.type(), tensor.chars()); }

TEST(Comparison, NamesOneWrongElement) {
  const std::vector<Envelope> envelopes =
      envelopes_of(case_with(standard(), "Conv", {{"type", "float32"}}));
  Tensor actual = copy_of(envelopes[0].expected);
  EXPECT_FALSE(compare_within(envelopes, {actual}).mismatch);
  actual.set_real(7, actual.real(7) + 1e-3);
  const Mismatch mismatch = compare_within(envelopes, {actual}).mismatch.value();
  EXPECT_EQ(mismatch.elements, 1);
  EXPECT_EQ(mismatch.worst_index, unravel(7, actual.shape()));
  EXPECT_EQ(mismatch.expected, envelopes[0].expected.real(7));
  EXPECT_EQ(mismatch.actual, actual.real(7));
  EXPECT_GT(mismatch.bound, 0);
}

TEST(Comparison, MeasuresTheWorstErrorOfAllOutputs) {
  const auto reals = [](const std::vector<double>& values) {
    return Tensor::of_reals(DType::float32, {std::ssize(values)}, values);
  };
  const Tensor right = reals({1, -8, INFINITY, 2});
  const auto error_of = [&](const std::vector<Tensor>& actual) {
    const ErrorSize error = compare_exactly({right, right}, actual).mismatch.value().error;
    return std::pair(error.size, error.share);
  };
  EXPECT_EQ(error_of({reals({5, -8, INFINITY, 2}), reals({2, -7, INFINITY, 3})}),
            std::pair(0.5, 0.75));
  EXPECT_EQ(error_of({right, reals({NAN, -8, INFINITY, 2})}), std::pair(HUGE_VAL, 0.25));
  EXPECT_EQ(error_of({right, reals({1})}), std::pair(HUGE_VAL, 1.0));

  const TensorType codes{DType::uint8, {2}, Quantisation{{0.5F}, 100}};
  const Tensor expected = Tensor::of_integers(DType::uint8, {2}, {90, 120}).viewed_as(codes);
  const Tensor actual = Tensor::of_integers(DType::uint8, {2}, {95, 120});
  EXPECT_EQ(compare_exactly({expected}, {actual}).mismatch.value().error.size, 0.25);
}

TEST(Comparison, CatchesOneDroppedTapIn32767) {
  for (const char* type : {"float32", "float16"}) {
    const Case test =
        case_with(standard(), "MatMul", {{"type", type}, {"k", "32767"}, {"data", "sparse"}});
    Case dropped = test;
    dropped.inputs[0] = copy_of(test.inputs[0]);
    dropped.inputs[0].set_real(test.inputs[0].size() - 1, 0);
    EXPECT_TRUE(compare_within(envelopes_of(test), {envelopes_of(dropped)[0].expected}).mismatch)
        << type;
  }
}

TEST(Comparison, RejectsAnAllZeroFloat16Sum) {
  const auto envelopes =
      envelopes_of(case_with(standard(), "MatMul", {{"type", "float16"}, {"k", "32767"}}));
  EXPECT_TRUE(compare_within(envelopes, {Tensor(envelopes[0].expected.type())}).mismatch);
}

TEST(Comparison, RejectsOneSidedRounding) {
  const Target target = load_target("x5");
  const Envelope envelope = envelopes_of(case_with(target, "Add", {{"d3", "64"}}))[0];
  EXPECT_FALSE(compare_within({envelope}, {quantise(envelope.expected, envelope.type)}).mismatch);
  Tensor truncated(envelope.type);
  for (int64_t i = 0; i < truncated.size(); ++i) {
    truncated.set_real(i, std::floor(envelope.expected.real(i) / envelope.type.scale()));
  }
  EXPECT_EQ(compare_within({envelope}, {truncated}).mismatch.value().pattern,
            "mostly one step low");
}

TEST(Comparison, AcceptsAnyErrorWithinABoundAndNoneBeyond) {
  Random random(3);
  for (const char* op : {"Exp", "Softmax", "Gemm", "LayerNormalization", "Resize", "ReduceMean"}) {
    const Envelope envelope = envelopes_of(case_with(standard(), op, {{"type", "float32"}}))[0];
    for (int trial = 0; trial < 50; ++trial) {
      const int64_t i = random.integer(0, envelope.expected.size() - 1);
      const double expected = envelope.expected.real(i);
      const double bound = envelope.bounds.empty() ? 0 : envelope.bounds[i];
      const double ulp = format_of(DType::float32).ulp(expected);
      EXPECT_LT(bound, 1e-3 * (1 + std::abs(expected))) << op;
      for (const double error : {std::max(bound - 2 * ulp, 0.0), 2 * bound + 2 * ulp}) {
        Tensor actual = copy_of(envelope.expected);
        actual.set_real(i, expected + random.sign() * error);
        EXPECT_EQ(compare_within({envelope}, {actual}).mismatch.has_value(), error > bound) << op;
      }
    }
  }
}

TEST(Pattern, SaysWhereTheErrorsLie) {
  const Shape shape{2, 40, 9, 9};
  const auto places = [&](auto is_wrong) {
    std::vector<bool> wrong;
    for (int64_t i = 0; i < element_count(shape); ++i) {
      wrong.push_back(is_wrong(unravel(i, shape)));
    }
    return describe_places(shape, wrong);
  };
  using Words = std::vector<std::string>;
  EXPECT_EQ(places([](Shape at) { return at[1] >= 32; }), Words{"only channels from 32 up"});
  EXPECT_EQ(places([](Shape at) { return at[0] == 1; }), Words{"only the second batch"});
  EXPECT_EQ(places([](Shape at) { return at[2] % 8 == 0 || at[3] % 8 == 0; }),
            Words{"only the border"});
}

}  // namespace
}  // namespace opsweep

#include <cmath>
#include <fstream>

#include <gtest/gtest.h>

#include "devices/device.h"
#include "example.h"

namespace opsweep {
namespace {

/// What Android's own tests allow.
double tolerance(const Tensor& expected, int64_t index) {
  const double magnitude = std::abs(expected.real(index));
  if (expected.dtype() == DType::float32) {
    return 1e-5 + 5 * 0x1p-23 * magnitude;
  }
  if (expected.dtype() == DType::float16) {
    return 5 * 0x1p-10 * (1 + magnitude);
  }
  return expected.type().quantisation ? 1 : 0;
}

/// Empty if there is none.
std::string difference(const Tensor& expected, const Tensor& actual) {
  if (expected.dtype() != actual.dtype() || expected.shape() != actual.shape()) {
    return fmt::format("{}, not {}", to_string(actual.type()), to_string(expected.type()));
  }
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double wanted = expected.real(i);
    const double value = actual.real(i);
    const bool is_near =
        std::isfinite(wanted) && std::abs(value - wanted) <= tolerance(expected, i);
    if (!is_near && value != wanted && !(std::isnan(value) && std::isnan(wanted))) {
      return fmt::format("element {} is {}, not {}", i, value, wanted);
    }
  }
  return "";
}

void check(const Example& example, Device& device) {
  const Outcome outcome = device.run(example.test);
  ASSERT_EQ(outcome.placed, Placement::native) << outcome.message;
  ASSERT_EQ(outcome.outputs.size(), example.expected.size());
  for (size_t i = 0; i < example.expected.size(); ++i) {
    if (example.expected[i]) {
      EXPECT_EQ(difference(*example.expected[i], outcome.outputs[i]), "") << "output " << i;
    }
  }
}

class AndroidExamples : public testing::TestWithParam<const char*> {};

TEST_P(AndroidExamples, PassWithinAndroidsTolerances) {
  const char* folder = std::getenv("OPSWEEP_NNAPI_EXAMPLES");
  if (folder == nullptr) {
    GTEST_SKIP() << "set OPSWEEP_NNAPI_EXAMPLES to run this";
  }
  // Without its rules, so that the types that Arm NN leaves to the CPU reach the device too.
  Target target = load_target("armnn-nnapi");
  for (Row& row : target.rows) {
    row.backend = Column();
  }
  const std::unique_ptr<Device> device = open_device({GetParam()}, target);
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    std::ifstream lines(file.path());
    for (std::string line; file.path().extension() == ".jsonl" && std::getline(lines, line);
         ++count) {
      SCOPED_TRACE(line.substr(0, line.find(',')));
      EXPECT_NO_THROW(check(parse_example(line), *device));
    }
  }
  EXPECT_EQ(count, 1329);
}

INSTANTIATE_TEST_SUITE_P(On, AndroidExamples, testing::Values("reference", "npu"),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace opsweep

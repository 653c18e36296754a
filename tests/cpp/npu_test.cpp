#include <gtest/gtest.h>

#include "cases.h"
#include "conformance/verdicts/envelope.h"
#include "core/random.h"
#include "devices/hosted_model.h"
#include "models/npu/hw/rounding.h"

namespace opsweep {
namespace {

std::set<std::string> busy_units(const std::string& target_name, const std::string& row,
                                 const std::map<std::string, std::string>& params) {
  const Target target = load_target(target_name);
  const std::unique_ptr<Device> device = open_device({"npu"}, target);
  std::vector<sim::Activity> jobs;
  dynamic_cast<HostedModel&>(*device).run(case_with(target, row, params), jobs);
  std::set<std::string> names;
  for (const auto& [name, unit] : jobs.at(0).units) {
    if (unit.commands > 0 && !sim::is_dma_queue(unit.queue)) {
      names.insert(name);
    }
  }
  return names;
}

TEST(Npu, GivesEachKindOfWorkToItsUnit) {
  const auto units = [](const char* row, const char* type) {
    return busy_units("armnn-nnapi", row, {{"type", type}});
  };
  for (const char* type : {"int8", "float32"}) {
    for (const char* row :
         {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV_2D"}) {
      EXPECT_TRUE(units(row, type).contains("array")) << row;
      EXPECT_FALSE(units(row, type).contains("scalar")) << row;
    }
    for (const char* row : {"ADD", "MAX_POOL_2D", "MEAN", "SOFTMAX", "RESIZE_BILINEAR"}) {
      EXPECT_EQ(units(row, type), std::set<std::string>{"vector"}) << row;
    }
    EXPECT_TRUE(units("ARGMAX", type).contains("scalar"));
  }
}

TEST(Npu, LeavesTheScalarCoreToSortingBoxesAndIndices) {
  std::set<std::string> rows;
  for (const Row& row : load_target("snpe-gpu-fp16").rows) {
    if (row.best() == Placement::native &&
        busy_units("snpe-gpu-fp16", row.key, {{"data", "random"}}).contains("scalar")) {
      rows.insert(row.op);
    }
  }
  EXPECT_EQ(rows, (std::set<std::string>{"ArgMax", "opsweep.HeatmapMaxKeypoint"}));
}

TEST(Npu, SnpesHybridModeIsNearerTheExactSum) {
  std::vector<double> errors;
  for (const char* name : {"snpe-gpu-hybrid", "snpe-gpu-fp16"}) {
    const Target target = load_target(name);
    const Case test = case_with(target, "Convolution", {{"channels", "512"}});
    const Tensor exact = envelopes_of(test)[0].expected;
    const Tensor actual = open_device({"npu"}, target)->run(test).outputs.at(0);
    errors.push_back(0);
    for (int64_t i = 0; i < exact.size(); ++i) {
      errors.back() += std::abs(actual.real(i) - exact.real(i));
    }
  }
  EXPECT_LT(10 * errors[0], errors[1]);
}

TEST(Npu, RoundsInLanesAsItDoesOneByOne) {
  Random random(4);
  for (int trial = 0; trial < 2000; ++trial) {
    const auto rounding = static_cast<npu::Rounding>(trial % 4);
    std::array<int64_t, 19> a{};
    std::array<int64_t, 19> b{};
    std::array<int64_t, 19> shifts{};
    const int64_t reach = int64_t{1} << random.integer(1, 34);
    for (size_t i = 0; i < a.size(); ++i) {
      a[i] = random.integer(-reach, reach);
      b[i] = random.integer(-reach, reach);
      shifts[i] = trial % 3 == 0 ? random.integer(-2, 64) : random.integer(0, trial % 62);
    }
    std::array<int64_t, 19> results{};
    npu::scaled_products(a.data(), b.data(), shifts.data(), a.size(), rounding, results.data());
    for (size_t i = 0; i < a.size(); ++i) {
      ASSERT_EQ(results[i], npu::wide_scaled_product(a[i], b[i], shifts[i], rounding));
    }
  }
}

}  // namespace
}  // namespace opsweep

#include <gtest/gtest.h>

#include "conformance/cases/draft.h"
#include "core/ops/composite.h"
#include "models/bpu/driver/lowering.h"
#include "reference_ops/evaluator.h"
#include "reference_ops/fixed/kernel.h"

namespace opsweep {
namespace {

TEST(Registries, EveryOperatorHasABuilderAndAFloatKernel) {
  for (const auto& [name, op] : operators().entries()) {
    EXPECT_NE(builders().find(op.family), nullptr) << name;
    EXPECT_TRUE(op.declared_only || float_kernels().find(name) != nullptr ||
                value_kernels().find(name) != nullptr || expansions().find(name) != nullptr)
        << name;
  }
}

TEST(Registries, EveryOperatorKnowsItsDomain) {
  for (const auto& [name, op] : operators().entries()) {
    EXPECT_EQ(op.domain, OperatorName::of(name).domain) << name;
  }
}

TEST(Registries, EveryKernelHasAnOperator) {
  for (const std::string& name : float_kernels().names()) {
    EXPECT_NE(operators().find(name), nullptr) << name;
  }
  for (const std::string& key : fixed_kernels().names()) {
    const std::string name = key.substr(key.find('/') + 1);
    EXPECT_TRUE(name.starts_with('*') || operators().find(name) != nullptr) << key;
  }
}

TEST(Registries, EveryBpuLoweringHasAFixedPointReference) {
  for (const std::string& name : bpu::lowerings().names()) {
    // Not takes only truth values, which have no scale.
    EXPECT_TRUE(find_operator(name).effect == Effect::moves || name == "Not" ||
                !bpu::lowerings().find(name)->lower ||
                fixed_kernels().find("bpu/" + name) != nullptr)
        << name;
  }
}

}  // namespace
}  // namespace opsweep

#include <algorithm>

#include <gtest/gtest.h>

#include "conformance/runs/planning.h"
#include "scratch.h"

namespace opsweep {
namespace {

/// With x = 7, shape = [2, 3, 4], mode = 'linear', and gone missing.
bool holds(const std::string& rule) {
  const std::map<std::string, size_t> slots{{"x", 0}, {"shape", 1}, {"mode", 2}, {"gone", 3}};
  const Facts facts{7, std::vector<int64_t>{2, 3, 4}, std::string("linear"), {}};
  return distance(parse_rule(rule, [&](auto& name) { return slots.at(name); }), true, facts) == 0;
}

TEST(Rule, Evaluates) {
  for (const char* rule :
       {"1 <= x <= 7", "1 + 2 * 3 == x", "x // 2 == 3 and x / 2 == 3.5", "x -1 == 6", "x % 4 == 3",
        "shape[-1] == 4", "shape == [2, 3, 4]", "max(shape) < x", "mode not in ['cubic']",
        "not x < 7", "x < 0 or x > 6 and x != 8", "gone > 9", "not gone", "power_of_two(x + 1)",
        "count(shape) == 3"}) {
    EXPECT_TRUE(holds(rule)) << rule;
  }
  for (const char* rule : {"1 <= x < 7", "x > 7", "mode == 'cubic'", "(x < 0 or x > 6) and x == 8",
                           "power_of_two(x)", "x in [1, 2]", "gone > 9 and x < 0"}) {
    EXPECT_FALSE(holds(rule)) << rule;
  }
}

TEST(Rule, RejectsBadSyntax) {
  for (const std::string& rule :
       std::vector<std::string>{"", "x <", "x = 7", "(x < 1", "mode == 'a", "x in 3", "root(x)",
                                std::string(40, '(') + "x"}) {
    EXPECT_THROW(holds(rule), InputError) << rule;
  }
}

const RulePlan& planned(const Plan& plan, const std::string& name) {
  return *std::ranges::find(plan.rules, name, [](const RulePlan& rule) { return rule.rule->name; });
}

TEST(LimitCases, LieOnBothSidesOfAProduct) {
  const Target target = load_target("x5");
  const Plan plan = make_plan(target, {.ops = {"Conv"}});
  EXPECT_EQ(planned(plan, "kernel_volume").sides[0].actual, FeatureValue(32767));
  EXPECT_EQ(planned(plan, "kernel_volume").sides[1].actual, FeatureValue(32768));
  EXPECT_EQ(planned(plan, "bytes").sides[1].actual, FeatureValue((1 << 30) + 1));
  EXPECT_EQ(planned(plan, "kernel_height").sides[1].impossible, "kernel.h is never below 1");
}

TEST(LimitCases, TellImpliedRulesFromOnesThatOnlyClaimIt) {
  const Scratch scratch;
  const Target target = scratch.target(R"(
    extends = "x5"
    [op.MaxPool.bpu]
    looser = "kernel.h <= 300"
    pretender = { holds = "kernel.w <= 20", implied_by = "pad_width" }
  )");
  const Plan plan = make_plan(target, {.ops = {"MaxPool"}});
  EXPECT_EQ(planned(plan, "looser").implied_by, std::vector<std::string>{"kernel_height"});
  EXPECT_FALSE(planned(plan, "looser").counts());
  EXPECT_TRUE(planned(plan, "pretender").counts());
}

}  // namespace
}  // namespace opsweep

#include "conformance/runs/review.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "conformance/runs/result_format.h"
#include "scratch.h"

namespace opsweep {
namespace {

Result result_with(Decision decision, const std::string& id = "a") {
  Result result({.id = id, .op = "Relu"});
  result.digest = "same";
  result.decide(decision);
  if (decision.verdict != Verdict::skipped) {
    result.comparison = Comparison::exact;
  }
  return result;
}

Result mismatch_of_size(double size) {
  Result result = result_with({Verdict::fail, Reason::mismatch});
  result.error = {size, 0.01};
  return result;
}

Result pass_in_cycles(Cycles cycles) {
  Result result = result_with({Verdict::pass});
  result.cycles = cycles;
  return result;
}

class Status : public testing::Test {
 protected:
  StoredRun stored(const std::vector<Result>& results) {
    const std::filesystem::path folder = scratch_ / std::to_string(runs_++);
    std::filesystem::create_directory(folder);
    std::string lines;
    for (const Result& result : results) {
      lines += result_line(result) + "\n";
    }
    write_file(folder / "results.jsonl", lines);
    return {folder, summarise(folder, {.required = required}, {})};
  }

  /// Of one case, in a run whose other case passes. It checks that the run's status follows.
  Standing standing(const Result& now, std::optional<Result> before = {}, Waivers waivers = {}) {
    const Result other = result_with({Verdict::pass}, "other");
    const StoredRun run = stored({now, other});
    std::optional<Baseline> baseline;
    if (before) {
      baseline = Baseline::compare(stored({*before, other}), run, default_cycle_threshold);
    }
    const Review review(run, std::move(waivers), baseline);
    EXPECT_EQ(review.failed(), fails_run(review.standing_of(now)));
    return review.standing_of(now);
  }

  const Result pass = result_with({Verdict::pass});
  const Result crash = result_with({Verdict::fail, Reason::crash});
  const Result skip = result_with({Verdict::skipped, Reason::cannot_run});
  Requirements required;

 private:
  Scratch scratch_;
  int runs_ = 0;
};

TEST_F(Status, WithoutABaselineEveryFailureCounts) {
  EXPECT_EQ(standing(pass), Standing::clear);
  EXPECT_EQ(standing(crash), Standing::fresh);
  EXPECT_EQ(standing(skip), Standing::clear);
  required.all = true;
  EXPECT_EQ(standing(skip), Standing::required);
}

TEST_F(Status, ARunThatComparedNothingFails) {
  EXPECT_TRUE(Review(stored({skip}), {}, {}).failed());
}

TEST_F(Status, ABaselineExcusesOnlyTheSameFailure) {
  EXPECT_EQ(standing(crash, crash), Standing::known);
  EXPECT_EQ(standing(crash, pass), Standing::fresh);
  EXPECT_EQ(standing(crash, mismatch_of_size(1)), Standing::fresh);
  EXPECT_EQ(standing(mismatch_of_size(8), mismatch_of_size(1)), Standing::known);
  EXPECT_EQ(standing(mismatch_of_size(9), mismatch_of_size(1)), Standing::worsened);
  EXPECT_EQ(standing(mismatch_of_size(INFINITY), mismatch_of_size(1)), Standing::worsened);
}

TEST_F(Status, LosingGroundFailsWithoutAFailure) {
  EXPECT_EQ(standing(skip, pass), Standing::newly_skipped);
  EXPECT_EQ(standing(result_with({Verdict::fallback}), pass), Standing::new_fallback);
  EXPECT_EQ(standing(pass_in_cycles(105), pass_in_cycles(100)), Standing::clear);
  EXPECT_EQ(standing(pass_in_cycles(106), pass_in_cycles(100)), Standing::cycle_regression);
}

TEST_F(Status, AWaiverHoldsOnlyAsItIsWritten) {
  const Result wrong = mismatch_of_size(0.5);
  EXPECT_EQ(standing(wrong, {}, {{.pattern = "*"}}), Standing::waived);
  EXPECT_EQ(standing(wrong, {}, {{.pattern = "b"}}), Standing::fresh);
  EXPECT_EQ(standing(wrong, {}, {{.pattern = "*", .failure = Reason::crash}}), Standing::fresh);
  EXPECT_EQ(standing(wrong, wrong, {{.pattern = "*", .expired = true}}), Standing::waiver_expired);
  EXPECT_EQ(standing(wrong, wrong, {{.pattern = "*", .max_error = 0.4}}),
            Standing::waiver_exceeded);
}

TEST(ResultLine, KeepsNumbersThatJsonLacks) {
  Result result = mismatch_of_size(INFINITY);
  result.params = {{"axis", -1}, {"mode", "edge"}};
  result.mismatch = {.elements = 1, .worst_element = {{3}, -HUGE_VAL, NAN, 0.1}};
  const Result read = parse_result(result_line(result)).value();
  EXPECT_EQ(read.params, result.params);
  EXPECT_EQ(read.mismatch.value().worst_element.expected, -HUGE_VAL);
  EXPECT_TRUE(std::isnan(read.mismatch.value().worst_element.actual));
  EXPECT_EQ(result_line(read), result_line(result));
}

TEST(ResultLine, IsNoResultIfAnyFieldIsOfTheWrongType) {
  const Json whole = describe(mismatch_of_size(1));
  for (const auto& [key, value] : whole.items()) {
    Json damaged = whole;
    damaged[key] = Json::array({1});
    EXPECT_FALSE(parse_result(to_text(damaged))) << key;
  }
}

}  // namespace
}  // namespace opsweep

#include <csignal>

#include <gtest/gtest.h>
#include <unistd.h>

#include "conformance/runs/stored_run.h"
#include "conformance/runs/sweep.h"
#include "scratch.h"

namespace opsweep {
namespace {

using enum Placement;

TEST(Verdict, FollowsTheTable) {
  const auto expect = [](Observation observed, Requirements required, Verdict verdict,
                         const char* reason) {
    EXPECT_EQ(decide(observed, required), (Decision{verdict, parse_reason(reason).value()}))
        << reason;
  };
  expect({native, native}, {}, Verdict::pass, "");
  expect({native, folded}, {}, Verdict::pass, "");
  expect({folded, native}, {}, Verdict::pass, "");
  expect({fallback, fallback}, {}, Verdict::fallback, "");
  expect({refused, refused}, {}, Verdict::unsupported, "");
  expect({refused, native, true}, {}, Verdict::fail, "mismatch");
  expect({fallback, refused}, {}, Verdict::fail, "refused");
  expect({folded, fallback}, {}, Verdict::fail, "unexpected_fallback");
  expect({fallback, native}, {}, Verdict::pass, "beyond_limits");
  expect({refused, fallback}, {}, Verdict::fallback, "beyond_limits");
  expect({fallback, native}, {.limits = true}, Verdict::fail, "beyond_limits");
  expect({refused, std::nullopt}, {.limits = true}, Verdict::fail, "beyond_limits");
  expect({native, native, false, true}, {}, Verdict::skipped, "placement_only");
  expect({native, fallback, false, true}, {}, Verdict::fail, "unexpected_fallback");
  expect({fallback, std::nullopt}, {}, Verdict::pass, "placement_unknown");
  expect({native, std::nullopt}, {.placement = true}, Verdict::fail, "placement_unknown");
}

const std::string victim = "Relu/int8/base/random";

/// The reference device, but for one case.
class Misbehaving : public Device {
 public:
  Misbehaving(const DeviceChoice& choice, const Target& target)
      : how_(choice.argument()), honest_(kind_of({"reference"}).open({}, target)) {}

  Outcome run(const Case& test) override {
    Outcome outcome = honest_->run(test);
    if (test.id != victim) {
      return outcome;
    }
    if (how_ == "crash") {
      std::fputs("last words", stderr);
      // A sanitizer's report would take the place of those words.
      std::signal(SIGSEGV, SIG_DFL);
      std::raise(SIGSEGV);
    } else if (how_ == "hang") {
      pause();
    }
    outcome.placed = parse_placement(how_);
    return outcome;
  }

 private:
  std::string how_;
  std::unique_ptr<Device> honest_;
};

const bool registered = device_kinds().add({{"misbehaving", {[](auto& choice, auto& target) {
                                               return std::make_unique<Misbehaving>(choice, target);
                                             }}}});

class MisbehavingDevice : public testing::TestWithParam<std::array<std::string, 3>> {};

TEST_P(MisbehavingDevice, FailsThatCaseAlone) {
  const auto& [how, reason, message] = GetParam();
  const Scratch scratch;
  const SweepOutcome outcome =
      sweep(load_target("x5"), {.selection = {.ops = {"Relu"}, .filter = "*/base/*"},
                                .device = {"misbehaving:" + how},
                                .out = scratch / "run",
                                .jobs = 1,
                                .timeout = how == "hang" ? 2 : 60});
  EXPECT_TRUE(outcome.failed);
  const StoredRun run(outcome.folder);
  EXPECT_EQ(run.summary.counts[Verdict::fail], 1);
  EXPECT_GT(run.summary.counts[Verdict::pass], 0);
  run.for_each_result([&](const Result& result) {
    if (result.id == victim) {
      EXPECT_EQ(name_of(result.reason), reason);
      EXPECT_NE(result.message.find(message), std::string::npos);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(
    , MisbehavingDevice,
    testing::Values(std::array<std::string, 3>{"fallback", "unexpected_fallback", ""},
                    std::array<std::string, 3>{"refused", "refused", ""},
                    std::array<std::string, 3>{"crash", "crash", "last words"},
                    std::array<std::string, 3>{"hang", "timeout", "no answer"}));

}  // namespace
}  // namespace opsweep

#pragma once

// A sweep turned inside out, for a test bench that owns the process and its time: the bench draws
// cases and hands back outputs. cocotb and DPI-C are thin layers over this.

#include "conformance/cases/novelties.h"
#include "conformance/runs/judging.h"
#include "conformance/runs/sweep.h"
#include "vectors/memory_image.h"

namespace opsweep {

struct BenchOptions {
  /// Of the design. The run's device is "bench:" and this.
  std::string name = "design";
  MemoryLayout layout;
  /// The design promises the target's fixed-point profile bit for bit. Otherwise it is held to the
  /// float reference's bounds.
  bool exact = true;
};

/// Throws InputError unless it is "nchw" or "nhwc".
bool is_channels_last(const std::string& layout);

/// A case that is with the bench.
struct DrawnCase {
  size_t number = 0;
  CaseSpec spec;
  Case test;
};

/// Its cases are the selected ones that have values and that the backend itself must run. Any
/// number may be out at once.
class BenchRun {
 public:
  BenchRun(Target target, SweepOptions sweep, BenchOptions options);
  BenchRun(const BenchRun&) = delete;
  BenchRun& operator=(const BenchRun&) = delete;
  ~BenchRun() = default;

  const Arithmetic& arithmetic() const { return target_.arithmetic; }
  const MemoryLayout& layout() const { return options_.layout; }
  const Target& target() const { return target_; }

  /// Null when none is left.
  std::shared_ptr<const DrawnCase> draw();

  /// Each of these three gives a case its one result, and throws InputError for a second.
  /// An output is its image in the layout. One of the wrong size fails the case.
  Result check(const DrawnCase& drawn, const std::vector<std::string>& images,
               std::optional<Cycles> cycles);
  Result skip(const DrawnCase& drawn, const std::string& why);
  Result fail(const DrawnCase& drawn, const std::string& why);

  struct Ending {
    SweepOutcome outcome;
    /// For a terminal.
    std::string text;
  };

  /// Writes the run's summary and reports. A bench that ends early fails: so do the cases that it
  /// left unanswered, or else the first that it never drew. `cause` may say why it ended.
  Ending finish(const std::string& cause = {});

 private:
  Result record(const DrawnCase& drawn, const Outcome& outcome);
  Result result_without_bench(const CaseSpec& spec, Decision decision,
                              const std::string& why) const;
  void require_open() const;

  Target target_;
  BenchOptions options_;
  SweepOptions sweep_;
  Novelties requested_;
  std::optional<OpenRun> run_;
  std::map<size_t, std::shared_ptr<const DrawnCase>> unanswered_;
};

/// The reference's outputs for the data that the case now holds.
std::vector<Tensor> expected_outputs(const Case& test, const Arithmetic& arithmetic);

}  // namespace opsweep

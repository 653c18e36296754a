#include "benches/bench_run.h"

#include "conformance/cases/native_evaluation.h"
#include "conformance/runs/case_task.h"
#include "conformance/runs/result_format.h"
#include "conformance/runs/review.h"
#include "reference_ops/fixed/kernel.h"
#include "reports/reports.h"

namespace opsweep {
namespace {

DeviceChoice bench_device(const std::string& name) {
  const DeviceKind kind{
      .caveat =
          "A test bench drew these cases and handed back its design's outputs. It is given only "
          "the cases that the backend itself must run, so nothing here tests the limits' far "
          "side."};
  return {.name = "bench:" + name, .unlisted = std::make_shared<const DeviceKind>(kind)};
}

Plan plan_for_bench(const Target& target, const SweepOptions& sweep) {
  Plan plan = sweep.source.plan(target, sweep.selection);
  std::erase_if(plan.cases, [](const CaseSpec& spec) {
    return spec.documented != Placement::native || spec.placement_only ||
           spec.usage.sizing == Sizing::open;
  });
  // A block has no loaded model whose later inferences could go wrong.
  for (CaseSpec& spec : plan.cases) {
    spec.usage.inferences = 1;
  }
  return plan;
}

Outcome unreadable(std::string why) { return {.message = std::move(why), .unreadable = true}; }

Outcome outcome_of_images(const Case& test, const std::vector<std::string>& images,
                          const MemoryLayout& layout) {
  if (images.size() != test.graph.outputs.size()) {
    return unreadable(fmt::format("the bench gave {} outputs, where the case has {}", images.size(),
                                  test.graph.outputs.size()));
  }
  Outcome outcome{.placed = Placement::native};
  for (size_t i = 0; i < images.size(); ++i) {
    const TensorType& type = test.graph.value(test.graph.outputs[i]).type;
    try {
      outcome.outputs.push_back(layout.from_stored(
          layout.from_image({type.dtype, layout.stored_shape(type.shape)}, images[i])));
    } catch (const InputError& error) {
      return unreadable(fmt::format("output {}: {}", i, error.what()));
    }
  }
  return outcome;
}

/// A bench holds memories whose sizes are known before the design runs.
bool has_only_fixed_tensors(const Graph& graph) {
  return std::ranges::all_of(graph.values, [](const auto& entry) {
    return entry.second.type.is_tensor() && entry.second.type.is_exact();
  });
}

}  // namespace

bool is_channels_last(const std::string& layout) {
  if (layout != "nchw" && layout != "nhwc") {
    throw InputError("the layout '{}' is not one of nchw, nhwc", layout);
  }
  return layout == "nhwc";
}

BenchRun::BenchRun(Target target, SweepOptions sweep, BenchOptions options)
    : target_(std::move(target)), options_(std::move(options)), sweep_(std::move(sweep)) {
  options_.layout.check();
  sweep_.device = bench_device(options_.name);
  sweep_.plan = [this] { return plan_for_bench(target_, sweep_); };
  requested_ = requested_novelties(target_, sweep_.selection);
  run_.emplace(target_, sweep_);
}

void BenchRun::require_open() const {
  if (!run_) {
    throw InputError("the bench's run is finished");
  }
}

std::shared_ptr<const DrawnCase> BenchRun::draw() {
  require_open();
  while (const std::optional<Task> task = run_->next()) {
    const CaseSpec spec = case_of_task(target_, task->text);
    Case test = build_case(target_, spec, sweep_.selection.seed);
    if (const std::vector<std::string> unasked = withheld_from(requested_, test);
        !unasked.empty()) {
      const std::string why =
          fmt::format("it is drawn only if ops names {}", fmt::join(unasked, ", "));
      run_->add(task->number,
                result_line(result_without_bench(spec, {Verdict::skipped, Reason::withheld}, why)));
    } else if (!has_only_fixed_tensors(test.graph)) {
      const std::string why = "a bench takes only tensors whose sizes do not depend on the data";
      run_->add(task->number, result_line(result_without_bench(
                                  spec, {Verdict::skipped, Reason::cannot_run}, why)));
    } else {
      return unanswered_[task->number] =
                 std::make_shared<const DrawnCase>(DrawnCase{task->number, spec, std::move(test)});
    }
  }
  return nullptr;
}

Result BenchRun::check(const DrawnCase& drawn, const std::vector<std::string>& images,
                       std::optional<Cycles> cycles) {
  if (cycles && *cycles < 0) {
    throw InputError("{} is not a count of cycles", *cycles);
  }
  Outcome outcome = outcome_of_images(drawn.test, images, layout());
  outcome.cycles = cycles;
  return record(drawn, outcome);
}

Result BenchRun::skip(const DrawnCase& drawn, const std::string& why) {
  return record(drawn, Outcome::skip(why));
}

Result BenchRun::fail(const DrawnCase& drawn, const std::string& why) {
  return record(drawn, unreadable(why));
}

Result BenchRun::record(const DrawnCase& drawn, const Outcome& outcome) {
  require_open();
  const auto entry = unanswered_.find(drawn.number);
  if (entry == unanswered_.end() || entry->second.get() != &drawn) {
    throw InputError("{} has its result already", drawn.spec.id);
  }
  const Judge judge{target_, sweep_.required, options_.exact ? arithmetic().profile : "",
                    run_->folder()};
  Result result = judge(drawn.spec, drawn.test, outcome);
  result.digest = drawn.test.digest();
  run_->add(drawn.number, result_line(result));
  unanswered_.erase(entry);
  return result;
}

Result BenchRun::result_without_bench(const CaseSpec& spec, Decision decision,
                                      const std::string& why) const {
  Result result(label_of(target_, spec));
  result.decide(decision);
  result.message = why;
  return result;
}

BenchRun::Ending BenchRun::finish(const std::string& cause) {
  require_open();
  const std::string because = cause.empty() ? "" : ": " + cause;
  bool has_blamed = !unanswered_.empty();
  while (!unanswered_.empty()) {
    const std::shared_ptr<const DrawnCase> drawn = unanswered_.begin()->second;
    fail(*drawn, "the bench drew it and gave no outputs" + because);
  }
  while (const std::optional<Task> task = run_->next()) {
    const Decision decision = has_blamed ? Decision{Verdict::skipped, Reason::cannot_run}
                                         : Decision{Verdict::fail, Reason::crash};
    Result result = result_without_bench(case_of_task(target_, task->text), decision,
                                         "the bench ended before it" + because);
    result.undrawn = true;
    run_->add(task->number, result_line(result));
    has_blamed = true;
  }
  const SweepOutcome outcome = run_->finish();
  run_.reset();
  return {outcome, write_reports(outcome.folder)};
}

std::vector<Tensor> expected_outputs(const Case& test, const Arithmetic& arithmetic) {
  return test.is_graph() ? evaluate_as_documented(test, arithmetic)
                         : evaluate_fixed(test.graph, test.inputs, arithmetic);
}

}  // namespace opsweep

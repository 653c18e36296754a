#include "conformance/runs/judging.h"

#include <algorithm>

#include "conformance/runs/graph_placement.h"
#include "conformance/verdicts/float_comparison.h"
#include "conformance/verdicts/graphs/graph_weakness.h"
#include "conformance/verdicts/pattern.h"
#include "conformance/verdicts/self_check.h"
#include "core/digest.h"
#include "core/files.h"
#include "core/formats/onnx_writer.h"
#include "reference_ops/fixed/kernel.h"
#include "reference_ops/float/summation.h"
#include "reference_ops/quantisation.h"
#include "reference_ops/stepwise/kernel.h"

namespace opsweep {
namespace {

/// A broken device fails thousands of cases; its large ones can be built again from their ids.
constexpr double largest_kept_cost = 1e6;

/// Whether the device's native results are held to the target's own arithmetic.
bool declares_arithmetic(const Judge& judge) {
  const std::string& profile = judge.target.arithmetic.profile;
  return judge.required.exact ||
         judge.device_arithmetic == (profile.empty() ? ordered_arithmetic : profile);
}

/// Whether the arithmetic states every bit of the case's results.
bool has_exact_definition(const Case& test, const Arithmetic& arithmetic) {
  return has_fixed_point_definition(test.subject_view(), arithmetic) ||
         std::ranges::all_of(test.graph.nodes, [&](const Node& node) {
           return find_stepwise_kernel({test.graph, node}, arithmetic) != nullptr;
         });
}

bool has_reference(const Case& test) {
  return std::ranges::none_of(
      test.graph.nodes, [](const Node& node) { return find_operator(node.op).declared_only; });
}

/// Integers must equal those of the reference device. Floats may lie as far from its values as they
/// may from ours, by the envelopes if there are any.
ComparisonResult compare_with_device(std::vector<Envelope> envelopes, const Outcome& outcome,
                                     const Leeway& leeway) {
  const std::vector<Tensor>& expected = outcome.expected.value();
  const auto is_same_float = [](const Envelope& envelope, const Tensor& tensor) {
    return is_float(tensor.dtype()) && tensor.type() == envelope.expected.type();
  };
  if (!std::ranges::equal(envelopes, expected, is_same_float)) {
    return check_exactly(expected, outcome.outputs, leeway);
  }
  for (size_t i = 0; i < envelopes.size(); ++i) {
    envelopes[i].expected = expected[i];
  }
  return check_within(envelopes, outcome.outputs, leeway);
}

ComparisonResult compare_node(const Judge& judge, const CaseSpec& spec, const Case& test,
                              const Outcome& outcome, const Leeway& leeway) {
  const Arithmetic& arithmetic = judge.target.arithmetic;
  const bool follows =
      declares_arithmetic(judge) && outcome.placed.value_or(spec.documented) == Placement::native;
  const bool exact = follows && has_exact_definition(test, arithmetic);
  if (outcome.expected) {
    return compare_with_device(
        exact || judge.required.exact ? std::vector<Envelope>() : envelopes_of(test), outcome,
        leeway);
  }
  if (follows && !exact && arithmetic.accumulator && !has_quantised_values(test.graph)) {
    return check_within(envelopes_of(test, arithmetic.accumulator), outcome.outputs, leeway);
  }
  return exact ? check_exactly(evaluate_fixed(test.graph, test.inputs, arithmetic), outcome.outputs,
                               leeway)
               : compare_with_float(test, outcome.outputs, arithmetic, slab_elements, leeway);
}

ComparisonResult compare_graph(const Judge& judge, const Case& test, const Outcome& outcome,
                               const Leeway& leeway) {
  if (outcome.expected && judge.required.exact) {
    return compare_with_device({}, outcome, leeway);
  }
  std::vector<Envelope> envelopes =
      declares_arithmetic(judge)
          ? envelopes_as_computed(test, judge.target.arithmetic, computations_of(test, outcome))
          : envelopes_of(test);
  if (outcome.expected) {
    return compare_with_device(std::move(envelopes), outcome, leeway);
  }
  std::vector<Tensor> actual = outcome.outputs;
  for (size_t i = 0; i < std::min(envelopes.size(), actual.size()); ++i) {
    if (envelopes[i].any_shape) {
      actual[i] = quantise(envelopes[i].expected, envelopes[i].type);
    }
  }
  return check_within(envelopes, actual, leeway);
}

ComparisonResult compare(const Judge& judge, const CaseSpec& spec, const Case& test,
                         const Outcome& outcome) {
  const Leeway leeway = judge.required.exact ? Leeway() : Leeway::of(judge.target, spec, test);
  return test.is_graph() ? compare_graph(judge, test, outcome, leeway)
                         : compare_node(judge, spec, test, outcome, leeway);
}

/// "output 1 (of MaxPool 'pool')", or only the number outside a graph.
std::string describe_output(const Case& test, size_t output) {
  const Node* node = test.is_graph() ? test.graph.producer(test.graph.outputs.at(output)) : nullptr;
  return node == nullptr
             ? fmt::format("output {}", output)
             : fmt::format("output {} (of {} '{}')", output, public_name(node->op), node->name);
}

void record_mismatch(const Case& test, const Outcome& outcome, ComparisonResult& compared,
                     Result& result) {
  Mismatch& mismatch = compared.mismatch.value();
  mismatch.pattern = describe_pattern(test, compared, outcome.outputs);
  if (test.is_graph() && outcome.outputs.size() == test.graph.outputs.size()) {
    mismatch.message = describe_output(test, mismatch.output) + ": " + mismatch.message;
    if (const Node* node = test.graph.producer(test.graph.outputs.at(mismatch.output))) {
      result.wrong_node = node->name;
    }
  }
  result.record(mismatch);
}

/// Gives the result the device's placement, and returns what that is to be judged against.
Placement record_placement(const Target& target, const CaseSpec& spec, const Case& test,
                           const Outcome& outcome, Result& result) {
  if (!test.is_graph()) {
    return spec.documented;
  }
  const GraphPlacement placement = judge_graph_placement(target, test, outcome);
  result.placed = placement.placed;
  result.misplaced = placement.misplaced;
  if (!placement.misplaced.empty()) {
    result.message = placement.describe() + (outcome.message.empty() ? "" : ". ") + outcome.message;
  }
  return placement.expected;
}

/// For a device that computes no values. No case is too large or too weak for that, but none can be
/// exact.
void decide_by_placement(Placement documented, const Requirements& required, Result& result) {
  if (!result.placed) {
    result.decide({Verdict::skipped, Reason::cannot_place});
    return;
  }
  result.decide(decide({documented, result.placed, false, required.exact}, required));
  if (result.placed != Placement::refused && !required.exact) {
    result.comparison = Comparison::placement;
  }
}

/// In ONNX's test-data layout, with the device's outputs beside the expected ones.
void keep_tensors(const std::filesystem::path& folder, const Case& test,
                  const std::vector<Tensor>& expected, const std::vector<Tensor>& actual) {
  const std::filesystem::path data = folder / "test_data_set_0";
  std::filesystem::create_directories(data);
  write_file(folder / "model.onnx", write_onnx(test.graph));
  const auto keep = [&](const std::filesystem::path& place, std::string_view stem,
                        const std::vector<std::string>& names, const std::vector<Tensor>& tensors) {
    for (size_t i = 0; i < std::min(names.size(), tensors.size()); ++i) {
      write_file(place / fmt::format("{}_{}.pb", stem, i), write_onnx_tensor(names[i], tensors[i]));
    }
  };
  keep(data, "input", test.graph.inputs, test.inputs);
  keep(data, "output", test.graph.outputs, expected);
  keep(folder, "actual", test.graph.outputs, actual);
}

}  // namespace

Result Judge::operator()(const CaseSpec& spec, const Case& test, const Outcome& outcome) const {
  Result result(label_of(target, spec));
  result.placed = outcome.placed;
  result.cycles = outcome.cycles;
  result.message = outcome.message;
  if (outcome.skipped || outcome.unreadable) {
    result.decide(outcome.skipped ? Decision{Verdict::skipped, Reason::cannot_run}
                                  : Decision{Verdict::fail, Reason::unreadable_output});
    return result;
  }
  const Placement documented = record_placement(target, spec, test, outcome, result);
  if (!device_computes_values) {
    decide_by_placement(documented, required, result);
    return result;
  }
  const bool placement_only = spec.placement_only || !has_reference(test);
  ComparisonResult compared;
  if (!placement_only && result.placed != Placement::refused) {
    compared = compare(*this, spec, test, outcome);
    result.comparison = compared.kind;
    result.deviation = compared.deviation;
    result.tolerated = compared.tolerated && !compared.mismatch;
    if (compared.mismatch) {
      record_mismatch(test, outcome, compared, result);
    }
    if (compared.mismatch && !folder.empty() && spec.cost <= largest_kept_cost) {
      result.tensors = "failures/" + to_digest(hash_of(spec.id));
      keep_tensors(folder / result.tensors, test, compared.expected, outcome.outputs);
    }
  }
  const bool mismatch = result.error.has_value();
  result.decide(decide({documented, result.placed, mismatch, placement_only}, required));
  if (result.verdict == Verdict::pass || result.verdict == Verdict::fallback) {
    if (const auto weakness = test.is_graph()
                                  ? find_graph_weakness(test, compared)
                                  : find_weakness(target, spec, test, compared.blind_spots)) {
      result.decide({Verdict::skipped, Reason::weak});
      result.comparison.reset();
      result.message =
          fmt::format("the case would also pass with {} {}",
                      describe_output(test, weakness->output), describe(weakness->spoiling));
    }
  }
  return result;
}

}  // namespace opsweep

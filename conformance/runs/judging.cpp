#include "conformance/runs/judging.h"

#include <algorithm>

#include "conformance/verdicts/float_comparison.h"
#include "conformance/verdicts/pattern.h"
#include "conformance/verdicts/self_check.h"
#include "core/digest.h"
#include "core/files.h"
#include "core/formats/onnx_writer.h"
#include "reference_ops/fixed/kernel.h"
#include "reference_ops/float/summation.h"
#include "reference_ops/stepwise/kernel.h"

namespace opsweep {
namespace {

/// A broken device fails thousands of cases; its large ones can be built again from their ids.
constexpr double largest_kept_cost = 1e6;

/// Whether the device is held to the target's own arithmetic in this case.
bool follows_target(const Judge& judge, const CaseSpec& spec, const Outcome& outcome) {
  const std::string& profile = judge.target.arithmetic.profile;
  return (judge.required.exact ||
          judge.device_arithmetic == (profile.empty() ? ordered_arithmetic : profile)) &&
         outcome.placed.value_or(spec.documented) == Placement::native;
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
/// may from ours.
ComparisonResult compare_with_device(const Case& test, const Outcome& outcome, bool exact, const Leeway& leeway) {
  const std::vector<Tensor>& expected = outcome.expected.value();
  std::vector<Envelope> envelopes = exact ? std::vector<Envelope>() : envelopes_of(test);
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

ComparisonResult compare(const Judge& judge, const CaseSpec& spec, const Case& test,
                         const Outcome& outcome) {
  const Arithmetic& arithmetic = judge.target.arithmetic;
  const bool follows = follows_target(judge, spec, outcome);
  const bool exact = follows && has_exact_definition(test, arithmetic);
  const Leeway leeway = judge.required.exact ? Leeway() : Leeway::of(judge.target, spec, test);
  if (outcome.expected) {
    return compare_with_device(test, outcome, exact || judge.required.exact, leeway);
  }
  if (follows && !exact && arithmetic.accumulator && !has_quantised_values(test.graph)) {
    return check_within(envelopes_of(test, arithmetic.accumulator), outcome.outputs, leeway);
  }
  return exact ? check_exactly(evaluate_fixed(test.graph, test.inputs, arithmetic), outcome.outputs, leeway)
               : compare_with_float(test, outcome.outputs, arithmetic, slab_elements, leeway);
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
  const bool placement_only = spec.placement_only || !has_reference(test);
  std::vector<BlindSpot> blind_spots;
  if (!placement_only && outcome.placed != Placement::refused) {
    ComparisonResult compared = compare(*this, spec, test, outcome);
    result.comparison = compared.kind;
    result.deviation = compared.deviation;
    result.tolerated = compared.tolerated && !compared.mismatch;
    blind_spots = compared.blind_spots;
    if (compared.mismatch) {
      compared.mismatch->pattern = describe_pattern(test, compared, outcome.outputs);
      result.record(*compared.mismatch);
    }
    if (compared.mismatch && !folder.empty() && spec.cost <= largest_kept_cost) {
      result.tensors = "failures/" + to_digest(hash_of(spec.id));
      keep_tensors(folder / result.tensors, test, compared.expected, outcome.outputs);
    }
  }
  const bool mismatch = result.error.has_value();
  result.decide(decide({spec.documented, outcome.placed, mismatch, placement_only}, required));
  if (result.verdict == Verdict::pass || result.verdict == Verdict::fallback) {
    if (const auto weakness = find_weakness(target, spec, test, std::move(blind_spots))) {
      result.decide({Verdict::skipped, Reason::weak});
      result.comparison.reset();
      result.message = fmt::format("the case would also pass with output {} {}", weakness->output,
                                   describe(weakness->spoiling));
    }
  }
  return result;
}

}  // namespace opsweep

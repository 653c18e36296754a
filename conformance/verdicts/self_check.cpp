#include "conformance/verdicts/self_check.h"

#include <algorithm>
#include <cmath>

#include "conformance/cases/slabs.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

/// Most spoilings show in any few elements, which spares a large case a whole comparison.
bool shows_in_a_sample(const Envelope& envelope, Spoiling spoiling, const Leeway& leeway) {
  constexpr int64_t length = 64;
  const int64_t first = envelope.expected.size() / 2;
  if (first < length || envelope.objection) {
    return false;
  }
  Envelope sample{envelope.type,
                  Tensor({envelope.expected.dtype(), {length}}),
                  {},
                  envelope.steps,
                  envelope.copies_bits};
  sample.type.shape = {length};
  if (sample.type.quantisation && sample.type.quantisation->per_channel()) {
    return false;
  }
  for (int64_t i = 0; i < length; ++i) {
    sample.expected.copy_element(i, envelope.expected, first + i);
    if (!envelope.bounds.empty()) {
      sample.bounds.push_back(envelope.bounds[first + i]);
    }
  }
  const Tensor right = quantise(sample.expected, sample.type);
  Tensor wrong = spoiled(right, spoiling);
  wrong.copy_element(0, right, 0);  // its true neighbour is not in the sample
  const std::optional<Mismatch> mismatch = compare_within({sample}, {wrong}, leeway).mismatch;
  return mismatch && mismatch->elements > 0;
}

bool notices(const Envelope& envelope, const Tensor& expected, Spoiling spoiling,
             const Leeway& leeway) {
  return changes(expected, spoiling) &&
         (shows_in_a_sample(envelope, spoiling, leeway) ||
          compare_within({envelope}, {spoiled(expected, spoiling)}, leeway).mismatch);
}

/// An output with many right values, spoiled in any way but zeroing, may be another of them.
bool may_be_right(const Envelope& envelope, Spoiling spoiling) {
  return envelope.objection && spoiling != Spoiling::zeroed;
}

template <class IsBlind>
ComparisonResult with_blind_spots(ComparisonResult result, IsBlind is_blind) {
  for (size_t i = 0; i < result.expected.size() && !result.mismatch; ++i) {
    for (const Spoiling spoiling : spoilings_of(result.expected[i].type())) {
      if (is_blind(i, result.expected[i], spoiling)) {
        result.blind_spots.push_back({i, spoiling});
      }
    }
  }
  return result;
}

/// A small output, such as a zero point, does not count against a case whose other outputs notice.
void drop_small_outputs(const Case& test, std::vector<BlindSpot>& spots) {
  const auto type_of = [&](size_t i) { return test.graph.value(test.graph.outputs[i]).type; };
  std::erase_if(spots, [&, all = spots](const BlindSpot& spot) {
    bool noticed = false;
    for (size_t i = 0; i < test.graph.outputs.size(); ++i) {
      noticed = noticed || (std::ranges::count(spoilings_of(type_of(i)), spot.spoiling) > 0 &&
                            std::ranges::count(all, BlindSpot{i, spot.spoiling}) == 0);
    }
    return noticed && type_of(spot.output).elements() <= few_results;
  });
}

/// Whether the spoiling changes a real result, as far as the output's type can hold it. Infinities
/// and NaNs are left out, since they come through even an operator whose result is constant.
bool could_show(const Tensor& result, const TensorType& type, Spoiling spoiling) {
  if (!is_float(result.dtype())) {
    return changes(result, spoiling);
  }
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  if (type.quantisation && !type.quantisation->per_channel()) {
    // Codes within two steps of an end have no room to grow.
    const int64_t zero = type.quantisation->zero_point;
    const int64_t margin = spoiling == Spoiling::doubled ? 2 : 0;
    low = type.scale() * static_cast<double>(lowest_of(type.dtype) + margin - zero);
    high = type.scale() * static_cast<double>(highest_of(type.dtype) - margin - zero);
  }
  const Tensor wrong = spoiled(result, spoiling);
  for (int64_t i = 0; i < result.size(); ++i) {
    const double apart =
        std::clamp(wrong.real(i), low, high) - std::clamp(result.real(i), low, high);
    if (std::isfinite(apart) && apart != 0) {
      return true;
    }
  }
  return false;
}

/// The first spot whose spoiling changes the output of this case.
std::optional<BlindSpot> first_that_could_show(const Case& test,
                                               const std::vector<BlindSpot>& spots) {
  const std::vector<Tensor> results = evaluate_float(test.graph, test.inputs).output_data();
  const auto found = std::ranges::find_if(spots, [&](const BlindSpot& spot) {
    return could_show(results[spot.output], test.graph.value(test.graph.outputs[spot.output]).type,
                      spot.spoiling);
  });
  return found == spots.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

ComparisonResult check_exactly(std::vector<Tensor> expected, const std::vector<Tensor>& actual,
                               const Leeway& leeway) {
  const auto is_blind = [&](size_t, const Tensor& right, Spoiling spoiling) {
    return !changes(right, spoiling) ||
           (leeway.applies_to(right.type()) &&
            !compare_exactly({right}, {spoiled(right, spoiling)}, leeway).mismatch);
  };
  return with_blind_spots(compare_exactly(std::move(expected), actual, leeway), is_blind);
}

ComparisonResult check_within(const std::vector<Envelope>& envelopes,
                              const std::vector<Tensor>& actual, const Leeway& leeway) {
  return with_blind_spots(compare_within(envelopes, actual, leeway),
                          [&](size_t i, const Tensor& right, Spoiling spoiling) {
                            return !may_be_right(envelopes[i], spoiling) &&
                                   !notices(envelopes[i], right, spoiling, leeway);
                          });
}

std::optional<BlindSpot> find_weakness(const Target& target, const CaseSpec& spec, const Case& test,
                                       std::vector<BlindSpot> blind_spots) {
  drop_small_outputs(test, blind_spots);
  if (blind_spots.empty()) {
    return std::nullopt;
  }
  if (is_huge(test.graph)) {
    return blind_spots.front();
  }
  std::optional<BlindSpot> found = first_that_could_show(test, blind_spots);
  // A small result is often degenerate by chance, and cheap to draw again.
  const auto draws = static_cast<size_t>(std::clamp(2e4 / spec.cost, 2.0, 40.0));
  const std::vector<DataSet> sets = data_sets_for(find_operator(spec.row->op), spec.type());
  CaseSpec other = spec;
  other.blanks.clear();
  for (size_t draw = 0; draw < draws && !found; ++draw) {
    other.data = draw == 0 ? DataSet::contrast : sets[(draw - 1) % sets.size()];
    found = first_that_could_show(build_case(target, other, draw), blind_spots);
  }
  return found;
}

}  // namespace opsweep

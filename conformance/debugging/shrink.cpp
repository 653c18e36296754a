#include "conformance/debugging/shrink.h"

#include <deque>

#include "conformance/cases/row_plan.h"
#include "conformance/cases/usage/open_sizes.h"
#include "conformance/cases/usage/sized_case.h"
#include "conformance/debugging/shrink_graph.h"
#include "conformance/debugging/shrink_trials.h"
#include "core/json.h"

namespace opsweep {
namespace {

/// Another size has other data, which may miss a fault by chance. So up to this cost every data set
/// gets a try.
constexpr double cheap = 2e5;
constexpr int64_t most_blanking_runs = 400;

class Shrinker {
 public:
  Shrinker(const Target& target, const SweepOptions& options, const CaseSpec& spec,
           const Result& result)
      : plan_(target, *spec.row, options.selection),
        knobs_(plan_.space().knobs()),
        reason_(result.reason),
        trials_(target, options, spec, result) {}

  Shrunk shrink() && {
    simplify_usage();
    for (Params before; before != best().spec.params;) {
      before = best().spec.params;
      for (size_t knob = knobs_.size(); knob-- > 0;) {
        while (std::ranges::any_of(values_to_try(knob),
                                   [&](int64_t value) { return try_value(knob, value); })) {
        }
      }
    }
    if (!best().spec.placement_only) {
      blank_data();
    }
    return std::move(trials_).finish();
  }

 private:
  /// A failure at one of an open model's sizes may only be a failure at that size.
  void simplify_usage() {
    const CaseSpec spec = best().spec;
    if (spec.usage.sizing == Sizing::open) {
      const int inference = best().result.inference.value_or(1) - 1;
      const Params failing = size_steps(FreeSizes(plan_.space(), spec.params), spec.usage.knobs)
                                 .at(inference % size_step_count);
      if (trials_.adopt_if_failing(plan_.spec_of(*plan_.space().probe(failing), spec.data))) {
        return;
      }
      for (const std::string& knob : spec.usage.knobs) {
        Usage fewer = best().spec.usage;
        std::erase(fewer.knobs, knob);
        try_case(*plan_.space().probe(spec.params), spec.data, fewer);
      }
    }
    trials_.drop_inferences();
  }

  bool try_case(const Probe& probe, DataSet data, const Usage& usage) {
    const std::optional<CaseSpec> spec =
        with_usage(plan_.space(), plan_.spec_of(probe, data), usage);
    return spec && trials_.adopt_if_failing(*spec);
  }

  /// The boldest first.
  std::vector<int64_t> values_to_try(size_t index) const {
    const Knob& knob = knobs_[index];
    const int64_t value = best().spec.params[index];
    const int64_t floor = std::clamp<int64_t>(0, knob.least, knob.most);
    std::vector<int64_t> values{floor, knob.initial};
    if (!knob.choices.empty()) {
      values.insert(values.end(), knob.interior.begin(), knob.interior.end());
      return values;
    }
    for (int64_t step = (value - floor) / 2; step != 0; step /= 2) {
      values.push_back(value - step);
    }
    return values;
  }

  /// The work, then how many knobs stand out, then how far.
  std::tuple<double, int64_t, int64_t> size_of(const Params& params, double cost) const {
    int64_t changed = 0;
    int64_t distance = 0;
    for (size_t i = 0; i < params.size(); ++i) {
      changed += params[i] != knobs_[i].initial ? 1 : 0;
      distance += knobs_[i].choices.empty() ? std::abs(params[i] - knobs_[i].initial) : 0;
    }
    return {cost, changed, distance};
  }

  bool try_value(size_t knob, int64_t value) {
    const ProbePtr probe = plan_.space().probe(best().spec.params, knob, value);
    if (probe == nullptr || !probe->matches || probe->documented != best().spec.documented ||
        size_of(probe->params, probe->cost) >= size_of(best().spec.params, best().spec.cost) ||
        !tried_.insert(probe->params).second) {
      return false;
    }
    std::vector<DataSet> sets = plan_.data_sets(*probe);
    // The edges of the float formats have faults of their own, which must not take this one's
    // place.
    std::erase_if(sets,
                  [&](DataSet data) { return data >= DataSet::large && data != best().spec.data; });
    std::ranges::stable_partition(sets, [&](DataSet data) { return data == best().spec.data; });
    sets.resize(probe->cost <= cheap && reason_ == Reason::mismatch ? sets.size() : 1);
    return std::ranges::any_of(
        sets, [&](DataSet data) { return try_case(*probe, data, best().spec.usage); });
  }

  /// Zeroes halves of each tensor, then quarters of what is left, and so on.
  void blank_data() {
    const Draft draft = plan_.space().draft(best().spec.params);
    std::deque<Blank> stretches;
    for (size_t i = 0; i < draft.sources().size(); ++i) {
      const Source& source = draft.sources()[i];
      if (!source.fill && source.kind != OperandKind::parameter && !source.domain.excludes_zero &&
          source.domain.low <= 0 && source.domain.high >= 0) {
        stretches.push_back({i, 0, draft.graph().value(source.name).type.elements()});
      }
    }
    const int64_t allowed =
        best().spec.cost <= cheap ? most_blanking_runs : most_blanking_runs / 10;
    for (int64_t run = 0; run < allowed && !stretches.empty(); ++run, stretches.pop_front()) {
      const auto [source, first, last] = stretches.front();
      CaseSpec candidate = best().spec;
      candidate.blanks.push_back(stretches.front());
      if (!trials_.adopt_if_failing(candidate) && last - first > 1) {
        stretches.push_back({source, first, (first + last) / 2});
        stretches.push_back({source, (first + last) / 2, last});
      }
    }
  }

  const Shrunk& best() const { return trials_.best(); }

  RowPlan plan_;
  const Knobs& knobs_;
  Reason reason_;
  ShrinkTrials trials_;
  std::set<Params> tried_;
};

}  // namespace

Shrunk shrink(const Target& target, const SweepOptions& options, const CaseSpec& spec,
              const Result& result) {
  if (spec.graph) {
    return shrink_graph(target, options, spec, result);
  }
  return Shrinker(target, options, spec, result).shrink();
}

}  // namespace opsweep

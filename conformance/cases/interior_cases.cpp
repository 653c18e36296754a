#include <algorithm>
#include <array>

#include "conformance/cases/row_plan.h"
#include "core/digest.h"

namespace opsweep {
namespace {

/// How much of each kind of case a level has.
struct Effort {
  int pairwise;
  int random;
  /// The cost that no interior case passes, but for the large ones.
  double ordinary_cost;
  double large_cost;
  double long_cost;
  /// In how many types each axis is made long.
  size_t long_types;
};

constexpr std::array<Effort, 3> efforts{
    {{16, 4, 6e4, 1e6, 4e4, 1}, {150, 40, 4e5, 6e6, 1e6, 3}, {400, 200, 2e6, 3e7, 1e7, 3}}};

class Interior {
 public:
  explicit Interior(RowPlan& plan)
      : plan_(plan),
        space_(plan.space()),
        knobs_(space_.knobs()),
        base_(plan.base()),
        effort_(efforts.at(static_cast<size_t>(plan.selection().level))) {}

  void add() {
    plan_.add(base_, DataSet::random);
    if (base_.documented == Placement::refused) {
      return;
    }
    add_single_changes();
    add_data_sets();
    add_opsets_of_other_types();
    add_large();
    add_long_axes();
    add_split_sums();
    add_pairs();
    add_random();
  }

 private:
  bool is_ordinary(const ProbePtr& probe) const {
    return probe != nullptr && probe->matches && !probe->unusual &&
           probe->cost <= effort_.ordinary_cost;
  }

  bool is_as_good_as_base(const ProbePtr& probe) const {
    return is_ordinary(probe) && probe->documented == base_.documented;
  }

  /// Also learns which values leave a case inside the limits.
  void add_single_changes() {
    for (size_t index = 0; index < knobs_.size(); ++index) {
      harmless_.push_back({base_.params[index]});
      for (const int64_t value : knobs_[index].listed()) {
        const ProbePtr probe = space_.probe(base_.params, index, value);
        if (is_ordinary(probe)) {
          plan_.add(*probe, DataSet::random);
        }
        // A value that is invalid alone may be valid in company.
        if (value != base_.params[index] &&
            (probe == nullptr || probe->documented == base_.documented)) {
          harmless_.back().push_back(value);
        }
      }
    }
  }

  /// Enlarges every size in turn, for as long as the case keeps its placement and is wanted larger.
  template <class Wanted>
  ProbePtr grown(ProbePtr probe, double most_cost, Wanted wants_more) {
    // A size that raises the cost of each input element spends the budget on work, not on bytes.
    constexpr double most_rise_per_element = 1.1;
    for (ProbePtr before; before != probe;) {
      before = probe;
      for (size_t index = knobs_.size(); index-- > 0 && wants_more(*probe);) {
        const int64_t value = probe->params[index];
        if (!knobs_[index].is_extent || !probe->read[index]) {
          continue;
        }
        const ProbePtr next = space_.probe(probe->params, index, value + value / 2 + 1);
        if (next != nullptr && next->matches && !next->unusual &&
            next->documented == probe->documented && next->cost <= most_cost &&
            next->largest_input > probe->largest_input &&
            next->cost / static_cast<double>(next->largest_input) <
                most_rise_per_element * probe->cost / static_cast<double>(probe->largest_input)) {
          probe = next;
        }
      }
    }
    return probe;
  }

  std::vector<ProbePtr> base_in_each_type() {
    std::vector<ProbePtr> probes;
    for (int64_t type = 0; type <= knobs_[CaseSpace::type_knob].most; ++type) {
      // A type that came with a later opset needs that opset.
      ProbePtr probe = space_.probe(base_.params, CaseSpace::type_knob, type);
      Params params = base_.params;
      params[CaseSpace::type_knob] = type;
      for (int64_t opset = 0; probe == nullptr && opset <= knobs_[CaseSpace::opset_knob].most;
           ++opset) {
        probe = space_.probe(params, CaseSpace::opset_knob, opset);
      }
      if (is_ordinary(probe) && probe->documented != Placement::refused) {
        probes.push_back(probe);
      }
    }
    return probes;
  }

  /// An opset that lacks the base type gets a case in the first type that it has.
  void add_opsets_of_other_types() {
    for (int64_t opset = 0; opset <= knobs_[CaseSpace::opset_knob].most; ++opset) {
      Params params = base_.params;
      params[CaseSpace::opset_knob] = opset;
      if (space_.probe(params) != nullptr) {
        continue;
      }
      for (int64_t type = 0; type <= knobs_[CaseSpace::type_knob].most; ++type) {
        if (const ProbePtr probe = space_.probe(params, CaseSpace::type_knob, type);
            is_ordinary(probe)) {
          plan_.add(*probe, DataSet::random);
          break;
        }
      }
    }
  }

  void add_data_sets() {
    for (const ProbePtr& typed : base_in_each_type()) {
      const ProbePtr probe = grown(typed, effort_.ordinary_cost,
                                   [](const Probe& so_far) { return so_far.largest_input < 512; });
      const bool thorough = probe->documented == base_.documented ||
                            space_.type_of(probe->params).dtype == DType::float32 ||
                            plan_.selection().level != Level::smoke;
      for (const DataSet data : thorough ? plan_.data_sets(*probe) : std::vector{DataSet::random}) {
        plan_.add(*probe, data);
      }
    }
  }

  /// Larger than any on-chip buffer, so that tiles and their remainders are tested.
  void add_large() {
    size_t remaining = plan_.selection().level == Level::smoke ? 1 : 3;
    for (const ProbePtr& typed : base_in_each_type()) {
      if (typed->documented == base_.documented && remaining > 0) {
        --remaining;
        plan_.add(*grown(typed, effort_.large_cost, [](const Probe&) { return true; }),
                  DataSet::random);
      }
    }
  }

  /// Doubles one size for as long as the case keeps the base's placement and its cost allows.
  ProbePtr lengthened(ProbePtr probe, size_t index, double most_cost) {
    for (ProbePtr next = probe; next != nullptr && next->matches && !next->unusual &&
                                next->documented == base_.documented && next->cost <= most_cost;) {
      probe = next;
      next = space_.probe(probe->params, index, 2 * probe->params[index] + 1);
      next = next != nullptr && next->params[index] > probe->params[index] ? next : nullptr;
    }
    return probe;
  }

  /// Each size alone as large as it can be, since counters, line buffers and accumulators overflow
  /// along one axis.
  void add_long_axes() {
    const std::vector<ProbePtr> typed = base_in_each_type();
    for (size_t index = 0; index < knobs_.size(); ++index) {
      size_t remaining = effort_.long_types;
      for (ProbePtr probe : typed) {
        if (!knobs_[index].is_extent || !probe->read[index] ||
            probe->documented != base_.documented || remaining == 0) {
          continue;
        }
        --remaining;
        probe = lengthened(probe, index, effort_.long_cost);
        plan_.add(*probe, DataSet::random);
        if (const auto sets = plan_.data_sets(*probe);
            sums_terms(find_operator(plan_.row().op)) &&
            std::ranges::count(sets, DataSet::extremes) > 0) {
          plan_.add(*probe, DataSet::extremes);
        }
      }
    }
  }

  std::optional<size_t> knob_named(std::string_view name) const {
    const auto knob = std::ranges::find(knobs_, name, &Knob::name);
    return knob == knobs_.end() ? std::nullopt : std::optional<size_t>(knob - knobs_.begin());
  }

  /// Weights that are an input cannot be laid out ahead, so an accelerator cuts a long sum of them
  /// into parts and carries partial sums. Their indexing shows only with several filters, rows and
  /// columns at once, which neither one long axis nor all growing alike gives.
  void add_split_sums() {
    constexpr std::array<std::pair<std::string_view, int64_t>, 4> settings{
        {{"constant_weights", 0}, {"filters", 17}, {"height", 4}, {"width", 4}}};
    const std::optional<size_t> channels = knob_named("channels");
    Params params = base_.params;
    for (const auto& [name, value] : settings) {
      const std::optional<size_t> knob = knob_named(name);
      if (!knob) {
        return;
      }
      params[*knob] = value;
    }
    const ProbePtr probe = space_.probe(params);
    if (channels && is_as_good_as_base(probe) && base_.documented == Placement::native &&
        !is_float(space_.type_of(params).dtype)) {
      plan_.add(*lengthened(probe, *channels, effort_.large_cost), DataSet::random);
    }
  }

  /// A knob, or the data set after the last knob, and its value.
  using Setting = std::pair<size_t, int64_t>;
  using Pair = std::pair<Setting, Setting>;

  std::vector<Pair> pairs_in(const Probe& probe, DataSet data) const {
    std::vector<Setting> settings;
    for (size_t index = 0; index < knobs_.size(); ++index) {
      if (probe.read[index]) {
        settings.emplace_back(index, probe.params[index]);
      }
    }
    settings.emplace_back(knobs_.size(), static_cast<int64_t>(data));
    std::vector<Pair> pairs;
    for (size_t i = 0; i < settings.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        pairs.emplace_back(settings[j], settings[i]);
      }
    }
    return pairs;
  }

  /// Changes knobs one by one, keeping each change that leaves the case inside the limits.
  ProbePtr wander(Random& random) {
    ProbePtr probe = space_.probe(base_.params);
    const int64_t swept = std::ranges::count_if(knobs_, std::not_fn(&Knob::is_unlisted));
    for (int64_t step = 0; step < 2 * swept; ++step) {
      const size_t index = random.integer(0, swept - 1);
      if (probe->read[index]) {
        const ProbePtr next = space_.probe(probe->params, index, random.pick(harmless_[index]));
        probe = is_as_good_as_base(next) ? next : probe;
      }
    }
    return probe;
  }

  /// Greedy: of a few candidates, take the one with the most pairs not yet seen.
  void add_pairs() {
    constexpr int candidates = 4;
    Random random(hash_of(plan_.row().key));
    std::set<Pair> seen;
    for (int added = 0, idle = 0; added < effort_.pairwise && idle < 3;) {
      std::tuple<int64_t, ProbePtr, DataSet> best{};
      for (int i = 0; i < candidates; ++i) {
        const ProbePtr probe = wander(random);
        const DataSet data = random.pick(plan_.data_sets(*probe));
        const int64_t fresh = std::ranges::count_if(
            pairs_in(*probe, data), [&](const Pair& pair) { return !seen.contains(pair); });
        best = fresh > std::get<0>(best) ? std::tuple(fresh, probe, data) : best;
      }
      const auto& [fresh, probe, data] = best;
      idle = fresh == 0 ? idle + 1 : 0;
      if (fresh > 0) {
        const std::vector<Pair> pairs = pairs_in(*probe, data);
        seen.insert(pairs.begin(), pairs.end());
        plan_.add(*probe, data);
        ++added;
      }
    }
  }

  /// The only cases that change with the seed. They take sizes between the listed ones, and
  /// sometimes a value that leaves the limits.
  void add_random() {
    Random random(hash_of(plan_.row().key, plan_.selection().seed + 1));
    for (int i = 0; i < effort_.random; ++i) {
      ProbePtr probe = wander(random);
      for (size_t index = 0; index < knobs_.size(); ++index) {
        const Knob& knob = knobs_[index];
        if (!probe->read[index] || knob.interior.empty() ||
            !random.chance(knob.is_extent ? 0.4 : 0.05)) {
          continue;
        }
        const int64_t value = knob.is_extent
                                  ? random.integer(knob.least, std::ranges::max(knob.interior))
                                  : random.pick(knob.interior);
        const ProbePtr next = space_.probe(probe->params, index, value);
        probe = is_ordinary(next) ? next : probe;
      }
      plan_.add(*probe, random.pick(plan_.data_sets(*probe)));
    }
  }

  RowPlan& plan_;
  CaseSpace& space_;
  const Knobs& knobs_;
  const Probe& base_;
  Effort effort_;
  std::vector<std::vector<int64_t>> harmless_;
};

}  // namespace

void add_interior_cases(RowPlan& plan) { Interior(plan).add(); }

}  // namespace opsweep

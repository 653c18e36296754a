// Covers every triple of values of a row's modes: the knobs that choose between a few ways of
// working. Each triple that no case has yet starts a case, whose other modes then take the values
// that cover the most further triples. They may not change the case's placement, or a triple that
// the backend takes would be seen only on the CPU.

#include <algorithm>
#include <array>
#include <numeric>

#include "conformance/cases/row_plan.h"

namespace opsweep {
namespace {

/// A number with more listed values than this is a size or a mask.
constexpr size_t most_values_of_a_mode = 5;
constexpr double most_cost = 4e5;

struct Setting {
  size_t knob;
  int64_t value;
};

/// Positions in the list of settings, ascending.
using Triple = std::array<size_t, 3>;

class Triples {
 public:
  explicit Triples(RowPlan& plan) : plan_(plan), space_(plan.space()) {
    const Knobs& knobs = space_.knobs();
    for (size_t index = CaseSpace::common_knobs; index < knobs.size(); ++index) {
      const Knob& knob = knobs[index];
      const std::vector<int64_t> values = knob.listed();
      if (!knob.is_extent && values.size() > 1 &&
          (!knob.choices.empty() || values.size() <= most_values_of_a_mode)) {
        for (const int64_t value : values) {
          settings_.push_back({index, value});
        }
      }
    }
    covered_.resize(settings_.size() * settings_.size() * settings_.size());
    find_starts();
  }

  void add() {
    std::vector<std::pair<Triple, ProbePtr>> declined;
    for_each_triple(all_settings(), [&](const Triple& triple) {
      const ProbePtr probe = covered_[place_of(triple)] ? nullptr : plainest_with(triple);
      if (probe != nullptr && probe->documented == plan_.base().documented) {
        add_around(triple, probe);
      } else if (probe != nullptr) {
        declined.emplace_back(triple, probe);
      }
    });
    for (const auto& [triple, probe] : declined) {
      if (!covered_[place_of(triple)]) {
        add_around(triple, probe);
      }
    }
  }

 private:
  static bool is_usable(const ProbePtr& probe) {
    return probe != nullptr && probe->matches && !probe->unusual && probe->cost <= most_cost &&
           probe->documented != Placement::refused;
  }

  /// The base case, and each change of it that makes the builder read one more knob: a cubic Resize
  /// has modes that a nearest one lacks.
  void find_starts() {
    const Probe& base = plan_.base();
    starts_ = {base.params};
    std::vector<bool> read = base.read;
    for (const auto& [knob, value] : settings_) {
      const ProbePtr probe = space_.probe(base.params, knob, value);
      bool reads_more = false;
      for (size_t index = 0; probe != nullptr && index < read.size(); ++index) {
        reads_more = reads_more || (probe->read[index] && !read[index]);
        read[index] = read[index] || probe->read[index];
      }
      if (reads_more) {
        starts_.push_back(probe->params);
      }
    }
    std::erase_if(settings_, [&](const Setting& setting) { return !read[setting.knob]; });
  }

  std::vector<size_t> all_settings() const {
    std::vector<size_t> all(settings_.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  bool holds(const Probe& probe, size_t setting) const {
    const auto [knob, value] = settings_[setting];
    return probe.read[knob] && probe.params[knob] == value;
  }

  bool holds(const ProbePtr& probe, const Triple& triple) const {
    return is_usable(probe) &&
           std::ranges::all_of(triple, [&](size_t setting) { return holds(*probe, setting); });
  }

  std::vector<size_t> settings_in(const Probe& probe) const {
    std::vector<size_t> held = all_settings();
    std::erase_if(held, [&](size_t setting) { return !holds(probe, setting); });
    return held;
  }

  template <class Visit>
  void for_each_triple(const std::vector<size_t>& settings, Visit visit) const {
    const auto are_apart = [&](size_t a, size_t b) {
      return settings_[settings[a]].knob != settings_[settings[b]].knob;
    };
    for (size_t k = 0; k < settings.size(); ++k) {
      for (size_t j = 0; j < k; ++j) {
        for (size_t i = 0; i < j && are_apart(j, k); ++i) {
          if (are_apart(i, j)) {
            visit(Triple{settings[i], settings[j], settings[k]});
          }
        }
      }
    }
  }

  size_t place_of(const Triple& triple) const {
    return (triple[0] * settings_.size() + triple[1]) * settings_.size() + triple[2];
  }

  int64_t fresh_triples(const Probe& probe) const {
    int64_t fresh = 0;
    for_each_triple(settings_in(probe),
                    [&](const Triple& triple) { fresh += covered_[place_of(triple)] ? 0 : 1; });
    return fresh;
  }

  /// Null if the three values do not go together.
  ProbePtr plainest_with(const Triple& triple) {
    ProbePtr best;
    for (Params params : starts_) {
      for (const size_t setting : triple) {
        params[settings_[setting].knob] = settings_[setting].value;
      }
      const ProbePtr probe = space_.probe(params);
      if (holds(probe, triple) &&
          (best == nullptr || standing(probe->documented) < standing(best->documented))) {
        best = probe;
      }
      if (best != nullptr && best->documented == plan_.base().documented) {
        break;
      }
    }
    return best;
  }

  void add_around(const Triple& triple, ProbePtr probe) {
    int64_t most_fresh = fresh_triples(*probe);
    for (const auto& [knob, value] : settings_) {
      const ProbePtr next = probe->read[knob] ? space_.probe(probe->params, knob, value) : nullptr;
      if (next == probe || !holds(next, triple) || next->documented != probe->documented) {
        continue;
      }
      if (const int64_t fresh = fresh_triples(*next); fresh > most_fresh) {
        most_fresh = fresh;
        probe = next;
      }
    }
    for_each_triple(settings_in(*probe),
                    [&](const Triple& held) { covered_[place_of(held)] = true; });
    plan_.add(*probe, DataSet::random);
  }

  RowPlan& plan_;
  CaseSpace& space_;
  std::vector<Setting> settings_;
  std::vector<Params> starts_;
  std::vector<bool> covered_;
};

}  // namespace

void add_mode_cases(RowPlan& plan) {
  if (plan.selection().level != Level::smoke) {
    Triples(plan).add();
  }
}

}  // namespace opsweep

// Limits and pairs of knobs find the corners of what a row allows. Networks live at its centre, so
// each harvested layer that the row can say becomes a case in each type, at its real size as far as
// the level allows. Small copies of it then change one further thing each.

#include <algorithm>
#include <array>

#include "conformance/cases/everyday/fit.h"
#include "conformance/cases/everyday/kindred.h"
#include "conformance/cases/row_plan.h"
#include "core/digest.h"

namespace opsweep {
namespace {

/// A layer is cut down to at most this many elements in all its tensors, and this cost.
struct Room {
  double elements;
  double cost;
};

/// Enough for a few windows along each axis, and a few milliseconds.
constexpr Room small{2e4, 6e4};
/// A spare size is not cut below this while a telling one can be.
constexpr int64_t least_spare = 7;
/// So many of a row's commonest layers get every type and every change.
constexpr size_t foremost = 3;

struct EverydayEffort {
  /// For the row's usual type, and for the others.
  Room usual;
  Room other;
  /// How many changes each layer gets, and each of the foremost.
  size_t changes;
  size_t foremost_changes;
};

constexpr std::array<EverydayEffort, 3> everyday_efforts{{{{2e5, 1e6}, small, 0, 2},
                                                          {{3e6, 3e7}, {4e5, 3e6}, 2, 1000},
                                                          {{2e8, 2e9}, {3e7, 3e8}, 12, 1000}}};

/// A layer as the row says it.
struct Said {
  Layer layer;
  Fit fit;
  ProbePtr probe;
};

/// Knobs, each with a new value.
using Change = std::vector<std::pair<size_t, int64_t>>;

Phrasing phrasing_of(const Row& row) {
  const Phrasing* own = phrasings().find(row.op);
  own = own != nullptr ? own : phrasings().find(find_operator(row.op).family);
  Phrasing phrasing = own != nullptr ? *own : Phrasing{fit_plainly};
  if (phrasing.sources.empty()) {
    phrasing.sources = {row.op};
  }
  return phrasing;
}

/// That of the operands that the operator's type constraint covers, or else of its result.
DType type_of(const NodeView& layer) {
  for (size_t i = 0; i < layer.input_count(); ++i) {
    const Operand& operand = layer.op().operand(i);
    if (layer.has_input(i) && !operand.own_types && operand.kind != OperandKind::parameter) {
      return layer.input(i).dtype;
    }
  }
  return layer.output().dtype;
}

int version_at(const Operator& op, int opset) {
  const auto later = std::ranges::upper_bound(op.versions, opset);
  return later == op.versions.begin() ? 0 : *std::prev(later);
}

/// "kernel" for kernel_h and kernel_w, and "pad" for pad_top: such knobs go together.
std::string_view stem_of(std::string_view knob) {
  for (const char* axis : {"_d", "_h", "_w", "_top", "_left", "_bottom", "_right"}) {
    if (knob.ends_with(axis)) {
      return knob.substr(0, knob.rfind('_'));
    }
  }
  return knob;
}

class Everyday {
 public:
  explicit Everyday(RowPlan& plan)
      : plan_(plan),
        space_(plan.space()),
        knobs_(space_.knobs()),
        phrasing_(phrasing_of(plan.row())),
        is_smoke_(plan.selection().level == Level::smoke),
        effort_(everyday_efforts.at(static_cast<size_t>(plan.selection().level))) {}

  void add() {
    const std::vector<Said> layers = commonest_first(say(harvested_layers));
    for (size_t place = 0; place < layers.size(); ++place) {
      add_in_each_type(layers[place], place < (is_smoke_ ? 1 : foremost));
      add_changed(layers[place], place < foremost ? effort_.foremost_changes : effort_.changes);
    }
    if (!is_smoke_) {
      for (const Said& kin : say(kindred_layers)) {
        plan_.add(*kin.probe, DataSet::random);
      }
    }
  }

 private:
  template <class LayersOf>
  std::vector<Said> say(LayersOf layers_of) {
    std::vector<Said> said;
    for (const std::string& op : phrasing_.sources) {
      for (const Layer& layer : layers_of(op)) {
        Said attempt{layer, Fit(space_, plan_.base().params)};
        try {
          phrasing_.fit(layer.view(), attempt.fit);
        } catch (const InputError&) {
          continue;
        }
        attempt.probe = in_type(attempt, usual_type(layer));
        if (attempt.probe != nullptr) {
          said.push_back(std::move(attempt));
        }
      }
    }
    return said;
  }

  /// Indices and masks keep their type if the row has it. All else takes that of the base case.
  int64_t usual_type(const Layer& layer) const {
    const DType own = type_of(layer.view());
    const std::vector<CaseType>& types = plan_.row().types;
    const auto found = std::ranges::find_if(types, [&](const CaseType& type) {
      return !is_float(own) && !type.quantised && type.dtype == own;
    });
    return found != types.end() ? found - types.begin() : plan_.base().params[CaseSpace::type_knob];
  }

  /// At the opset that places it best, and of those at one with the network's own version of the
  /// operator. Null if there is no such case, or the list refuses it.
  ProbePtr in_type(const Said& said, int64_t type) {
    Params params = said.fit.params();
    params[CaseSpace::type_knob] = type;
    const Operator& op = said.fit.op();
    const auto merit = [&](const Probe& probe) {
      const int opset = plan_.row().opsets.at(probe.params[CaseSpace::opset_knob]);
      return std::pair(standing(probe.documented),
                       version_at(op, opset) != version_at(op, said.layer.graph.opset));
    };
    ProbePtr best;
    for (int64_t opset = 0; opset <= knobs_[CaseSpace::opset_knob].most; ++opset) {
      const ProbePtr probe = space_.probe(params, CaseSpace::opset_knob, opset);
      if (is_usable(probe) && said.fit.is_said_by(*probe) &&
          (best == nullptr || merit(*probe) < merit(*best))) {
        best = probe;
      }
    }
    return best;
  }

  static bool is_usable(const ProbePtr& probe) {
    return probe != nullptr && probe->matches && !probe->unusual &&
           probe->documented != Placement::refused;
  }

  /// One layer of each kind, the commonest kind first, and then the rest. Smoke keeps the first
  /// few.
  std::vector<Said> commonest_first(std::vector<Said> layers) const {
    std::ranges::stable_sort(layers, std::greater(), [](const Said& said) {
      return std::pair(is_float(type_of(said.layer.view())), said.layer.networks);
    });
    std::map<Params, int64_t> networks;
    std::vector<Said> firsts;
    std::vector<Said> rest;
    for (Said& said : layers) {
      const auto [entry, is_first] = networks.try_emplace(said.fit.kind());
      entry->second += said.layer.networks;
      if (is_first) {
        firsts.push_back(std::move(said));
      } else {
        rest.push_back(std::move(said));
      }
    }
    // Arithmetic on shapes is common, and tells little.
    std::ranges::stable_sort(firsts, std::greater(), [&](const Said& said) {
      return std::pair(is_float(type_of(said.layer.view())), networks.at(said.fit.kind()));
    });
    if (is_smoke_) {
      // An operator of many kinds, as Conv is, gets more.
      const size_t kept = std::min({firsts.size(), foremost + firsts.size() / 4, size_t{16}});
      firsts.erase(firsts.begin() + static_cast<int64_t>(kept), firsts.end());
    } else {
      std::ranges::move(rest, std::back_inserter(firsts));
    }
    return firsts;
  }

  /// Halves the largest of these sizes that is above `least`. Null if none can be.
  ProbePtr halved(const Probe& probe, std::vector<size_t> sizes, int64_t least) {
    std::ranges::stable_sort(sizes, std::greater(), [&](size_t i) { return probe.params[i]; });
    for (const size_t index : sizes) {
      const int64_t size = probe.params[index];
      // An odd size stays odd and an even one even, since strides pad and round them differently.
      const int64_t half = size / 2 + (size / 2 + size) % 2;
      const ProbePtr next = half >= least ? space_.probe(probe.params, index, half) : nullptr;
      if (is_usable(next) && next->cost < probe.cost &&
          standing(next->documented) <= standing(probe.documented)) {
        return next;
      }
    }
    return nullptr;
  }

  /// Null if the layer cannot be cut down to the level's budget.
  ProbePtr cut_down(const Fit& fit, ProbePtr probe, Room room) {
    const std::array<std::pair<const std::vector<size_t>*, int64_t>, 3> steps{
        {{&fit.spare_knobs(), least_spare}, {&fit.telling_knobs(), 3}, {&fit.spare_knobs(), 2}}};
    for (const auto& [sizes, least] : steps) {
      for (ProbePtr next = probe; next != nullptr && !fits(*probe, room);) {
        next = halved(*probe, *sizes, least);
        probe = next != nullptr ? next : probe;
      }
    }
    return probe->cost <= plan_.budget() ? probe : nullptr;
  }

  static bool fits(const Probe& probe, Room room) {
    return probe.elements <= room.elements && probe.cost <= room.cost;
  }

  /// Networks compute in floats and in codes. Other types are for the foremost layers.
  void add_in_each_type(const Said& said, bool is_foremost) {
    const int64_t usual = said.probe->params[CaseSpace::type_knob];
    const bool in_every_real_type = !is_smoke_ && is_float(type_of(said.layer.view()));
    for (int64_t index = 0; index <= knobs_[CaseSpace::type_knob].most; ++index) {
      const CaseType& type = plan_.row().types[index];
      const bool is_wanted = index == usual || is_foremost ||
                             (in_every_real_type && (type.quantised || is_float(type.dtype)));
      const ProbePtr whole = is_wanted ? in_type(said, index) : nullptr;
      if (whole == nullptr) {
        continue;
      }
      // The backend is under test, so a type that it leaves to the CPU gets the least room.
      const Room other = whole->documented == Placement::fallback ? small : effort_.other;
      if (const ProbePtr probe =
              cut_down(said.fit, whole, index == usual ? effort_.usual : other)) {
        plan_.add_everyday(*probe);
      }
    }
  }

  /// Each listed value of each knob: alone, and for all the axes at once.
  std::vector<Change> changes_of(const Probe& probe) const {
    std::vector<Change> changes;
    std::map<std::pair<std::string_view, int64_t>, Change> together;
    for (size_t index = CaseSpace::opset_knob; index < knobs_.size(); ++index) {
      for (const int64_t value : probe.read[index] ? knobs_[index].listed() : Params()) {
        together[{stem_of(knobs_[index].name), value}].emplace_back(index, value);
        if (value != probe.params[index]) {
          changes.push_back({{index, value}});
        }
      }
    }
    for (auto& [stem, change] : together) {
      if (change.size() > 1) {
        changes.push_back(std::move(change));
      }
    }
    return changes;
  }

  /// Another data set is one of the changes.
  void add_changed(const Said& said, size_t count) {
    const ProbePtr layer = count > 0 ? cut_down(said.fit, said.probe, small) : nullptr;
    if (layer == nullptr || !fits(*layer, effort_.other)) {
      return;
    }
    std::vector<std::pair<Change, DataSet>> changes;
    for (Change& change : changes_of(*layer)) {
      changes.emplace_back(std::move(change), DataSet::random);
    }
    for (const DataSet data : plan_.data_sets(*layer)) {
      changes.emplace_back(Change(), data);
    }
    Random random(hash_of(space_.spell(layer->params)));
    while (count > 0 && !changes.empty()) {
      std::swap(changes[random.integer(0, std::ssize(changes) - 1)], changes.back());
      Params params = layer->params;
      for (const auto& [index, value] : changes.back().first) {
        params[index] = value;
      }
      if (const ProbePtr probe = space_.probe(params);
          is_usable(probe) && fits(*probe, effort_.other) &&
          (probe->params != layer->params || changes.back().first.empty())) {
        plan_.add(*probe, changes.back().second);
        --count;
      }
      changes.pop_back();
    }
  }

  RowPlan& plan_;
  CaseSpace& space_;
  const Knobs& knobs_;
  Phrasing phrasing_;
  bool is_smoke_;
  EverydayEffort effort_;
};

}  // namespace

void add_everyday_cases(RowPlan& plan) { Everyday(plan).add(); }

}  // namespace opsweep
